"""What the optimiser says of a module: its remarks, and how often each loop runs."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ..host.tools import Command
from .toolchain import Toolchain

ASKING = (
    "-pass-remarks-output=-",
    "-pass-remarks-with-hotness",
    "-pass-remarks-filter=inline|loop-vectorize|loop-unroll|chr|gvn|licm",
)
_FIELD = re.compile(r"^(?:  - )?(Name|Function|Hotness|Callee): +'?([^'\n]*)", re.MULTILINE)
_FREQUENCY = re.compile(r"^ - (\S+): float = ([\d.e+-]+).*?(?:count = (\d+).*)?$", re.MULTILINE)
_LOOP = re.compile(r"Loop at depth (\d+) containing: (.*)")


class Remark(NamedTuple):
    """`hotness` is how often its place ran, or 0 without a profile."""

    name: str
    function: str
    callee: str
    hotness: int


class HotLoop(NamedTuple):
    """An innermost one. `share` is of all the blocks that the module runs."""

    function: str
    header: str
    share: float


def read_remarks(text: str) -> Iterator[Remark]:
    for record in text.split("\n--- ")[: None if text.strip() else 0]:
        said = defaultdict(str, _FIELD.findall(record)[::-1])
        yield Remark(said["Name"], said["Function"], said["Callee"], int(said["Hotness"] or 0))


def printing_loops(toolchain: Toolchain) -> Command:
    """It reads bitcode. Blocks get the names that hints know them by."""
    passes = "-passes=function(instnamer,print<block-freq>,print<loops>)"
    return ["sh", "-c", '"$@" 2>&1', "sh", toolchain.opt, passes, "-disable-output"]


def read_loops(text: str) -> list[HotLoop]:
    """The hottest first. Without a profile, that goes by LLVM's guess."""
    found, total = [], 0.0
    for part in text.split("block-frequency-info: ")[1:]:
        runs = {block: float(count or guess) for block, guess, count in _FREQUENCY.findall(part)}
        total += sum(runs.values())
        loops = [(int(depth), blocks) for depth, blocks in _LOOP.findall(part)]
        for (depth, blocks), (following, _) in zip(loops, [*loops[1:], (0, "")], strict=False):
            names = re.findall(r"%([^<,\s]+)", blocks)  # the header comes first
            if following <= depth:
                weight = sum(runs.get(name, 0) for name in names)
                found.append((part.partition("\n")[0], names[0], weight))
    found.sort(key=lambda each: -each[2])
    return [HotLoop(function, header, weight / (total or 1)) for function, header, weight in found]
