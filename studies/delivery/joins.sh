# LTO. Each part is compiled to an ordinary object, which any link can use, and to bitcode, which is
# put aside. A link that was tuned joins the bitcode of the objects that it takes.
@PROBING@

# Puts the bitcode of the source $number aside, and tags its object with the place.
put_aside() {
  tag=$number.$(cat "$work"/unit.*.bc | sha256sum | cut -c -16)
  rm -rf "$state/part.$number".*
  mkdir "$state/part.$tag"
  mv "$work"/unit.*.bc "$state/part.$tag"
  tag_part "$out" "$tag"
}

# Joins the bitcode called $1 of all parts in the binary, into $2.
join_parts() {
  parts=
  for tag in $(tags_in "$binary" | awk '!seen[$0]++'); do
    [ -e "$state/part.$tag/$1" ] || refuse "the bitcode of a part is gone: clean, and build again."
    cp "$state/part.$tag/$1" "$work/$tag.bc"
    parts="$parts $tag.bc"
  done
  (cd "$work" && "$llvm_link" $parts -o "$2")
}

# Copies the archive $1 to $2, without the parts.
copy_the_rest() {
  mkdir -p "${2%/*}"
  "$llvm_ar" qcsL "$2" "$1"
  "$llvm_nm" "$2" 2>/dev/null | awk '/:$/ { member = substr($0, 1, length($0) - 1) } / phasewright[.]part[.]/ { printf "%s%c", member, 0 }' |
    xargs -0 -r "$llvm_ar" ds "$2"
}

is_joined_at() {
  case $1 in -l* | *.a) ;; *) grep -Fxq -e "part $1" "$work/references" ;; esac
}

link_joined() {
  case " $*" in *-wrap[=,\ ]*) refuse "joined code would get round the link's --wrap." ;; esac
  for word; do
    shift
    classify "$word"
    case $role:$word in
      output:*) ;;
      *:-Wl,*.a | *:-Wl,*.a,*) # an archive needs a word of its own
        rest=${word#-Wl,},
        while [ -n "$rest" ]; do
          set -- "$@" -Xlinker "${rest%%,*}"
          rest=${rest#*,}
        done
        ;;
      *) set -- "$@" "$word" ;;
    esac
  done
  visible_in "$binary" "$@" >"$work/visible"
  case $join in
@STEPS@
  esac
  # Start-up code may have to be linked first, so in firmware the join follows what came before it.
  count=0 joined=$work/joined.o firmware=@FIRMWARE@
  for word; do
    shift
    if [ -n "$firmware" ] && [ -n "$joined" ] && is_joined_at "$word"; then
      set -- "$@" "$joined"
      joined=
    fi
    ! grep -Fxq -e "part $word" "$work/references" || continue
    if [ -f "$word" ] && head -c 2 -- "$word" | grep -q '!<' && grep -q phasewright.part -- "$word"; then
      count=$((count + 1))
      copy_the_rest "$word" "$work/$count/${word##*/}"
      word=$work/$count/${word##*/}
    fi
    set -- "$@" "$word"
  done
  sed -n 's/^part \(.*\.a\)(.*)$/\1/p' "$work/references" | sort -u | while IFS= read -r archive; do
    name=${archive##*/}
    short=${name#lib}
    case " $* " in *" -l${short%.a} "* | *" -l ${short%.a} "* | *" -l:$name "*) copy_the_rest "$archive" "$work/lib/$name" ;; esac
  done
  [ ! -d "$work/lib" ] || set -- "-L$work/lib" "$@"
  theirs ${joined:+"$joined"} "$@" -o "$binary"
  [ -z "$(tags_in "$binary")" ] || refuse "the link still takes a part that has been joined."
}

# Whether the argument $1 of a link is a source. It keeps the language of -x in $spoken.
is_source() {
  classify "$1"
  [ "$role" != language ] || spoken=${1#-x}
  [ "$role" = input ] && [ -f "$1" ] || return 1
  [ "$spoken" != none ] || case $1 in @SUFFIXES@ | *.sx) ;; *) false ;; esac
}

# Compiles the source $word to its object number $count, with the flags of the link.
compile_for_link() (
  source=$word
  for word; do
    shift
    classify "$word"
    case $role in output | input | language) ;; *) set -- "$@" "$word" ;; esac
  done
  theirs "$@" -Wno-error -c -x "$spoken" "$source" -o "$work/source.$count.o"
)

# Hands the command to the compiler. A link that was tuned is then made again, with LTO.
finish() {
  binary=${output:-a.out} join=
  [ "$mode" != link ] || [ -n "$untuned" ] || case ${binary##*/} in
@NAMES@
  esac
  if [ -z "$join" ]; then
    theirs "$@"
    return
  fi
  find_llvm
  need_work
  @VISIBLE@
  # The compiler would delete the objects of other sources, whose symbols are needed afterwards.
  count=0 spoken=none takes_next=
  for word; do
    count=$((count + 1))
    ! is_source "$word" || compile_for_link "$@"
  done
  count=0 spoken=none
  for word; do
    shift
    count=$((count + 1))
    ! is_source "$word" || word=$work/source.$count.o
    [ "$role" = language ] || set -- "$@" "$word"
  done
  theirs "$@" @PROBE@ >"$work/said" 2>&1 || true
  if [ ! -s "$work/map" ] || [ -z "$(tags_in "$binary")" ]; then
    untuned="no tuned part"
  else
    attempt link_joined "$@"
    [ "$failed" = 0 ] || untuned="a link that fails with LTO"
  fi
  if [ -n "$untuned" ]; then
    theirs "$@"
    say "warning: $binary is linked without LTO, since it has $untuned."
  fi
  outdated=
  leave_note "$join" "$work/joined.o" "$binary"
}
