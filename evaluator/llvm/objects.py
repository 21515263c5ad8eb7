"""What an object file puts into a program: its identity and its size."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from typing import Any

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import Section, SymbolTableSection

_UNWIND_TABLES = (".eh_frame", ".ARM.exidx", ".ARM.extab", ".sframe")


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


def allocated_sections(data: bytes) -> list[tuple[str, bytes]]:
    """The name and contents of each allocated section. One without contents gives its size."""
    return [(s.name, _contents(s)) for s in ELFFile(BytesIO(data)).iter_sections() if _allocated(s)]


def summarise(data: bytes) -> ObjectSummary:
    sections = list(ELFFile(BytesIO(data)).iter_sections())
    tables = (section for section in sections if isinstance(section, SymbolTableSection))
    symbols = [symbol for table in tables for symbol in table.iter_symbols()]
    exported = [symbol for symbol in symbols if symbol["st_info"]["bind"] != "STB_LOCAL"]
    backed = [s for s in sections if _allocated(s) and s["sh_type"] != "SHT_NOBITS"]
    facts = repr(list(_facts(sections, symbols)))
    return ObjectSummary(
        identity=sha256(facts.encode()).hexdigest(),
        size=sum(s["sh_size"] for s in backed if not s.name.startswith(_UNWIND_TABLES)),
        text=sum(s["sh_size"] for s in backed if s["sh_flags"] & SH_FLAGS.SHF_EXECINSTR),
        defines=frozenset(s.name for s in exported if s["st_shndx"] != "SHN_UNDEF"),
        needs=frozenset(s.name for s in exported if s["st_shndx"] == "SHN_UNDEF"),
    )


def _facts(sections: list[Section], symbols: list[Any]) -> Iterator[object]:
    """Everything that the linker acts on. Equal bytes may still call different functions."""
    # Numbered among themselves, because sections that are not allocated come and go.
    allocated = [index for index, section in enumerate(sections) if _allocated(section)]
    number = {index: position for position, index in enumerate(allocated)}

    def describe(symbol: Any) -> tuple[object, ...]:
        place = number.get(symbol["st_shndx"], symbol["st_shndx"]), symbol["st_value"]
        binding, kind = symbol["st_info"]["bind"], symbol["st_info"]["type"]
        if binding == "STB_LOCAL":
            return *place, kind
        visibility = symbol["st_other"]["visibility"]
        return symbol.name, *place, kind, binding, visibility, symbol["st_size"]

    for section in (sections[index] for index in allocated):
        yield section.name, section["sh_flags"], section["sh_addralign"], _contents(section)
    for section in sections:
        if isinstance(section, RelocationSection) and section["sh_info"] in number:
            for entry in section.iter_relocations():
                addend = entry["r_addend"] if entry.is_RELA() else 0
                where = number[section["sh_info"]], entry["r_offset"]
                yield where, entry["r_info_type"], describe(symbols[entry["r_info_sym"]]), addend
    yield sorted(repr(describe(s)) for s in symbols if s["st_info"]["bind"] != "STB_LOCAL")


def _allocated(section: Section) -> bool:
    return bool(section["sh_flags"] & SH_FLAGS.SHF_ALLOC)


def _contents(section: Section) -> bytes:
    empty = section["sh_type"] == "SHT_NOBITS"
    return str(section["sh_size"]).encode() if empty else bytes(section.data())
