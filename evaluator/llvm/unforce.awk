# Comes before hints.awk, and takes always_inline off the program's own functions, so that the inliner
# decides. It stays wherever it may do more than save a call.
/^define / { reading = name_in($0); defined_at[reading] = NR }
/^  .*(call|invoke) / { calls[reading, name_in($0)] = 1 }
# It looks at its caller's arguments. Sizes of objects were settled before, by inlining.
/^  .*@llvm[.]is[.]constant/ { stays[reading] = 1 }
/^  .*( asm |@llvm[.](returnaddress|addressofreturnaddress|frameaddress|read_register)| = alloca [^,]+, i[0-9]+ )/ { needs_frame[reading] = 1 }

function is_forced(name) { return name in group && has(name, "alwaysinline ") }
# A need for the frame passes up to forced callers, and a section down to forced callees.
function spread(    call, pair, more) {
  for (call in calls) {
    split(call, pair, SUBSEP)
    if (!is_forced(pair[2])) continue
    if (needs_frame[pair[2]] && !needs_frame[pair[1]]) more = needs_frame[pair[1]] = 1
    if ((is_placed[pair[1]] || in_section[pair[1]]) && !in_section[pair[2]]) more = in_section[pair[2]] = 1
  }
  return more
}
function unforce(name,    old, new) {
  old = group[name]
  new = group[name] = "#" (substr(old, 2) + 1000000)
  sub(" " old, " " new, text[defined_at[name]])
  if (new in attributes) return
  attributes[new] = attributes[old]
  sub(old, new, attributes[new])
  sub(/ alwaysinline /, " ", attributes[new])
  text[++lines] = attributes[new]
}
END {
  while (spread()) {}
  for (name in defined_at) {
    if (!is_forced(name) || stays[name] || needs_frame[name] || in_section[name]) continue
    if (text[defined_at[name]] ~ /^define (internal|private) /) unforce(name)
  }
}
