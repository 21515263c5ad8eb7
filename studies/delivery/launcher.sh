#!/bin/sh
@HEADING@
# Usage: sh THIS-FILE COMPILER ARGUMENTS...
# It compiles the program's sources as they were tuned, with the flags that it is given. All else
# goes to COMPILER.
set -eu
notes=
@PLACES@
# Whether this very build was recorded, and its flags are known.
real=@REAL@
compiler=$1
shift
@TOOLS@
theirs() {
  if [ -f "$compiler" ]; then "$compiler" "$@"; else $compiler "$@"; fi
}
say() { printf '%s\n' "$*" >&2; }
refuse() { say "error: $*" && exit 1; }

# Sets $work to a folder for this command alone.
work= out=
trap 'rm -rf "$work"; rm -f "$out"' EXIT
need_work() { [ -n "$work" ] || work=$(mktemp -d); }

# Runs a function, and sets $failed. In a condition, the shell would carry on after an error.
attempt() {
  set +e
  (set -e && "$@")
  failed=$?
  set -e
}

# Leaves a note for Phasewright: on its number $1, which has the object $2 and went into $3.
outdated=
leave_note() {
  [ -n "$notes" ] || return 0
  [ -n "$untuned" ] || cp -- "$2" "$state/$1.made"
  printf '%s\0%s\0%s\0%s' "$untuned" "$PWD" "$3" "$outdated" >"$state/$1.note"
}
@HELPERS@
# While Phasewright itself runs this build, to tune it or to apply a recipe, an export steps aside.
if [ -n "${PHASEWRIGHT_RECORD:-}${PHASEWRIGHT_LAUNCH:-}" ]; then
  theirs "$@"
  exit
fi

# Sets $role for the next argument. A flag's value has the flag's role, and sets $is_value.
takes_next=
classify() {
  is_value=$takes_next takes_next=
  [ -n "$is_value" ] || case $1 in
@ROLES@
  esac
}

# Sets $number, $way, $source and $made, if this compile of the file is one that was tuned.
is_ours() {
  given=$1 name=${1##*/}
  case $1 in -*) return 1 ;; esac
  case $name in
@SOURCES@
    *) false ;;
  esac
}

# A real build may compile a file in several ways. $4 ends the output of this one, and $5 is its level.
is_file() {
  [ "$given" -ef "$3" ] || return 1
  number=$1 way=$2 source=$3
  if [ "$mode" = compile ]; then made=${output:-${name%.*}.o}; else made=${output:-a.out}; fi
  [ -n "$real" ] || return 0
  source=$given ending=$made tuned_at=$5
  case $4 in */*) ending=./$(realpath -m --relative-to="$root" -- "$made") ;; esac
  case /$ending in */"$4") ;; *) false ;; esac
}

# Prints the words of a response file, quoted for the shell.
words_of() {
  awk -v q="'" '{ text = text $0 "\n" } END {
    for (i = 1; i <= length(text); i++) {
      c = substr(text, i, 1)
      if (quote == "" && c ~ /[ \t\r\n]/) { if (open) printf "%s ", q; open = 0; continue }
      if (!open) { printf "%s", q; open = 1 }
      if (c == "\\") c = substr(text, ++i, 1)
      else if (c == quote) { quote = ""; continue }
      else if (quote == "" && (c == q || c == "\"")) { quote = c; continue }
      printf "%s", (c == q ? q "\\" q q : c)
    }
    if (open) printf "%s", q
  }' <"$1"
}

# A file that includes a source compiles it without its order.
check_includes() {
  sed -n 's/^[ 	]*#[ 	]*include[ 	]*["<]\([^">]*\)[">].*/\1/p' <"$1" | while IFS= read -r inner; do
    is_ours "$inner" || is_ours "$(dirname "$1")/$inner" || continue
    grep '{' <"$1" >/dev/null ||
      refuse "$1 includes $inner, which was tuned on its own. Turn the unity build off."
    say "warning: $1 includes $inner, which is not tuned there."
  done
}

# Sets $defaults to the hardening that COMPILER turns on by itself, and that clang would not.
ask_for_defaults() {
  said=$(theirs @ASKING@ 2>&1) || refuse "$compiler does not run: $said"
  defaults=
@DEFAULTS@
}

# Compiles the source $number to $out. Its arguments are the compiler's, of which it keeps the flags.
compile() {
  spoken=none outdated=
  for word; do
    shift
    classify "$word"
    case $role in
      output | compile | level | lto | strict | profile | specs | listing) continue ;;
      language) spoken=${word#-x} ;;
      input)
        [ "$spoken" = none ] || continue
        case $word in "" | @SUFFIXES@ | @HEADERS@ | *.o | *.a | *.so | *.so.*) continue ;; esac
        ;;
    esac
    # What follows -Xclang is clang's own, and stays unless it names a precompiled header.
    case ${is_value:+value}$word in
      value-include-pch) word=-I ;;
@REPLACED@
    esac
    set -- "$@" "$word"
  done
  case ${compiler##*/}/$name in *++*/*.c) set -- -x c++ "$@" ;; esac
  [ "$level" != -Ofast ] || set -- -ffast-math "$@"
  set -- $defaults "$@"
  case $way in
@STEPS@
  esac
  object=$out out=
}

# At the link. A build can get round this script, as by naming its compiler with a path.
check_seen() {
  [ -e "$state/$1.seen" ] || say "warning: $2 is not tuned: it was not compiled through $0."
}

is_program() { [ "$mode" = link ] && [ "${output##*/}" = @PROGRAM@ ]; }
@WHOLE@
@JOINS@
@FOUND@ ||
  refuse "the tuned sources are not in $root. Export the result again, to where it will stay."

for depth in 1 2 3 4 5 6 7 8; do
  case " $*" in *" @"*) ;; *) break ;; esac
  for word; do
    shift
    if [ "$word" != "${word#@}" ] && [ -f "${word#@}" ]; then
      eval "set -- \"\$@\" $(words_of "${word#@}")"
    else
      set -- "$@" "$word"
    fi
  done
done

mode=link output= ours= level= debug= untuned= profile=
for word; do
  classify "$word"
  case $role in
    output) if [ -n "$is_value" ]; then output=$word; else output=${word#-o}; fi ;;
    compile) [ "$mode" = other ] || mode=compile ;;
    no_object) mode=other ;;
    profile) profile=$word ;;
    instrument) untuned=$word ;;
    level) level=$word ;;
    debug) debug=${word#-g0} ;;
  esac
done
takes_next=
if [ "$mode" = other ]; then
  theirs "$@"
  exit
fi
for word; do
  is_ours "$word" || continue
  ours=yes
  # Only a compile has to be optimised: a link may well have -g and no level.
  if [ -z "$real" ]; then
    case $level:$debug in -O[0g]:*) untuned=$level ;; :-g*) untuned="$debug and no -O" ;; esac
  elif [ "$level" != "$tuned_at" ]; then
    untuned="${level:-no -O}, where it had ${tuned_at:-no -O}"
  fi
done

for word; do
  if is_ours "$word"; then
    [ -z "$profile" ] || [ -n "$real" ] ||
      refuse "$word was tuned without a profile, and cannot have $profile. Build with one or the other."
    [ -d "$state" ] || mkdir -p "$state"
    [ ! -L "$state/$number.object" ] || rm "$state/$number.object"
    if [ -n "$untuned" ]; then
      say "note: $word is left to $compiler and not tuned, since it has $untuned."
    else
      find_llvm
      ask_for_defaults "$@"
      if [ "$mode" = compile ]; then out=$made; else out=$state/$number.o; fi
      compile "$@"
    fi
    echo >"$state/$number.seen"
    leave_note "$number" "${object:-}" "$made"
  elif [ -f "$word" ] && [ -z "$untuned$real" ] && [ "$level" != -O0 ] && [ "${level:-$debug}" != -g ]; then
    case $word in @SUFFIXES@) check_includes "$word" ;; esac
  fi
done
if [ -z "$notes" ] && is_program; then
@SEEN@
fi
whole=
if [ -z "$untuned" ] && is_whole "$@"; then whole=yes; fi
if [ -n "$untuned" ] || [ -z "$ours$whole" ]; then
  finish "$@"
  exit
fi

# What is left for the compiler: other sources, or the link.
left= spoken=none
for word; do
  shift
  classify "$word"
  [ "$role" != language ] || spoken=${word#-x}
  if is_ours "$word"; then
    [ "$mode" = link ] || continue
    word=$state/$number.o
    if [ "$spoken" != none ] && [ -z "$whole" ]; then
      set -- "$@" -x none "$word" -x "$spoken"
      continue
    fi
  elif [ "$role" = input ] && [ "$spoken" != none ]; then
    left=yes
  fi
  case $word in -*) ;; @SUFFIXES@) left=yes ;; esac
  if [ -z "$whole" ] || ! is_part "$word"; then set -- "$@" "$word"; fi
done
if [ -n "$whole" ]; then
  find_llvm
  build_whole
  theirs "$state/whole-program.tuned.o" "$@"
elif [ "$mode" = link ] || [ -n "$left" ]; then
  finish "$@"
fi
