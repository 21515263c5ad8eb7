# Lets phases change only some functions of a module, which is text, and gives those attributes.
#   awk -f touch.awk hold ATTRIBUTES FUNCTION... FILE     hides the others from phases, as optnone
#   awk -f touch.awk release FILE                         undoes that
# Without a FUNCTION, it is for all. ATTRIBUTES are NAME=true or NAME=false, with commas between.
BEGIN {
  HELD = 1000000
  CHANGED = 2000000
  mode = ARGV[1]
  wishes = split(mode == "hold" ? ARGV[2] : "", wish, ",")
  for (i = 3; i < ARGC - 1; i++) chosen["@" ARGV[i]] = some = 1
  ARGV[1] = ARGV[ARGC - 1]
  ARGC = 2
}

# The verifier lets none of these stand beside optnone, so they are noted in an attribute of ours.
function held(line,    count, names, i, had) {
  count = split("minsize optsize alwaysinline noinline optnone optdebug", names, " ")
  for (i = 1; i <= count; i++) if (sub(" " names[i] " ", " ", line)) had = had " " names[i]
  sub(/[{]/, "{ \"phasewright-held\"=\"" had "\" noinline optnone", line)
  return line
}
function released(line,    had) {
  if (!match(line, / "phasewright-held"(="[^"]*")?/)) return line
  had = substr(line, RSTART + 21, RLENGTH - 22)
  line = substr(line, 1, RSTART - 1) substr(line, RSTART + RLENGTH)
  sub(/ noinline /, " ", line)
  sub(/ optnone /, " ", line)
  sub(/[{]/, "{" had, line)
  return line
}
function changed(line,    i, part, on) {
  for (i = 1; i <= wishes; i++) {
    split(wish[i], part, "=")
    on = part[2] == "true"
    if (part[1] == "minsize") {
      sub(/ minsize /, " ", line)
      if (on && line !~ / optnone /) sub(/[{]/, "{ minsize", line)
    } else if (part[1] == "no-jump-tables") {
      if (on && line !~ /"no-jump-tables"/) sub(/[{]/, "{ \"no-jump-tables\"=\"true\"", line)
    } else if (part[1] == "save-restore" && line !~ /"interrupt"/) {
      gsub(/,[-+]save-restore/, "", line)
      sub(/"target-features"="[^"]*/, "&," (on ? "+" : "-") "save-restore", line)
    }
  }
  return line
}
function renumbered(line, by) {
  match(line, / #[0-9]+/)
  return substr(line, 1, RSTART + 1) (substr(line, RSTART + 2, RLENGTH - 2) + by) substr(line, RSTART + RLENGTH)
}

# A function in a section of its own may run while flash cannot be read, so it must gain no calls.
mode == "hold" && /^define .* #[0-9]+/ {
  name = match($0, /@[-a-zA-Z$._0-9]+\(/) ? substr($0, RSTART, RLENGTH - 1) : ""
  is_placed = / section "/ && !/ section "[.]text[.](startup|exit|hot|unlikely)/
  $0 = renumbered($0, (!some || name in chosen) && !is_placed ? CHANGED : HELD)
}
mode == "hold" && /^attributes / { print held(renumbered($0, HELD)) "\n" changed(renumbered($0, CHANGED)) }
mode == "release" && /^attributes / { $0 = released($0) }
{ print }
