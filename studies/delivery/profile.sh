# The recipe's profile is unpacked once.
need_profile() {
  profile_file=$state/@HASH@.profdata
  [ ! -s "$profile_file" ] || return 0
@STEPS@
  cp "$work/profile.profdata" "$profile_file.$$" && mv "$profile_file.$$" "$profile_file"
}

# Runs clang, which warns of each function that has changed since the profile was made.
with_profile() {
  status=0
  "$@" 2>"$work/said" || status=$?
  grep -vE '@STALE@|^[0-9]+ warnings? generated' "$work/said" >&2 || true
  if [ -z "$outdated" ] && grep -q '@STALE@' "$work/said"; then
    outdated=yes
    [ -n "$notes" ] || say "warning: the profile is stale: $source has changed. Tune it again."
  fi
  return $status
}
