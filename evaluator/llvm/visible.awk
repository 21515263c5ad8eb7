# Reads a linker's table of cross references, in which each part of a join defines a marker.
# It prints "part FILE" for those, and "visible SYMBOL" for each symbol that another file has too.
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
  for (symbol in files) {
    count = split(substr(files[symbol], 2), named, "\n")
    inside = 0
    for (i = 1; i <= count; i++) inside += named[i] in is_part
    sub(/@.*/, "", symbol)
    if (inside && inside < count) print "visible " symbol
  }
}
