is_whole() {
  is_program || return 1
  for number in @NUMBERS@; do
    [ -e "$state/$number.object" ] && [ ! "$state/$number.object" -nt "$state/$number.seen" ] && continue
    say "note: $output is not tuned, since not all of its sources were."
    return 1
  done
  for symbol in $(printf ',%s' "$@" | sed 's/,-Xlinker//g' | grep -oE ',--?wrap[=,][A-Za-z0-9_]+'); do
    case " @WRAPPED@ " in *" ${symbol##*[=,]} "*) continue ;; esac
    refuse "the link wraps ${symbol##*[=,]}, which it would bypass. Tune with that flag in ldflags."
  done
}
is_part() {
  case $1 in -*) return 1 ;; esac
  for part in "$state"/*.object; do [ ! "$1" -ef "$part" ] || return 0; done
  return 1
}
build_whole() {
  check_llvm
@STEPS@
}
