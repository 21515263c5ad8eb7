"""Numbers that a program prints itself: by a pattern, or in the two forms of Rocha's thesis."""

import json
import re
from math import inf, isfinite

from ..metrics import CYCLES
from ..outcome import Failure, Status
from ..settings.patterns import compile_pattern

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"

# In the order of the form that has fourteen numbers.
THESIS_NAMES = {
    "l1_dcm": "l1d-misses",
    "l1_icm": "l1i-misses",
    "l2_dcm": "l2-misses",
    "tlb_dm": "dtlb-misses",
    "tlb_im": "itlb-misses",
    "hw_int": "interrupts",
    "br_msp": "branch-misses",
    "tot_ins": "instructions",
    "ld_ins": "loads",
    "sr_ins": "stores",
    "br_ins": "branches",
    "cpu_cycles": "cycles",
    "l1_dca": "l1d-accesses",
    "l2_dca": "l2-accesses",
}


def read_printed(text: str) -> dict[str, float] | None:
    """Cycles alone, fourteen integers, or a JSON object. None for anything else."""
    try:
        if text.lstrip().startswith("{"):
            given = {key: value for key, value in json.loads(text).items() if value is not None}
        else:
            numbers = [int(word) for word in text.split()]
            names = ["cpu_cycles"] if len(numbers) == 1 else THESIS_NAMES
            given = dict(zip(names, numbers, strict=True))
        found = {ours: float(given[name]) for name, ours in THESIS_NAMES.items() if name in given}
    except (ValueError, TypeError, OverflowError, RecursionError):
        return None
    sound = all(isfinite(value) and value >= 0 for value in found.values())
    # No run takes 0 cycles, and a build that says so would win every race.
    return found if found and sound and found.get(CYCLES) != 0 else None


def find_number(name: str, pattern: str, *texts: bytes | None) -> float:
    """From the last line that matches: the pattern's group, or else the first number after it."""
    compiled = compile_pattern(pattern)
    lines = (line for text in texts if text for line in text.decode(errors="replace").splitlines())
    matches = [match for line in lines if (match := compiled.search(line))]
    if not matches:
        raise Failure(Status.WRONG_OUTPUT, f"printed no line that matches {pattern!r}, for {name}")
    last = matches[-1]
    text = (last[1] or "") if compiled.groups else last.string[last.end() :]
    if (ambiguous := re.match(r"[^\d]*[\d.]+,\d", text)) or not (found := re.search(NUMBER, text)):
        cause = "a comma in its number" if ambiguous else "no number"
        raise Failure(Status.WRONG_OUTPUT, f"printed {last.string[:60]!r}, with {cause} for {name}")
    if not 0 < (number := float(found[0])) < inf:
        raise Failure(Status.WRONG_OUTPUT, f"printed {found[0]} for {name}, which must be above 0")
    return number
