"""The commands that run an image in QEMU, and the plugin that counts its instructions."""

import os
import re
import shutil
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ...chips import Chip
from ...errors import InputError
from ...host.cache import built_entry
from ...host.tools import Command, Tools
from ...llvm.elf import ARM, Elf
from ...llvm.images import START_UP, uses_semihosting
from ...llvm.toolchain import Toolchain

_PLUGIN = Path(__file__).with_name("counter.c")
_K, _M = 2**10, 2**20


class Machine(NamedTuple):
    """A board that QEMU models. `memory` has the start and the size of each region."""

    chips: str
    words: str
    memory: Sequence[tuple[int, int]]

    def holds(self, elf: Elf) -> bool:
        return all(
            any(start <= each.address <= start + size - each.size for start, size in self.memory)
            for each in elf.allocated.values()
            if each.size
        )


_USUAL = (0, 4 * _M), (0x20000000, 4 * _M)
_STM32 = (0x08000000, _M), (0x20000000, 128 * _K)
_LARGER = f"-global nrf51-soc.flash-size={4 * _M} -global nrf51-soc.sram-size={4 * _M}"
_AN505 = (0, 4 * _M), (0x10000000, 4 * _M), (0x28000000, 4 * _M), (0x38000000, 4 * _M)
_AN505_ON_CHIP = (0x20000000, 32 * _K), (0x30000000, 32 * _K)
_VIRT = ((0x80000000, 128 * _M),)
# The first that holds an image is taken.
MACHINES = (
    Machine("cortex-m0plus", f"-M microbit {_LARGER}", _USUAL),
    Machine("cortex-m3", "-M mps2-an385", _USUAL),
    Machine("cortex-m4", "-M mps2-an386", _USUAL),
    Machine("cortex-m7", "-M mps2-an500", _USUAL),
    Machine("cortex-m33", "-M mps2-an505", (*_AN505, *_AN505_ON_CHIP)),
    Machine("cortex-m0plus cortex-m3", "-M netduino2", _STM32),
    Machine("cortex-m4", "-M netduinoplus2", _STM32),
    Machine("rv32imc rv32imac", "-M virt -bios none", _VIRT),
    Machine("rv32imc rv32imac", "-M none -cpu rv32 -m 3G", ((0, 3 * 2**30),)),
)
_NO_DEVICES = "-nodefaults", "-display", "none"  # and so no network
# Timers go by the instructions, at 32 ns each, so that every run is the same.
_OWN_CLOCK = "-icount", "shift=5,sleep=off"
# What is written to the debugger or to the first serial port is the output. No key is special.
_CONSOLE = "-chardev stdio,id=console,mux=on -serial chardev:console -echr 256"


def emulator_of(chip: Chip) -> Path:
    if not (found := shutil.which(chip.family.emulator)):
        raise InputError(
            f"running {chip.name} needs {chip.family.emulator}. On Debian or Ubuntu, install "
            f"{chip.family.emulator_package}. Or give --run a command that runs the image."
        )
    return Path(found)


def machine_for(chip: Chip, elf: Elf) -> Machine | None:
    return next((m for m in MACHINES if chip.name in m.chips.split() and m.holds(elf)), None)


def can_report(chip: Chip, elf: Elf) -> bool:
    """Whether QEMU has room for it, and it has a way to tell QEMU how it ended."""
    machine = machine_for(chip, elf)
    return bool(machine and (uses_semihosting(elf) or machine.memory is _VIRT))  # it has a device


def running(chip: Chip, image: Path, argv: Sequence[str], has_input: bool) -> Command:
    elf = Elf(image.read_bytes())
    if not (machine := machine_for(chip, elf)):
        starts = sorted({each.address >> 24 << 24 for each in elf.allocated.values() if each.size})
        raise InputError(
            f"QEMU has no {chip.name} with memory where {argv[0]} needs it, from "
            f"{' and '.join(map(hex, starts))} on. Give --run or --check a command that tests it."
        )
    if awkward := [word for word in argv[1:] if not re.fullmatch(r"\S+", word)]:
        raise InputError(
            f"firmware gets its arguments as one line, which cannot hold {awkward[0]!r}"
        )
    # Newlib's start-up code takes the first word for the program's name. Others make one up.
    has_name = any(each.name == "initialise_monitor_handles" for each in elf.symbols)
    line = " ".join(argv[0 if has_name else 1 :])
    # QEMU's console would take the input that our start-up code reads.
    is_ours = any(each.name.startswith(START_UP) for each in elf.sections)
    console = [] if has_input and is_ours else _CONSOLE.split()
    hosting = f"enable=on,target=native,arg={quoted(line)}{',chardev=console' * bool(console)}"
    loader = "-device", f"loader,file={quoted(image)},cpu-num=0"  # which starts at its entry
    load = ("-kernel", image) if elf.machine == ARM else loader
    board = *machine.words.split(), *_NO_DEVICES, *_OWN_CLOCK, *console
    return [emulator_of(chip), *board, "-semihosting-config", hosting, *load]


def quoted(value: str | Path) -> str:
    """For a list of QEMU's options."""
    return os.fspath(value).replace(",", ",,")


def counter_for(emulator: Path, host: Toolchain) -> Path:
    """The plugin. It names the oldest version of the interface that this QEMU takes."""
    said = Tools().run([emulator, "--version"]).stdout.decode()
    version = 1 if re.search(r"version [0-8]\.", said) else 2
    key = sha256(_PLUGIN.read_bytes() + host.triple.encode()).hexdigest()[:16]

    def build(output: Path) -> None:
        flags = f"-DVERSION={version}", "-O2", "-shared", "-fPIC"
        Tools(output.parent).run([host.clang, *flags, _PLUGIN, "-o", output])

    return built_entry(f"counter-{version}-{key}", build)
