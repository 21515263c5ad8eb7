"""The frames that are read from an image are those that its compiler reports."""

import subprocess

import pytest

from phasewright.evaluator.llvm.frames import largest_frame

COMPILERS = {
    "m0": "arm-none-eabi-gcc -mcpu=cortex-m0plus -mthumb",
    "m4": "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -mfloat-abi=hard",
    "rv32": "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32",
    "rv32-saving": "riscv64-unknown-elf-gcc -march=rv32imac -mabi=ilp32 -msave-restore",
    "a53": "aarch64-linux-gnu-gcc",
    "x86": "gcc",
}
SOURCE = """
__attribute__((noipa)) float use(char *room, float by) { return room[1] ? by : 0; }
__attribute__((noipa)) float large(float by, int n) {
  char room[%d];
  if (n == 3) return by;
  use(room, by);
  return use(room + n, by);
}
void _start(void) { large(2, 1); }
"""


@pytest.mark.parametrize("size", [100, 3000, 70_000])
@pytest.mark.parametrize("name", COMPILERS)
def test_the_largest_frame_is_found(bench, tmp_path, name, size):
    (tmp_path / "a.c").write_text(SOURCE % size)
    gcc = f"{COMPILERS[name]} -Os -fstack-usage"
    link = f"{gcc} -c a.c && {gcc} -nostdlib -static a.o -lgcc -o a"
    subprocess.run(link, shell=True, cwd=tmp_path, check=True, capture_output=True)
    reported = max(int(line.split()[1]) for line in (tmp_path / "a.su").read_text().splitlines())
    return_address = 8 * (name == "x86")  # which the caller pushes
    found = largest_frame(tmp_path / "a", bench.toolchain, bench.tools)
    assert found == (reported - return_address, "large")
