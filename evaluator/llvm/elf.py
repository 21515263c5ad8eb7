"""The sections, symbols and relocations of an ELF file.

Every new binary is read, and pyelftools takes a tenth of a trial's time over that.
"""

from collections.abc import Iterator
from functools import cached_property
from struct import iter_unpack, unpack_from
from typing import NamedTuple

WRITABLE, ALLOCATED, EXECUTABLE = 1, 2, 4
UNDEFINED, LOCAL, OBJECT, FUNCTION, FILE = 0, 0, 1, 2, 4
ARM, X86_64, AARCH64, RISCV = 40, 62, 183, 243
PROGRAM_BITS = 1
# How the target triple for each machine starts.
MACHINES = {3: "i", ARM: "arm", X86_64: "x86_64", AARCH64: "aarch64", RISCV: "riscv"}
_SYMBOL_TABLE, _WITH_ADDENDS, _NO_BITS, _WITHOUT_ADDENDS = 2, 4, 8, 9
_ESCAPE = 0xFFFF  # the number is too large for the header, and is in the first section's


class Section(NamedTuple):
    name: str
    kind: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int

    @property
    def in_file(self) -> bool:
        return self.kind != _NO_BITS


class Symbol(NamedTuple):
    name: str
    section: int
    value: int
    size: int
    binding: int
    kind: int
    visibility: int


class Relocation(NamedTuple):
    section: int
    offset: int
    kind: int
    symbol: Symbol
    addend: int


class Elf:
    """For what LLVM or a linker wrote: nothing is checked."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.is_wide, self._order = data[4] == 2, "<" if data[5] == 1 else ">"
        header = unpack_from(self._layout("HHIAAAIHHHHHH"), data, 16)
        self.machine, self.entry = header[1], header[3]
        start, (step, count, names) = header[5], header[10:]
        layout = self._layout("IIAAAAIIA")
        first = unpack_from(layout, data, start)
        rows = [unpack_from(layout, data, start + n * step) for n in range(count or first[5])]
        strings = rows[first[6] if names == _ESCAPE else names][4]
        self.sections = [Section(self._text(strings + row[0]), *row[1:]) for row in rows]
        self.allocated = {n: each for n, each in enumerate(self.sections) if each.flags & ALLOCATED}

    def contents(self, section: Section) -> bytes:
        return self.data[section.offset : section.offset + section.size] if section.in_file else b""

    def word_at(self, address: int) -> int:
        """Four bytes of a linked file, with a sign, or 0 if it has none there."""
        for each in self.allocated.values():
            if each.in_file and 0 <= (offset := address - each.address) <= each.size - 4:
                return int(unpack_from(self._layout("i"), self.data, each.offset + offset)[0])
        return 0

    @cached_property
    def symbols(self) -> list[Symbol]:
        tables = (each for each in self.sections if each.kind == _SYMBOL_TABLE)
        return [symbol for table in tables for symbol in self._symbols(table)]

    def relocations(self) -> Iterator[Relocation]:
        """Those of the allocated sections."""
        bits = 32 if self.is_wide else 8
        for table in self.sections:
            if table.kind in (_WITH_ADDENDS, _WITHOUT_ADDENDS) and table.info in self.allocated:
                layout = self._layout("AAa" if table.kind == _WITH_ADDENDS else "AA")
                for offset, info, *addend in iter_unpack(layout, self.contents(table)):
                    symbol, kind = divmod(info, 1 << bits)
                    yield Relocation(table.info, offset, kind, self.symbols[symbol], sum(addend))

    def _symbols(self, table: Section) -> Iterator[Symbol]:
        strings = self.sections[table.link].offset
        layout = self._layout("IBBHAA" if self.is_wide else "IAABBH")
        for name, *rest in iter_unpack(layout, self.contents(table)):
            info, other, section, value, size = rest if self.is_wide else rest[2:] + rest[:2]
            text = self._text(strings + name)
            yield Symbol(text, section, value, size, info >> 4, info & 15, other & 3)

    def _layout(self, fields: str) -> str:
        """`A` stands for an address, and `a` for a signed one."""
        address = "Q" if self.is_wide else "I"
        return self._order + fields.replace("A", address).replace("a", address.lower())

    def _text(self, start: int) -> str:
        return self.data[start : self.data.index(0, start)].decode(errors="replace")
