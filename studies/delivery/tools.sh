# LLVM is looked for in $LLVM_BIN, and then on PATH and in Phasewright's cache.
cache=${PHASEWRIGHT_CACHE:-${XDG_CACHE_HOME:-${HOME:-}/.cache}/phasewright}
has_llvm() {
  clang=${1}clang$2 opt=${1}opt$2 llc=${1}llc$2 llvm_link=${1}llvm-link$2
  llvm_nm=${1}llvm-nm$2 llvm_ar=${1}llvm-ar$2 llvm_objcopy=${1}llvm-objcopy$2 llvm_profdata=${1}llvm-profdata$2
  command -v "$clang" >/dev/null && command -v "$opt" >/dev/null && command -v "$llc" >/dev/null
}
find_llvm() {
  if [ -n "${LLVM_BIN:-}" ]; then
    has_llvm "$LLVM_BIN/" "" || has_llvm "$LLVM_BIN/" -@MAJOR@
  else
    has_llvm "" -@MAJOR@ || has_llvm "$cache/llvm-@MAJOR@/bin/" "" || has_llvm "" ""
  fi || {
    echo "error: this build needs clang, opt and llc @MAJOR@. Set LLVM_BIN to their folder." >&2
    exit 1
  }
}
check_llvm() {
  found=$("$clang" -dumpversion)
  [ "$found" = @VERSION@ ] ||
    echo "warning: this was tuned with LLVM @VERSION@, not $found. Run phasewright verify." >&2
}
