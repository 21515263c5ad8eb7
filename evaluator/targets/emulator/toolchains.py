"""Compile for a processor that is named by --target."""

import shutil
from dataclasses import replace
from pathlib import Path

from ...chips import CHIPS, Chip
from ...errors import InputError
from ...llvm.bare_linking import has_file
from ...llvm.toolchain import BareMetal, Toolchain
from ..boards.cross import GLIBC, cross_toolchain
from ..counters import CORES
from ..target import Device

KIND = "emulator"
# The smallest first: the file that shows it, the flags that choose it, and its name.
_LIBRARIES = (
    ("picolibc.specs", ("--specs=picolibc.specs",), "picolibc"),
    ("libc_nano.a", ("--specs=nano.specs",), "newlib-nano"),
    ("libc.a", (), "newlib"),
)


def device_of(chip: Chip, emulated: bool = True) -> Device:
    if chip.is_bare:
        return Device(chip.name, chip.name, "", "bare metal", emulated, kind=KIND)
    part = next(part for part, core in CORES.items() if core == chip.name)
    return Device(chip.name, chip.name, part, "aarch64", emulated, GLIBC, kind=KIND)


def toolchain_for(host: Toolchain, device: Device, sysroot: str | None = None) -> Toolchain:
    if not (chip := CHIPS.get(device.cpu)):
        raise InputError(f"no target is called '{device.cpu}'")
    if not chip.is_bare:
        return cross_toolchain(host, device, sysroot)
    if not (compiler := compiler_of(chip)):
        raise InputError(
            f"linking for {chip.name} needs {chip.family.compilers[0]} on PATH. On Debian or "
            f"Ubuntu, install {' and '.join(chip.family.packages)}."
        )
    layout = f"-Wl,--defsym=__code={chip.code:#x},--defsym=__ram={chip.ram:#x}"
    start_up = Path(__file__).with_name("start.c")
    bare = BareMetal(compiler, chip.flags, library_of(chip, compiler)[0], start_up, layout)
    return replace(host, triple=chip.family.triple, bare=bare)


def compiler_of(chip: Chip) -> Path | None:
    found = next(filter(None, map(shutil.which, chip.family.compilers)), None)
    return Path(found).absolute() if found else None


def library_of(chip: Chip, compiler: Path) -> tuple[tuple[str, ...], str | None]:
    """The flags that choose the C library that it has, and the name of that."""
    for file, flags, name in _LIBRARIES:
        if has_file(compiler, file, chip.flags):
            return flags, name
    return ("-nolibc",), None
