"""Add the calls that `trace.c` listens to, and the table that tells it what they stand for.

A segment is a run of instructions that ends in a call or at the end of its block. One call reports
the whole segment, just before its last instruction.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from .ir import Block, Function, Instruction, read_functions, split

NONE = -1
_HOOKS = "declare void @phasewright_touch(i64, i64)\ndeclare void @phasewright_step(i32)\n"
_FLAGS = re.compile(r"^(?:(?:atomic|volatile|weak) )*")
_ORDERING = re.compile(r' (?:syncscope\(".*"\) )?(?:unordered|monotonic|acquire|release|seq_cst)$')
_ATTRIBUTES = re.compile(
    r"\b(?:noundef|nonnull|noalias|nocapture|readonly|writeonly|nofree|align \d+"
    r"|(?:dereferenceable\w*|captures|range)\([^)]*\)) "
)
_BITS = {"half": 16, "bfloat": 16, "float": 32, "x86_fp80": 128, "fp128": 128}


@dataclass
class Instrumented:
    """`modules` are IR text. `segments` has the instructions of each, in the order of the code."""

    modules: list[str] = field(default_factory=list)
    segments: list[Sequence[Instruction]] = field(default_factory=list)


def instrument(modules: Sequence[str]) -> Instrumented:
    made, table = Instrumented(), _Table()
    for text in modules:
        added: dict[int, list[str]] = defaultdict(list)
        for function in read_functions(text):
            for segment in table.add(function):
                for each in segment:
                    added[each.line] += _touches(each)
                # Nothing may stand between a tail call that is a must and its return.
                last = next((each for each in segment if _ends_segment(each)), segment[-1])
                added[last.line].append(f"  call void @phasewright_step(i32 {len(made.segments)})")
                made.segments.append(segment)
        lines = enumerate(text.split("\n"))
        made.modules.append("\n".join(n for at, line in lines for n in (*added[at], line)) + _HOOKS)
    made.modules[0] += table.to_ir()
    return made


class _Table:
    """The count of values, and where each segment's record starts. Then the records:

    segment      its block, its first position in the code, the block that it leads to if it
                 decides and is taken or else NONE, its counts of phis and instructions, and those
    phi          its value, its count of ways in, and for each a block and a value or NONE
    instruction  its value or NONE, whether it reads, whether it writes, its count of operands, and
                 their values
    """

    def __init__(self) -> None:
        self._records: list[list[int]] = []
        self._values = self._blocks = self._position = 0

    def add(self, function: Function) -> Iterator[list[Instruction]]:
        names = [parameter.rpartition(" ")[2] for parameter in function.parameters]
        names += (each.result for each in function.instructions if each.result)
        values = {name: self._values + place for place, name in enumerate(names)}
        blocks = {block.label: self._blocks + place for place, block in enumerate(function.blocks)}
        entry = self._blocks
        self._values, self._blocks = self._values + len(names), self._blocks + len(blocks)
        for block in function.blocks:
            phis = [each for each in block.instructions if each.opcode == "phi"]
            for number, segment in enumerate(_segments(block)):
                last, own = segment[-1], [] if number else phis
                taken = blocks[last.targets[0]] if last.decides else NONE
                record = [blocks[block.label], self._position, taken, len(own), len(segment)]
                for phi in own:
                    record += values[phi.result or ""], len(ways := phi.incoming)
                    for value, label in ways:
                        record += blocks.get(label, entry), values.get(value, NONE)
                for each in segment:
                    operands = [values[name] for name in each.names if name in values]
                    record += values.get(each.result or "", NONE), *map(bool, _accesses(each))
                    record += len(operands), *operands
                self._records.append(record)
                self._position += len(segment)
                yield segment

    def to_ir(self) -> str:
        starts = accumulate(map(len, self._records), initial=2 + len(self._records))
        head = [self._values, len(self._records), *list(starts)[:-1]]
        numbers = [f"i32 {n:d}" for record in (head, *self._records) for n in record]
        return f"@phasewright_table = constant [{len(numbers)} x i32] [{', '.join(numbers)}]\n"


def _segments(block: Block) -> Iterator[list[Instruction]]:
    segment: list[Instruction] = []
    for each in (each for each in block.instructions if each.kind):
        if segment and _ends_segment(segment[-1]) and each.opcode != "ret":
            yield segment
            segment = []
        segment.append(each)
    yield segment


def _ends_segment(instruction: Instruction) -> bool:
    return instruction.kind == "call"


def _touches(instruction: Instruction) -> Iterator[str]:
    for number, access in enumerate(_accesses(instruction)):
        if access:
            name, (pointer, size) = f"%phasewright.{instruction.line}.{number}", access
            yield f"  {name} = ptrtoint {pointer} to i64"
            if not size.startswith("i64 "):
                yield f"  {name}.size = zext {size} to i64"
                size = f"i64 {name}.size"
            yield f"  call void @phasewright_touch(i64 {name}, {size})"


def _accesses(instruction: Instruction) -> list[tuple[str, str] | None]:
    """The read and the write, each as a pointer and a count of bytes, with their types."""
    if instruction.kind == "string":
        arguments = instruction.rest[instruction.rest.index("(", instruction.rest.index("@")) + 1 :]
        to, source, size = (_ATTRIBUTES.sub("", each) for each in split(arguments)[:3])
        return [None if "@llvm.memset" in instruction.rest else (source, size), (to, size)]
    if instruction.opcode not in ("load", "store"):
        return [None, None]
    value, pointer = split(_FLAGS.sub("", instruction.rest))[:2]
    access = _ORDERING.sub("", pointer), f"i64 {_bytes(value)}"
    return [access, None] if instruction.opcode == "load" else [None, access]


def _bytes(typed: str) -> int:
    """Of a scalar or a vector. Anything else counts as 8."""
    match = re.match(r"(?:<(\d+) x )?(?:i(\d+)|(\w+))\b(?!\*)", typed)
    if not match:
        return 8
    return -(-int(match[1] or 1) * int(match[2] or _BITS.get(match[3], 64)) // 8)
