"""Make an executable without the linker, which costs a small program as much as LLVM does.

The linker builds a template once, with empty room where the tuned object would be. Each object is
then copied into that room and relocated. Only plain x86-64 code is: the rest goes to the linker.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from struct import pack_into
from typing import NamedTuple

from ..llvm.elf import (
    FUNCTION,
    LOCAL,
    UNDEFINED,
    WRITABLE,
    X86_64,
    Elf,
    Relocation,
    Section,
    Symbol,
)
from ..llvm.objects import UNWIND_TABLES
from ..outcome import Failure
from .memo import Memo

_RELATIVE, _CALL, _THROUGH_TABLE = 2, 4, (9, 41, 42)  # PC32, PLT32, and the GOTPCREL kinds
_PLAIN_SECTION = re.compile(r"\.(text|rodata|data|bss)(\..*)?")
_PLAIN_NAME = re.compile(r"[\w.]+", re.ASCII)
_ROOMS = {"text": '"ax",@progbits', "data": '"aw",@progbits', "bss": '"aw",@nobits'}
_STEP = 272  # from one layout to the next, as in padding.c
_JUMP, _PAGE, _LEAST_ROOM, _MOST_ROOM = 16, 4096, 16384, 2**30


class _Shape(NamedTuple):
    """What a template is made for. Each export and import has a jump at the start of its text."""

    exports: tuple[str, ...]
    imports: tuple[str, ...]
    sizes: tuple[int, ...]

    def assembly(self) -> str:
        jumps = [f'.globl "{n}"\n.type "{n}",@function\n"{n}": .byte 0xe9' for n in self.exports]
        jumps += (f"jmp *.Limports+{8 * place}(%rip)" for place in range(len(self.imports)))
        lines = ['.section .note.GNU-stack,"",@progbits']
        for (room, kind), size in zip(_ROOMS.items(), self.sizes, strict=True):
            own = (f"{jump}\n.balign {_JUMP}" for jump in jumps if room == "text")
            lines += (
                f".section phasewright_{room},{kind}",
                f".balign {_PAGE}",
                *own,
                f".zero {size}",
            )
        lines += '.section phasewright_imports,"aw",@progbits', ".balign 8", ".Limports:"
        return "\n".join([*lines, *(f'.quad "{name}"' for name in self.imports), ".quad 0", ""])


class Splicer:
    def __init__(self, link: Callable[[str], bytes]) -> None:
        """`link` makes an executable of assembly, in place of the tuned object."""
        self._link = link
        self._templates = Memo()

    def splice(self, data: bytes, layouts: int) -> list[bytes]:
        """An executable for each layout, or none if the linker is needed."""
        elf = Elf(data)
        sections = {n: s for n, s in elf.allocated.items() if not s.name.startswith(UNWIND_TABLES)}
        relocations = [each for each in elf.relocations() if each.section in sections]
        exports = [s for s in elf.symbols if s.binding != LOCAL and s.kind == FUNCTION]
        exports = [symbol for symbol in exports if symbol.section in sections]
        imports = {each.symbol.name for each in relocations if each.symbol.section == UNDEFINED}
        sizes = tuple(_room_for(sections.values(), room) for room in _ROOMS)
        shape = _Shape(tuple(each.name for each in exports), tuple(sorted(imports)), sizes)
        if elf.machine != X86_64 or not _is_plain(shape, sections, relocations):
            return []
        try:
            template = self._templates.get(shape, lambda: Elf(self._link(shape.assembly())))
        except Failure:
            return []
        rooms = {each.name.removeprefix("phasewright_"): each for each in template.sections}
        if not rooms.keys() >= {*_ROOMS, "imports"}:  # the linker was told to drop what is unused
            return []
        image = _Image(template.data, rooms, shape)
        return [image.filled(elf, sections, relocations, exports, n) for n in range(layouts)]


class _Image(NamedTuple):
    template: bytes
    rooms: Mapping[str, Section]
    shape: _Shape

    def filled(
        self,
        elf: Elf,
        sections: Mapping[int, Section],
        relocations: Sequence[Relocation],
        exports: Sequence[Symbol],
        layout: int,
    ) -> bytes:
        image, text = bytearray(self.template), self.rooms["text"]
        used = dict.fromkeys(_ROOMS, layout * _STEP)
        used["text"] += _JUMP * (len(exports) + len(self.shape.imports))
        addresses, offsets = {}, {}
        for index, section in sections.items():
            start = used[name := _room_of(section)]
            start += -start % (section.alignment or 1)
            used[name], room, data = start + section.size, self.rooms[name], elf.contents(section)
            addresses[index], offsets[index] = room.address + start, room.offset + start
            image[offsets[index] : offsets[index] + len(data)] = data

        def target(kind: int, symbol: Symbol) -> int:
            if symbol.section != UNDEFINED:
                return addresses[symbol.section] + symbol.value
            place = self.shape.imports.index(symbol.name)
            if kind == _CALL:
                return text.address + _JUMP * (len(exports) + place)
            return self.rooms["imports"].address + 8 * place

        for index, offset, kind, symbol, addend in relocations:
            distance = target(kind, symbol) + addend - addresses[index] - offset
            pack_into("<i", image, offsets[index] + offset, distance)
        for place, symbol in enumerate(exports):
            operand = _JUMP * place + 1
            distance = target(_CALL, symbol) - text.address - operand - 4
            pack_into("<i", image, text.offset + operand, distance)
        return bytes(image)


def _is_plain(
    shape: _Shape, sections: Mapping[int, Section], relocations: Iterable[Relocation]
) -> bool:
    def is_simple(each: Relocation) -> bool:
        if each.symbol.section == UNDEFINED:
            return each.kind in (_CALL, *_THROUGH_TABLE)
        own = each.symbol.section in sections and each.symbol.kind < 4  # so no resolver or the like
        return own and each.kind in (_RELATIVE, _CALL)

    return (
        all(_PLAIN_SECTION.fullmatch(s.name) and s.alignment <= _PAGE for s in sections.values())
        and all(map(_PLAIN_NAME.fullmatch, (*shape.exports, *shape.imports)))
        and all(map(is_simple, relocations))
        and sum(shape.sizes) < _MOST_ROOM
    )


def _room_of(section: Section) -> str:
    return "bss" if not section.in_file else "data" if section.flags & WRITABLE else "text"


def _room_for(sections: Iterable[Section], room: str) -> int:
    """In powers of two, so that a few templates serve a whole search."""
    needed = sum(each.size + each.alignment for each in sections if _room_of(each) == room)
    least = _LEAST_ROOM if room == "text" else 16
    return max(least, 1 << (needed + _PAGE).bit_length() if needed else 0)
