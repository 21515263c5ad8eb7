# For LTO, a link is first made as usual, of objects that are tagged. Its linker then tells which of
# them it takes, and which of their symbols are used from outside. These functions use $work.

# Tags the object $1 with the text $2.
tag_part() {
  printf '%s\n' "$2" >"$work/tag"
  "$llvm_objcopy" --add-section .phasewright="$work/tag" --add-symbol "phasewright.part.$2=0,weak,hidden" "$1"
}

# Prints the tags in the binary $1, in the order of its link.
tags_in() {
  "$llvm_objcopy" --dump-section .phasewright="$work/tags" "$1" /dev/null 2>/dev/null && cat "$work/tags"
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
    printf '%s\n' "$@" | tr ',=' '\n\n' | while IFS= read -r word; do
      case $word in -[ue]?*) printf '%s\n' "${word#-?}" ;; esac
      printf '%s\n' "$word"
      case $word in -T?* | *.ld | *.lds | *.x) cat -- "${word#-T}" 2>/dev/null | tr -cs 'A-Za-z0-9_' '\n' ;; esac
      [ "${before:-}" != -T ] || tr -cs 'A-Za-z0-9_' '\n' <"$word"
      before=$word
    done | grep -x '[A-Za-z_][A-Za-z0-9_]*' || true
  } | LC_ALL=C sort -u
}
