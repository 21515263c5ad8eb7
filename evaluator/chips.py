"""The processors that --target names."""

import re
from typing import Any, NamedTuple

from .errors import choices

_BARE_TRIPLE = re.compile(r"(arm|thumb|riscv)[\w.]*(-\w+)*-(none|eabi|eabihf|elf)\b")


class Family(NamedTuple):
    """Its GCC goes by one of `compilers`. `packages` are Debian's, of that and a C library."""

    triple: str
    emulator: str
    compilers: tuple[str, ...] = ()
    packages: tuple[str, ...] = ()
    emulator_package: str = ""


class Chip(NamedTuple):
    """`flags` are GCC's. In the emulator, a program of ours has its `code` and `ram` there."""

    name: str
    family: Family
    flags: tuple[str, ...] = ()
    code: int = 0
    ram: int = 0x20000000

    @property
    def is_bare(self) -> bool:
        """Whether it has no operating system."""
        return is_bare_triple(self.family.triple)


_CORTEX_M = Family(
    "arm-none-eabi",
    "qemu-system-arm",
    ("arm-none-eabi-gcc",),
    ("gcc-arm-none-eabi", "picolibc-arm-none-eabi"),
    "qemu-system-arm",
)
_RV32 = Family(
    "riscv32-unknown-elf",
    "qemu-system-riscv32",
    (
        *("riscv64-unknown-elf-gcc", "riscv32-unknown-elf-gcc", "riscv-none-elf-gcc"),
        *("riscv64-elf-gcc", "riscv32-elf-gcc"),
    ),
    ("gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf"),
    "qemu-system-misc",
)
_CORTEX_A = Family("aarch64-linux-gnu", "qemu-execve-aarch64")


def _cortex_m(name: str, *memory: int) -> Chip:
    return Chip(name, _CORTEX_M, (f"-mcpu={name}", "-mthumb"), *memory)


def _rv32(name: str) -> Chip:
    return Chip(name, _RV32, (f"-march={name}", "-mabi=ilp32"), 0x80000000, 0x80400000)


CHIPS = {
    chip.name: chip
    for chip in (
        *(_cortex_m(f"cortex-{core}") for core in ("m0plus", "m3", "m4", "m7")),
        _cortex_m("cortex-m33", 0x10000000, 0x38000000),
        *map(_rv32, ("rv32imc", "rv32imac")),
        *(Chip(f"cortex-{core}", _CORTEX_A) for core in ("a53", "a72", "a76")),
    )
}


def read_chip(value: Any) -> str:
    """Raises ValueError."""
    name = str(value).strip().lower().replace("+", "plus").replace("_", "-")
    if name not in CHIPS:
        raise ValueError(f"no target is called '{value}'.{choices(name, CHIPS)}")
    return name


def is_bare_triple(triple: str) -> bool:
    return "linux" not in triple and bool(_BARE_TRIPLE.match(triple))
