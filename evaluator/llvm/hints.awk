# Writes $HINTS into a module, which is text with named blocks. A hint that fits nothing is ignored.
#   inline:CALLER:CALLEE=always|never       unroll|vectorize|interleave:FUNCTION:HEADER=COUNT
# The caller * is any other. The hint `firmware` keeps code from moving to where it may not run.
BEGIN {
  node = 900000000
  count = split(ENVIRON["HINTS"], hints, " ")
  for (i = 1; i <= count; i++) {
    split(hints[i], part, /[:=]/)
    if (part[1] == "firmware") is_firmware = 1
    else if (part[1] == "inline") inlining["@" part[2], "@" part[3]] = part[4]
    else hint_loop(part[1], part[4], "@" part[2] SUBSEP "%" part[3])
  }
}
function hint_loop(what, count, loop) {
  if (!(loop in id)) id[loop] = ++node
  if (what == "unroll" && count == 1) wish(loop, "unroll.disable\"")
  else wish(loop, what (what == "vectorize" ? ".width" : ".count") "\", i32 " count)
  if (what == "vectorize" && count > 1) wish(loop, "vectorize.enable\", i1 true")
}
function wish(loop, words) { wishes[loop] = wishes[loop] ", !{!\"llvm.loop." words "}" }
function name_in(line) { return match(line, /@[-a-zA-Z$._0-9]+\(/) ? substr(line, RSTART, RLENGTH - 1) : "" }

{ text[++lines] = $0 }
/^attributes / { attributes[$2] = $0 }
/^define / && match($0, / #[0-9]+/) {
  number = substr($0, RSTART + 1, RLENGTH - 1)
  group[name_in($0)] = number
  is_final[name_in($0)] = $2 ~ /^(internal|private|available_externally)$/
  is_placed[name_in($0)] = / section "/ && !/ section "[.]text[.](startup|exit|hot|unlikely)/
}
function has(name, attribute) { return index(attributes[group[name]], " " attribute) }

# alwaysinline overrides LLVM's own checks, so they are made here: above all, for the same target.
function may_inline(caller, callee,    ours, theirs) {
  ours = attributes[group[caller]]
  theirs = attributes[group[callee]]
  return is_final[callee] && theirs !~ / (noinline|null_pointer_is_valid) / && substr(ours, index(ours, "\"")) == substr(theirs, index(theirs, "\""))
}
function hinted(callee) {
  if (is_placed[current] || is_placed[callee] || callee == "@main") return ""
  return (current, callee) in inlining ? inlining[current, callee] : inlining["@*", callee]
}
# A function stays in its section, with the inline functions that it calls. And main stays after the
# start-up code, whose loops over the data seem to touch no variable.
function guarded(callee) {
  if (is_placed[callee] || callee == "@main") return "never"
  return is_placed[current] && has(callee, "inlinehint ") ? "always" : ""
}
function at_call(line,    callee, wanted, word) {
  if (!((callee = name_in(line)) in group) || has(callee, "alwaysinline ")) return line
  wanted = is_firmware ? guarded(callee) : hinted(callee)
  word = wanted == "never" ? " noinline" : wanted && may_inline(current, callee) ? " alwaysinline" : ""
  if (word) sub(/, ![a-zA-Z].*|$/, word "&", line)
  return line
}
function at_branch(line,    count, words, i, loop) {
  count = split(line, words, /[ ,]+/)
  for (i = 1; i <= count; i++) if ((loop = current SUBSEP words[i]) in id && loop in entered) {
    sub(/, !llvm.loop ![0-9]+/, "", line)
    return line ", !llvm.loop !" id[loop]
  }
  return line
}

END {
  for (n = 1; n <= lines; n++) {
    line = text[n]
    if (line ~ /^define /) current = name_in(line)
    else if (line ~ /^[^ ]+:/) entered[current, "%" substr(line, 1, index(line, ":") - 1)] = 1
    else if (line ~ /^  br /) line = at_branch(line)
    else if (line ~ /^  (%[^ ]+ = )?((no)?tail )?(call|invoke) /) line = at_call(line)
    # Outlined code is called through a register that an interrupt handler has not saved.
    else if (is_firmware && line ~ /^attributes .* "interrupt"/) sub(/[{]/, "{ \"nooutline\"", line)
    print line
  }
  for (loop in id) print "!" id[loop] " = distinct !{!" id[loop] wishes[loop] "}"
}
