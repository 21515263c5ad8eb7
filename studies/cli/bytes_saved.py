"""What `tune` prints of a smaller binary: where its bytes went, and what made them go."""

from ...evaluator.llvm.cutting import UNFORCED
from ...evaluator.project.standards import Standard
from ...graphs import Candidate
from ..records.results import Breakdown
from ..tables import printable
from .output import counted, print_table, wrapped_order

_MOST_SAVINGS, _MOST_COSTS, _LONGEST_NAME = 10, 4, 50


def show_breakdown(breakdown: Breakdown, before: Standard) -> None:
    symbols = breakdown.symbols
    saved = [name for name, (old, new) in symbols.items() if new < old][:_MOST_SAVINGS]
    cost = [name for name, (old, new) in symbols.items() if new > old][-_MOST_COSTS:]
    others = [sizes for name, sizes in symbols.items() if name not in (*saved, *cost)]
    groups = {name: [symbols[name]] for name in (*saved, *cost)}
    groups |= {f"({len(others)} more)": others} if others else {}
    rows = []
    for name, sizes in (groups | {"(in all)": list(symbols.values())}).items():
        old, new = map(sum, zip(*sizes, strict=True))
        rows.append((_shortened(name), f"{old:,}", f"{new:,}", f"{new - old:+,}"))
    print("\nWhere the bytes went. A function with none is inlined, or is not needed:\n")
    headings = "function or constant", before.flag, "now", "change"
    print_table(headings, rows, numeric=headings[1:])
    was, has = (f"{each.bytes:,} B ({_shortened(each.function)})" for each in breakdown.frames)
    print(f"\nThe largest stack frame was {was}, and is {has}.")


def show_touch_ups(candidate: Candidate) -> None:
    """And the options, if it has any of those."""
    calls = sum(hint.startswith("inline:") for hint in candidate.hints)
    if UNFORCED in candidate.hints:
        print("The inliner decides on the program's always_inline functions too.")
    if not (calls or candidate.touch_ups):
        return
    print("Options:")
    print(wrapped_order(candidate.option_flags))
    functions = {name for each in candidate.touch_ups for name in each.functions}
    touch_ups = (
        f"{counted(len(candidate.touch_ups), 'touch-up')} of {counted(len(functions), 'function')}"
    )
    parts = [counted(calls, "inlining decision")] * bool(calls) + [touch_ups] * bool(functions)
    print(f"A recipe also lists its {' and '.join(parts)}.")


def _shortened(name: str) -> str:
    return printable(name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 3]}...")
