# Prints what a board is, as lines of "fact NAME VALUE". An emulated one has its own root.
root=${PHASEWRIGHT_ROOT:-}
fact() { printf 'fact %s %s\n' "$1" "$2"; }
read_file() { cat "$root$1" 2>/dev/null | tr -d '\000'; }

fact model "$(read_file /proc/device-tree/model)"
read_file /proc/cpuinfo | grep -E '^(model name|CPU part|CPU implementer)' | sort -u |
  while read -r line; do fact cpuinfo "$line"; done
# 32-bit Pi OS may run a 64-bit kernel, so uname does not tell. The shell's ELF header does.
fact elf_machine "$(od -An -tu1 -j18 -N1 "$root/bin/sh")"
fact libc "$(getconf GNU_LIBC_VERSION 2>/dev/null)"
fact kernel "$(uname -r)"
fact cores "$(nproc 2>/dev/null)"
fact kilobytes "$(read_file /proc/meminfo | grep MemTotal | tr -cd 0-9)"
fact emulator "${PHASEWRIGHT_EMULATOR:-}"
fact temperature "$(read_file /sys/class/thermal/thermal_zone0/temp)"
fact paranoid "$(read_file /proc/sys/kernel/perf_event_paranoid)"
fact vcgencmd "$(command -v vcgencmd)"
fact throttled "$(vcgencmd get_throttled 2>/dev/null </dev/null)"
for file in "$root"/sys/devices/system/cpu/cpufreq/policy*/scaling_governor; do
  [ -r "$file" ] && fact governor_file "$file" && fact governor "$(cat "$file")"
  [ ! -r "$file" ] || [ -w "$file" ] || sudo -n true 2>/dev/null </dev/null || fact locked "$file"
done
fact end ""
