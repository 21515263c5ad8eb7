"""What an object file puts into a program: its identity and its size."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256

from .elf import EXECUTABLE, LOCAL, UNDEFINED, Elf, Section, Symbol

UNWIND_TABLES = (".eh_frame", ".ARM.exidx", ".ARM.extab", ".sframe")


@dataclass(frozen=True, slots=True)
class ObjectSummary:
    """Objects with one `identity` link to the same program, whichever tool wrote them.

    `size` counts the allocated, file-backed sections, unwind tables aside.
    """

    identity: str
    size: int
    text: int
    defines: frozenset[str]
    needs: frozenset[str]


def summarise_object(data: bytes) -> ObjectSummary:
    elf = Elf(data)
    exported = [symbol for symbol in elf.symbols if symbol.binding != LOCAL]
    backed = [section for section in elf.allocated.values() if section.in_file]
    return ObjectSummary(
        identity=sha256(repr(list(_facts(elf))).encode()).hexdigest(),
        size=sum(s.size for s in backed if not s.name.startswith(UNWIND_TABLES)),
        text=sum(s.size for s in backed if s.flags & EXECUTABLE),
        defines=frozenset(s.name for s in exported if s.section != UNDEFINED),
        needs=frozenset(s.name for s in exported if s.section == UNDEFINED),
    )


def _facts(elf: Elf) -> Iterator[object]:
    """Everything that the linker acts on. Equal bytes may still call different functions."""
    # Numbered among themselves, because sections that are not allocated come and go.
    number = {index: f"#{position}" for position, index in enumerate(elf.allocated)}

    def describe(symbol: Symbol) -> tuple[object, ...]:
        place = number.get(symbol.section, symbol.section), symbol.value, symbol.kind
        if symbol.binding == LOCAL:
            return place
        return symbol.name, *place, symbol.binding, symbol.visibility, symbol.size

    for section in elf.allocated.values():
        yield (
            section.name,
            section.flags,
            section.alignment,
            sha256(_contents(elf, section)).digest(),
        )
    for each in elf.relocations():
        yield number[each.section], each.offset, each.kind, describe(each.symbol), each.addend
    yield sorted(repr(describe(symbol)) for symbol in elf.symbols if symbol.binding != LOCAL)


def _contents(elf: Elf, section: Section) -> bytes:
    return elf.contents(section) if section.in_file else str(section.size).encode()
