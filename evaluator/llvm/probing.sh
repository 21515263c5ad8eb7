# For LTO, a link is first made as usual, of objects that are tagged. Its linker then tells which of
# them it takes, and which of their symbols are used from outside. These functions use $work.

# Tags the object $1 with the text $2, as an ELF note of 32 bytes. --gc-sections keeps a note even
# if it drops the rest of the file. The name makes it one, and is then changed since scripts discard it.
tag_part() {
  printf '\0\0\0\0\40\0\0\0\0\0\0\0%-31s\n' "$2" >"$work/tag"
  "$llvm_objcopy" --add-section .note.phasewright="$work/tag" --add-symbol "phasewright.part.$2=0,weak,hidden" "$1"
  "$llvm_objcopy" --rename-section .note.phasewright=.phasewright "$1"
}

# Prints the tags in the binary $1, in the order of its link.
tags_in() {
  "$llvm_objcopy" --dump-section .phasewright="$work/tags" "$1" /dev/null 2>/dev/null && tr -d '\0 ' <"$work/tags"
}

# Prints the words of the linker script $1, and of those that it includes. $2 counts how deep it is.
script_text() {
  { echo .; awk 'was == "-L" { print } sub(/^-L/, "") && $0 { print } { was = $0 ? "" : "-L" }' "$work/words"; } |
    while IFS= read -r folder; do
      case $1 in /*) script=$1 ;; *) script=$folder/$1 ;; esac
      [ -f "$script" ] && [ "$2" -lt 10 ] || continue
      tr -cs 'A-Za-z0-9_' '\n' <"$script" && echo
      sed -n 's/.*INCLUDE[ 	"]*\([^ 	";]*\).*/\1/p' <"$script" | tr -d '\r' |
        while IFS= read -r inner; do script_text "$inner" $(($2 + 1)); done
    done
}

# Prints the symbols that must stay visible in the binary $1, whose link wrote $work/map and had the
# other arguments. An argument or a script may name one too.
visible_in() {
  awk -f "$work/visible.awk" "$work/map" | sed -n 's/^other //p' | sort -u | tr '\n' '\0' |
    xargs -0 -r "$llvm_nm" -gAP >"$work/others" 2>/dev/null || true # not all that it names are files
  awk -f "$work/visible.awk" "$work/map" "$work/others" >"$work/references"
  {
    sed -n 's/^visible //p' "$work/references"
    "$llvm_nm" -D --defined-only "$1" 2>/dev/null | sed 's/.* //; s/@.*//'
    shift
    printf '%s\n' "$@" | tr ',=' '\n\n' | grep -vx -e -Xlinker >"$work/words"
    while IFS= read -r word; do
      case $word in -[ue]?*) printf '%s\n' "${word#-?}" ;; esac
      printf '%s\n' "$word"
      case ${before:-}:$word in -T:* | --script:* | *:-T?* | *.ld | *.lds | *.x) script_text "${word#-T}" 0 ;; esac
      before=$word
    done <"$work/words" | grep -x '[A-Za-z_][A-Za-z0-9_]*' || true
  } | LC_ALL=C sort -u
}
