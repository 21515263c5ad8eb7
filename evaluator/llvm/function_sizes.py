"""What each function of an object will take in an image, as far as the object shows."""

from bisect import bisect_right
from collections import Counter
from struct import unpack_from

from .elf import ARM, EXECUTABLE, FUNCTION, RISCV, Elf

_RISCV_CALLS = 18, 19  # two instructions, of which the linker nearly always drops one
_TABLE_ENTRY, _UNWIND_INDEX_ENTRY = 4, 8


def function_sizes(data: bytes) -> Counter[str]:
    """With its jump tables, and its entries in the unwind tables."""
    elf, sizes = Elf(data), Counter[str]()
    functions = sorted(
        (each.section, each.value & ~int(elf.machine == ARM), each.name, each.size)
        for each in elf.symbols
        if each.kind == FUNCTION and each.size
    )
    starts = [each[:2] for each in functions]

    def charge(section: int, offset: int, size: int, at_start: bool = True) -> None:
        if place := bisect_right(starts, (section, offset)):
            own, start, name, _ = functions[place - 1]
            sizes[name] += size * (own == section and (at_start or offset > start))

    for _, _, name, size in functions:
        sizes[name] += size
    for each in elf.relocations():
        home, target = elf.sections[each.section], each.symbol
        if home.flags & EXECUTABLE:
            if elf.machine == RISCV and each.kind in _RISCV_CALLS:
                charge(each.section, each.offset, -4)
        elif home.name == ".eh_frame":  # an entry's length is 8 bytes before its function's address
            if elf.machine != RISCV and each.offset >= 8:
                [length] = unpack_from("<I", data, home.offset + each.offset - 8)
                size = (length + 4 + _UNWIND_INDEX_ENTRY) * (length < home.size)
                charge(target.section, target.value + each.addend, size)
        elif home.name.startswith(".rodata") and target.kind != FUNCTION:
            charge(target.section, target.value + each.addend, _TABLE_ENTRY, at_start=False)
    return sizes
