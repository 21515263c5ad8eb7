"""Counters that a program prints itself, in the two forms of Rocha's thesis."""

import json
from math import isfinite

from ..outcome import Objective

# In the order of the form that has fourteen numbers.
THESIS_NAMES = {
    "l1_dcm": Objective.L1D_MISSES,
    "l1_icm": Objective.L1I_MISSES,
    "l2_dcm": Objective.L2_MISSES,
    "tlb_dm": Objective.DTLB_MISSES,
    "tlb_im": Objective.ITLB_MISSES,
    "hw_int": Objective.INTERRUPTS,
    "br_msp": Objective.BRANCH_MISSES,
    "tot_ins": Objective.INSTRUCTIONS,
    "ld_ins": Objective.LOADS,
    "sr_ins": Objective.STORES,
    "br_ins": Objective.BRANCHES,
    "cpu_cycles": Objective.CYCLES,
    "l1_dca": Objective.L1D_ACCESSES,
    "l2_dca": Objective.L2_ACCESSES,
}


def read_printed(text: str) -> dict[Objective, float] | None:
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
    return found if found and sound and found.get(Objective.CYCLES) != 0 else None
