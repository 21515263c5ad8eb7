# Cuts functions out of a module. The first file has a line for each: its name, and its callees.
# The second is the module, as text. It writes STEM.0.ll with the rest, STEM.N.ll with the Nth
# function, and STEM.locals with the local symbols that these now share, and that a link must hide.
#
# A function's piece may inline each of its callees. It takes over those that nothing else uses, so
# that the inliner decides as it would in the whole. All else stays one thing, in the rest. A table
# of a function's labels goes with that function.
BEGIN {
  SMALL = 1200 # lines. The rest may still inline such a function.
  NAME = "@([-a-zA-Z$._0-9]+|\"[^\"]*\")"
  LINKAGE = "^(private|internal|available_externally|(linkonce|weak)(_odr)?|common|appending|extern_weak|external) "
}
FNR == NR {
  root[++roots] = "@" $1
  piece_of["@" $1] = roots
  for (i = 2; i <= NF; i++) callee[roots, "@" $i] = 1
  next
}
{ text[++lines] = $0 }
/^(define |declare |@)/ {
  match($0, NAME)
  name = substr($0, RSTART, RLENGTH)
  starts[lines] = name
  first[name] = last[name] = lines
  split_line($0)
  linkage[name] = was
  kind[name] = /^define/ ? "function" : "variable"
  if (/^declare/ || was ~ /^extern/) kind[name] = "declared"
  else if (tail ~ /^((dso_local|hidden|protected|thread_local[^ ]*|[a-z_]*unnamed_addr) )*(alias|ifunc) /) kind[name] = "alias"
}
/@/ { count_uses($0, 0) }
/^}/ { last[name] = lines }
/blockaddress\(@/ {
  match($0, "blockaddress[(]" NAME)
  labelled[owner = substr($0, RSTART + 13, RLENGTH - 13)] = 1
  if (/^@/) table_of[name] = owner
}

# Sets head, was and tail: what is before its linkage, that, and what follows.
function split_line(line) {
  match(line, "^(define |declare |" NAME " = )")
  head = substr(line, 1, RLENGTH)
  tail = substr(line, RLENGTH + 1)
  was = match(tail, LINKAGE) ? substr(tail, 1, RLENGTH - 1) : ""
  if (was) tail = substr(tail, RLENGTH + 1)
}
# In the module, which is piece 0, or else in a piece. Sets used[1] to used[found].
function count_uses(line, p) {
  found = 0
  gsub(/c"[^"]*"/, "", line)
  while (match(line, NAME)) {
    uses[p, used[++found] = substr(line, RSTART, RLENGTH)]++
    line = substr(line, RSTART + RLENGTH)
    if (line !~ /^\(/) addressed[used[found]] = 1
  }
}
function is_local(name) { return linkage[name] ~ /^(private|internal)$/ }
function may_be_replaced(name) { return linkage[name] ~ /^(linkonce|weak|common)$/ }
function may_be_copied(name) { return kind[name] == "function" && !(name in labelled) && !may_be_replaced(name) }
function is_copied(p, name) { return (p, name) in callee && may_be_copied(name) }
function is_private_copy(p, name) {
  return is_copied(p, name) && is_local(name) && uses[p, name] == uses[0, name] && !(name in addressed) && !(name in piece_of)
}
function home_of(name) {
  if (name in table_of) name = table_of[name]
  return name in piece_of && kind[name] == "function" ? piece_of[name] : 0
}

function relinked(name, wanted) {
  split_line(text[first[name]])
  if (wanted == "internal") sub(/^(dso_local )?(hidden |protected )?/, "", tail)
  else if (is_local(name)) {
    tail = "hidden " tail
    # Or a function of the C library with its name would be taken for it.
    if (kind[name] == "function") sub(/ #[0-9]+/, " nobuiltin&", tail)
  }
  return head wanted " " tail
}
function exported(name) {
  return relinked(name, is_local(name) ? "" : linkage[name] ~ /^linkonce/ ? "weak" substr(linkage[name], 9) : linkage[name])
}
function ungrouped(line) {
  if (line ~ /^define/) sub(/ comdat(\([^)]*\))? /, " ", line)
  else if (match(line, /, comdat(\([^)]*\))?(, [^"]*)?$/)) {
    tail = substr(line, RSTART)
    line = substr(line, 1, RSTART - 1)
    sub(/^, comdat(\([^)]*\))?/, "", tail)
    line = line tail
  }
  return line
}
function declared(name,    line) {
  if (kind[name] == "function") {
    line = ungrouped(relinked(name, ""))
    sub(/( (personality|prefix|prologue) | ![a-zA-Z_.]+ !).*| [{]$/, "", line)
    return "declare" substr(line, 7)
  }
  line = relinked(name, "")
  match(tail, /^((dso_local|hidden|protected|thread_local[^ ]*) )*/)
  line = substr(tail, 1, RLENGTH)
  if (kind[name] != "alias" || !match(tail, /(alias|ifunc) [^(]* \(.*\), /)) return name " = external " line "global [0 x i8]"
  tail = substr(tail, RSTART + 6, RLENGTH - 8)
  return "declare " line substr(tail, 1, index(tail, " (")) name substr(tail, index(tail, " (") + 1)
}

# Notes all that a piece can reach.
function explore(p,    due, waiting, name, i, n) {
  reached[p, due[waiting = 1] = root[p]] = 1
  while (waiting) {
    name = due[waiting--]
    if (name != root[p] && kind[name] != "variable" && !is_copied(p, name)) continue
    for (i = first[name]; i <= last[name]; i++) {
      count_uses(text[i], p)
      for (n = 1; n <= found; n++)
        if (used[n] in first && !((p, used[n]) in reached)) reached[p, due[++waiting] = used[n]] = 1
    }
  }
  for (name in first) if ((p, name) in reached && !is_private_copy(p, name)) shared[name] = 1
}

# The first line of a symbol in a piece. It sets has_body.
function in_piece(p, name,    line) {
  has_body = 1
  if (kind[name] == "declared") return text[first[name]]
  if (home_of(name) == p) return ungrouped(exported(name))
  if (linkage[name] == "appending") return ""
  if (kind[name] == "variable" && !(name in table_of)) {
    line = ungrouped(relinked(name, "available_externally"))
    if (may_be_replaced(name)) sub(/ (global|constant) /, " externally_initialized global ", line)
    return line
  }
  if ((p, name) in reached && is_copied(p, name))
    return ungrouped(relinked(name, is_private_copy(p, name) ? "internal" : "available_externally"))
  has_body = 0
  return declared(name)
}
function in_the_rest(name) {
  has_body = !home_of(name) || (may_be_copied(name) && last[name] - first[name] < SMALL)
  if (has_body && home_of(name)) return ungrouped(relinked(name, "available_externally"))
  if (!has_body) return declared(name)
  return name in shared && kind[name] != "declared" ? exported(name) : text[first[name]]
}
function write(p,    file, i, name) {
  file = ENVIRON["STEM"] "." p ".ll"
  for (i = 1; i <= lines; i++) {
    if (i in starts) {
      name = starts[i]
      print (p ? in_piece(p, name) : in_the_rest(name)) > file
      if (!has_body) i = last[name]
    } else if (!p || text[i] !~ /^module asm/) print text[i] > file
  }
  close(file)
}

END {
  for (p = 1; p <= roots; p++) {
    if (root[p] in first && kind[root[p]] == "function") explore(p)
    else print "warning: the function " substr(root[p], 2) " is gone, so its order is not used." | "cat >&2"
  }
  for (p = 0; p <= roots; p++) write(p)
  printf "\n" > (file = ENVIRON["STEM"] ".locals")
  for (name in shared) if (is_local(name)) {
    gsub(/^@"?|"$/, "", name)
    print name > file
  }
}
