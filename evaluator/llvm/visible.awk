# Reads a linker's table of cross references, in which each part of a join defines a marker.
# It prints "part FILE" for those, and "visible SYMBOL" for each symbol that another file has too.
#
# The table has gaps. GNU ld leaves out a file whose weak definition lost to an earlier one, as that
# of start-up code does to a real handler. lld leaves out hidden symbols, the markers too, so its map
# tells the parts apart. So "other FILE" is printed for the rest of the link. Given what `nm -gAP`
# says of those, all their symbols count as visible.
FNR < NR {
  file = $0; sub(/: [^:]*$/, "", file)
  symbol = substr($0, length(file) + 3); sub(/ .*/, "", symbol)
  if (sub(/\]$/, ")", file)) sub(/\[/, "(", file)
  if (file in mapped && !(file in is_part)) print "visible " symbol
  next
}
/^ *VMA +LMA / { is_lld = 1 }
is_lld && !in_table && /:\(.*\)$/ {
  file = $0; sub(/^ *[0-9a-f]+ +[0-9a-f]+ +[0-9a-f]+ +[0-9]+ +/, "", file); sub(/:\(.*/, "", file)
  mapped[file] = 1
  if (/:\(\.phasewright\)$/) is_part[file] = 1
}
/^LOAD / { mapped[substr($0, 6)] = 1 }
/^Symbol +File$/ { in_table = 1; next }
!in_table || !NF { next }
/^[^ ]/ { symbol = $1; sub(/^[^ ]+/, "") }
{
  sub(/^ +/, "")
  if (/\)$/) mapped[$0] = 1 # of an archive, only the members that were taken
  if (symbol ~ /^phasewright\.part\./) is_part[$0] = 1
  else if ($0 != "") files[symbol] = files[symbol] "\n" $0
}
END {
  for (file in is_part) print "part " file
  for (file in mapped) if (!(file in is_part) && file !~ /[.](a|so[.0-9]*)$/) {
    sub(/\([^(]*\)$/, "", file)
    print "other " file
  }
  for (symbol in files) {
    count = split(substr(files[symbol], 2), named, "\n")
    inside = 0
    for (i = 1; i <= count; i++) inside += named[i] in is_part
    sub(/@.*/, "", symbol)
    if (inside && inside < count) print "visible " symbol
  }
}
