# Reads the IR of a join, and then the symbols that its link showed to be visible. Prints those to keep.
FNR < NR { if (!($0 in copied)) print; next }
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
