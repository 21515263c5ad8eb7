from phasewright.evaluator.llvm.elf import Elf


def allocated_sections(data):
    """The name and contents of each. One without contents gives its size."""
    elf = Elf(data)
    return [(s.name, elf.contents(s) or b"%d" % s.size) for s in elf.allocated.values()]
