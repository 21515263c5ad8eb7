#!/bin/sh
@HEADING@
# Usage: sh THIS-FILE COMPILER ARGUMENTS...
# It compiles the program's sources as they were tuned, with the flags that it is given. All else
# goes to COMPILER.
set -eu
@PLACES@
compiler=$1
shift
@TOOLS@
theirs() {
  if [ -f "$compiler" ]; then "$compiler" "$@"; else $compiler "$@"; fi
}

# Sets $number, if the file is one of the program's sources.
is_ours() {
  case $1 in -*) return 1 ;; esac
@SOURCES@
  return 1
}

# Compiles the source $number to $out. Its arguments are the compiler's, of which it keeps the flags.
compile() {
  before=
  for word; do
    shift
    case $before in
      -o) word= ;;
      -include | -MF | -MT | -MQ | -D | -Xclang | -mllvm) ;;
      *) case $word in
        -c | -o* | -O | -O[0-9szg] | -flto* | -Werror*@UNKNOWN@) before=$word && continue ;;
        -*) ;;
        @SUFFIXES@ | *.o | *.a | *.so | *.so.*) word= ;;
        esac ;;
    esac
    before=$word
    [ -z "$word" ] || set -- "$@" "$word"
  done
  trap 'rm -f "$out" "$out.bc"' EXIT
  case $number in
@STEPS@
  esac
  rm -f "$out.bc"
  trap - EXIT
}

@WHOLE@
mode=link output= before= ours=
for word; do
  case $word in
    -c) [ "$mode" = other ] || mode=compile ;;
    -E | -S | -M | -MM | -fsyntax-only | -fsanitize* | --coverage | -fprofile-*) mode=other ;;
    -o?*) output=${word#-o} ;;
  esac
  [ "$before" != -o ] || output=$word
  if is_ours "$word"; then ours=yes; fi
  before=$word
done
if [ "$mode" = other ] || { [ -z "$ours" ] && ! is_whole; }; then
  theirs "$@"
  exit
fi

find_llvm
for word; do
  is_ours "$word" || continue
  name=${word##*/}
  if [ "$mode" = compile ]; then out=${output:-${name%.*}.o}; else out=$state/$number.o; fi
  mkdir -p "$state"
  compile "$@"
done

# What is left for the compiler: other sources, or the link.
left=
for word; do
  shift
  if is_ours "$word"; then
    [ "$mode" = link ] || continue
    word=$state/$number.o
  fi
  case $word in -*) ;; @SUFFIXES@) left=yes ;; esac
  if ! is_whole || ! is_part "$word"; then set -- "$@" "$word"; fi
done
if is_whole; then
  build_whole
  theirs "$state/whole-program.tuned.o" "$@"
elif [ "$mode" = link ] || [ -n "$left" ]; then
  theirs "$@"
fi
