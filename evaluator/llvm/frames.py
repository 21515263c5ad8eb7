"""The stack frames of a linked image, read from its code.

That works alike for every compiler's functions and for the library's. It does not see `alloca`,
nor how deeply calls nest.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..host.tools import Command, Tools
from .elf import AARCH64, ARM, FUNCTION, RISCV, X86_64, Elf
from .images import counted_sections
from .toolchain import Toolchain

_NUMBER = r"(-?(?:0x[0-9a-f]+|\d+))"
_LINE = re.compile(r"^ *([0-9a-f]+):\s+(\S+)[ \t]*(.*)", re.MULTILINE)
_FUNCTION = re.compile(r"^([0-9a-f]+) <(.*)>:$", re.MULTILINE)


def largest_frame(image: Path, toolchain: Toolchain, tools: Tools) -> tuple[int, str]:
    """Its bytes, and its function."""
    elf = Elf(image.read_bytes())
    if elf.machine not in _READERS:
        return 0, ""
    only = (f"--section={each.name}" for each in counted_sections(elf).values() if each.size)
    thumb = ["--triple=thumbv8.1m.main", "--mattr=+fp-armv8,+dsp"] * _is_thumb(elf)
    flags = "-d", "--no-show-raw-insn", *thumb, *only
    command: Command = [toolchain.tool("llvm-objdump"), *flags, image]
    _, *parts = _FUNCTION.split(tools.run(command).stdout.decode(errors="replace"))
    starts = {each.value & ~1 for each in elf.symbols if each.kind == FUNCTION}
    largest, depth, function = (0, ""), 0, ""
    for address, name, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if int(address, 16) & ~1 in starts or not function:  # others are labels inside a function
            depth, function = 0, name
        for growth in _READERS[elf.machine](_LINE.findall(text), elf):
            depth = max(depth + growth, 0)
            largest = (depth, function) if depth > largest[0] else largest
    return largest


def _is_thumb(elf: Elf) -> bool:
    return elf.machine == ARM and bool(elf.entry & 1)


_Lines = Sequence[tuple[str, str, str]]
"""The address, the mnemonic and the operands of each instruction."""


def _arm(lines: _Lines, elf: Elf) -> Iterator[int]:
    known: dict[str, int] = {}  # a large frame's size comes from a register
    for _, mnemonic, operands in lines:
        name, first = mnemonic.partition(".")[0], operands.partition(",")[0]
        if name in ("push", "vpush", "pop", "vpop"):
            size = sum(8 if each.startswith("d") else 4 for each in re.findall(r"\w+", operands))
            yield size if "push" in name else -size
        elif moved := re.search(rf"\[sp, #{_NUMBER}\]!|\[sp\], #{_NUMBER}", operands):
            yield -int(moved[1] or moved[2], 0)
        elif first == "sp" and name[:3] in ("add", "sub"):
            last = operands.partition("@")[0].split()[-1]
            size = int(last[1:], 0) if last.startswith("#") else known.get(last, 0)
            yield size if name[:3] == "sub" else -size
        elif name == "ldr" and (literal := re.search(r"\[pc.*@ (0x[0-9a-f]+)", operands)):
            known[first] = elf.word_at(int(literal[1], 16))


def _riscv(lines: _Lines, _: Elf) -> Iterator[int]:
    known: dict[str, int] = {}
    for _address, mnemonic, operands in lines:
        first, *others = operands.split(", ")
        if saved := re.search(r"<__riscv_(save|restore)_(\d+)>", operands):
            size = (int(saved[2]) + 4) // 4 * 16  # with the return address, in whole 16 bytes
            yield size if saved[1] == "save" else -size
        elif mnemonic in ("lui", "li") and re.fullmatch(_NUMBER, others[0]):
            value = int(others[0], 0)
            known[first] = ((value ^ 2**19) - 2**19) * 2**12 if mnemonic == "lui" else value
        elif mnemonic in ("addi", "add", "sub") and first == others[0]:
            value = int(others[1].split()[0], 0) if mnemonic == "addi" else known.get(others[1], 0)
            if first == "sp":
                yield value if mnemonic == "sub" else -value
            elif mnemonic == "addi" and first in known:
                known[first] += value
        elif mnemonic == "auipc" and first == "sp":  # start-up code, which sets the pointer
            return


def _x86(lines: _Lines, _: Elf) -> Iterator[int]:
    for _address, mnemonic, operands in lines:
        if mnemonic in ("pushq", "popq"):
            yield 8 if mnemonic == "pushq" else -8
        elif mnemonic == "retq":
            yield -(2**62)
        elif mnemonic in ("subq", "addq") and (size := re.match(rf"\${_NUMBER}, %rsp", operands)):
            yield int(size[1], 0) * (1 if mnemonic == "subq" else -1)


def _aarch64(lines: _Lines, _: Elf) -> Iterator[int]:
    for _address, mnemonic, operands in lines:
        if moved := re.search(rf"\[sp, #{_NUMBER}\]!|\[sp\], #{_NUMBER}", operands):
            yield -int(moved[1] or moved[2], 0)
        elif mnemonic in ("sub", "add") and (size := re.match(rf"sp, sp, #{_NUMBER}", operands)):
            shift = 12 * ("lsl #12" in operands)
            yield (int(size[1], 0) << shift) * (1 if mnemonic == "sub" else -1)


# Each gives what the instructions of a function add to its frame, one after the other.
_READERS = {ARM: _arm, RISCV: _riscv, X86_64: _x86, AARCH64: _aarch64}
