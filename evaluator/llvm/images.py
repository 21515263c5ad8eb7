"""What a linked image takes of flash and RAM, and what it is for."""

import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO

from .elf import ARM, EXECUTABLE, FUNCTION, OBJECT, RISCV, WRITABLE, Elf, Section
from .objects import UNWIND_TABLES

START_UP = ".phasewright."  # the sections of the code that only lets a program run in an emulator
OUTLINED, UNWINDING, REST = "(outlined code)", "(unwind tables)", "(strings, padding, the rest)"
# What compilers add to the name of a copy, or of a symbol that two files have.
_ENDINGS = re.compile(r"(\.(lto_priv|constprop|isra|part|cold|llvm|specialized|\d+))+$")
_CALLS_THE_HOST = {ARM: bytes.fromhex("abbe"), RISCV: bytes.fromhex("1310f001 73001000")}
# By Tag_CPU_arch.
_CORTEX_M = {10: "m3", 11: "m0plus", 12: "m0plus", 13: "m4", 16: "m33", 17: "m33"}
_FPV5 = 7, 8


def counted_sections(elf: Elf) -> dict[int, Section]:
    return {n: each for n, each in elf.allocated.items() if not each.name.startswith(START_UP)}


def flash_of(elf: Elf) -> int:
    """Code, constants and the first values of data."""
    return sum(each.size for each in counted_sections(elf).values() if each.in_file)


def ram_of(elf: Elf) -> int:
    """Data and bss, with any room that the linker script sets aside for a heap or a stack."""
    sections = counted_sections(elf).values()
    return sum(each.size for each in sections if each.flags & WRITABLE or not each.in_file)


def flash_by_symbol(elf: Elf) -> Counter[str]:
    """They add up to its flash. The copies of a function count as that function."""
    found, sections = Counter[str](), counted_sections(elf)
    for name, size in _apart(elf, {n for n, each in sections.items() if each.in_file}):
        found[OUTLINED if name.startswith("OUTLINED_FUNCTION") else _ENDINGS.sub("", name)] += size
    found[UNWINDING] = sum(s.size for s in sections.values() if s.name.startswith(UNWIND_TABLES))
    found[REST] = flash_of(elf) - found.total()
    return +found


def _apart(elf: Elf, sections: set[int]) -> Iterator[tuple[str, int]]:
    """Routines in assembly run on into each other, and have several names."""
    symbols = (s for s in elf.symbols if s.kind in (FUNCTION, OBJECT) and s.section in sections)
    end = 0
    for each in sorted(symbols, key=lambda each: (each.value, -each.size, each.name)):
        start = each.value & ~int(elf.machine == ARM and each.kind == FUNCTION)
        yield each.name, max(start + each.size - max(start, end), 0)
        end = max(end, start + each.size)


def starts_at_its_entry(elf: Elf) -> bool:
    """Whether its first byte is its first instruction, as a processor may need at reset."""
    return bool(elf.entry == min(each.address for each in elf.allocated.values() if each.size))


def uses_semihosting(elf: Elf) -> bool:
    code = (elf.contents(each) for each in elf.allocated.values() if each.flags & EXECUTABLE)
    return elf.machine in _CALLS_THE_HOST and any(_CALLS_THE_HOST[elf.machine] in c for c in code)


def chip_of(elf: Elf) -> str | None:
    """The name of the microcontroller that can run it."""
    from elftools.elf.elffile import ELFFile
    from elftools.elf.sections import AttributesSection

    has_a_system = any(
        each.name in (".interp", ".dynamic", ".note.ABI-tag") for each in elf.sections
    )
    if elf.machine not in (ARM, RISCV) or elf.is_wide or has_a_system:
        return None
    tags = {
        attribute.tag: attribute.value
        for section in ELFFile(BytesIO(elf.data)).iter_sections()
        if isinstance(section, AttributesSection)
        for vendor in section.iter_subsections()
        for group in vendor.iter_subsubsections()
        for attribute in group.iter_attributes()
    }
    if elf.machine == RISCV:
        return "rv32imac" if "_a" in tags.get("TAG_ARCH", "_a") else "rv32imc"
    core = _CORTEX_M.get(tags.get("TAG_CPU_ARCH", 0))
    if not core or tags.get("TAG_CPU_ARCH_PROFILE") != ord("M"):
        return None
    return f"cortex-{'m7' if core == 'm4' and tags.get('TAG_FP_ARCH') in _FPV5 else core}"
