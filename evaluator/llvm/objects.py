"""What an object file puts into a program, and what a linked file holds: identity and size."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from struct import error as StructError

from .elf import EXECUTABLE, LOCAL, PROGRAM_BITS, UNDEFINED, Elf, Section, Symbol

ELF_MAGIC = b"\x7fELF"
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


def is_linked(path: Path) -> bool:
    """Whether it is an executable or a shared library."""
    if not os.path.isfile(path) or not os.access(path, os.R_OK):  # noqa: PTH113
        return False
    with path.open("rb") as file:
        return _is_linked(file.read(18))


def image_of(data: bytes) -> str | None:
    """The identity of a linked file's code and data, which stripping and installing keep."""
    if not _is_linked(data):
        return None
    with suppress(StructError, ValueError, IndexError):  # a project may hold any file
        elf = Elf(data)
        parts = (elf.contents(each) for each in elf.allocated.values() if each.kind == PROGRAM_BITS)
        return sha256(b"".join(parts)).hexdigest()
    return None


def mentions(elf: Elf, path: Path) -> int:
    """How often what it loads holds that path."""
    return sum(elf.contents(each).count(bytes(path)) for each in elf.allocated.values())


def is_stripped(data: bytes) -> bool:
    return all(section.name != ".symtab" for section in Elf(data).sections)


def needed_by(path: Path) -> list[str]:
    """The names of the shared libraries that it asks for."""
    from elftools.elf.dynamic import DynamicSection
    from elftools.elf.elffile import ELFFile

    with path.open("rb") as file:
        sections = (s for s in ELFFile(file).iter_sections() if isinstance(s, DynamicSection))
        return [vars(tag)["needed"] for each in sections for tag in each.iter_tags("DT_NEEDED")]


def _is_linked(start: bytes) -> bool:
    return start.startswith(ELF_MAGIC) and max(start[16:18], default=0) in (2, 3)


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
