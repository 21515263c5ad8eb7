# Reads a linker's table of cross references, in which each part of a join defines a marker.
# It prints "part FILE" for those, and "visible SYMBOL" for each symbol that another file has too.
#
# lld leaves hidden symbols out of the table, the markers too. Its map tells the parts apart instead,
# and "other FILE" is printed for the rest. Given what `nm -gAP` says of those, their hidden symbols
# count as visible.
FNR < NR {
  file = $0; sub(/: [^:]*$/, "", file)
  symbol = substr($0, length(file) + 3); sub(/ .*/, "", symbol)
  if (sub(/\]$/, ")", file)) sub(/\[/, "(", file)
  if (file in mapped && !(file in is_part) && !(symbol in files)) print "visible " symbol
  next
}
/^ *VMA +LMA / { is_lld = 1 }
is_lld && !in_table && /:\(.*\)$/ {
  file = $0; sub(/^ *[0-9a-f]+ +[0-9a-f]+ +[0-9a-f]+ +[0-9]+ +/, "", file); sub(/:\(.*/, "", file)
  mapped[file] = 1
  if (/:\(\.phasewright\)$/) is_part[file] = 1
}
/^Symbol +File$/ { in_table = 1; next }
!in_table || !NF { next }
/^[^ ]/ { symbol = $1; sub(/^[^ ]+/, "") }
{
  sub(/^ +/, "")
  if (symbol ~ /^phasewright\.part\./) is_part[$0] = 1
  else if ($0 != "") files[symbol] = files[symbol] "\n" $0
}
END {
  for (file in is_part) print "part " file
  for (file in mapped) if (!(file in is_part)) { sub(/\([^(]*\)$/, "", file); print "other " file }
  for (symbol in files) {
    count = split(substr(files[symbol], 2), named, "\n")
    inside = 0
    for (i = 1; i <= count; i++) inside += named[i] in is_part
    sub(/@.*/, "", symbol)
    if (inside && inside < count) print "visible " symbol
  }
}
