# Reads the IR of a join, and then the symbols that its link showed to be visible. Prints those to keep.
# The symbol ? says that no link was asked, so that the C library may use any name that is its own.
FNR < NR && $0 == "?" { for (name in of_the_library) print name; next }
FNR < NR { if (!($0 in copied)) print; next }
/^(define |@)/ && match($0, /@[-a-zA-Z$._0-9]+/) {
  name = substr($0, RSTART + 1, RLENGTH - 1)
  # A linker script may keep a section that no code names, such as a table of interrupt handlers.
  if (/[ ,] ?section "/) print name
  # Phases and the code generator add calls of these.
  if (/^define / && name ~ /^(mem(cpy|move|set|cmp)|bcmp|strlen|puts|putchar|__(aeabi|atomic|sync|stack_chk)_.*|__[a-z]+[sdt][if][0-9]?)$/) print name
  if (name ~ /^(_[a-z_].*|std(in|out|err)|open|close|read|write|lseek|sbrk|gettimeofday)$/) of_the_library[name] = 1
}
# What assembly names is used, though no phase can see that.
/^module asm| asm [a-z ]*"/ {
  text = $0; gsub(/\\../, " ", text)
  count = split(text, words, /[^A-Za-z0-9_.]+/)
  for (i = 1; i <= count; i++) if (words[i] != "") print words[i]
}
# Every user of an inline function or a vtable has a copy, and its address does not matter. Whether
# the link saw it depends on what the objects had inlined, so that must not decide.
/^define linkonce_odr .*\) (local_)?unnamed_addr|^@[^ ]* = linkonce_odr [a-z_ ]*unnamed_addr constant/ {
  name = $0; sub(/^[^@]*@/, "", name); sub(/[ (].*/, "", name)
  copied[name] = 1
}
