"""The phases and knobs that can change a program's meaning, and on which LLVMs.

The output check sees one input, so it cannot be trusted to catch them. docs/audit.md has the
evidence for each, and a test holds its table to this one.
"""

import re
from dataclasses import dataclass

from ...graphs import Candidate
from ..errors import InputError
from ..project.regions import Assignment


@dataclass(frozen=True, slots=True)
class Risk:
    """`name` is a phase's or a knob's. It holds for every LLVM before the one it is `fixed_in`."""

    name: str
    reason: str
    fixed_in: int | None = None


INTERLEAVING = "force-vector-interleave"  # a hint for one loop does the same
_UNGUARDED = "evaluates a condition that another one guarded"
_ON_KERNELS = "gives wrong results on kernels"

RISKS = (
    Risk("mergefunc", "merges functions that differ in which one's address they compare"),
    Risk("flatten-cfg", _UNGUARDED),
    Risk("flattencfg", _UNGUARDED),
    Risk("iroutliner", "shares code between sums that may wrap and sums that may not"),
    Risk("loop-versioning-licm", "drops a dependence between iterations", fixed_in=21),
    Risk(INTERLEAVING, "overlaps iterations that depend on each other", fixed_in=22),
    Risk("loop-unroll-and-jam", "misses a dependence in a loop that has been vectorised"),
    Risk("newgvn", "takes values for equal that are not"),
    Risk("dfa-jump-threading", "can follow the wrong case of a switch"),
    Risk("irce", "tests a range that the program would not have tested"),
    Risk("loop-reroll", "reorders side effects, and leaves a wrong counter after the loop"),
    Risk("separate-const-offset-from-gep", "splits an index in a way that changes the address"),
    Risk("slsr", "reuses a value that may be undefined where the original is not"),
    Risk("constraint-elimination", "removes a comparison that is needed", fixed_in=17),
    Risk("load-store-vectorizer", "takes an index that wraps for an adjacent one", fixed_in=17),
    Risk("attributor", _ON_KERNELS),
    Risk("loop-fusion", _ON_KERNELS),
    Risk("loop-interchange", _ON_KERNELS),
    Risk("loop-flatten", _ON_KERNELS),
    Risk("loop-bound-split", "is known to miscompile"),
    Risk("gvn-sink", "can give other code on each run"),
)


def risks_on(major: int) -> list[Risk]:
    return [risk for risk in RISKS if not risk.fixed_in or major < risk.fixed_in]


def risks_in(candidate: Candidate, major: int) -> list[Risk]:
    """Those that the candidate runs when LLVM `major` builds it."""
    used = {name for each in candidate.stages for name in (*each.order.names, *each.options)}
    if any(re.fullmatch(r"interleave:.*=(?!1$)\d+", hint) for hint in candidate.hints):
        used.add(INTERLEAVING)
    return [risk for risk in risks_on(major) if risk.name in used]


def refuse_risky(winner: Assignment, llvm: str) -> None:
    """Raise if it should not be shipped, when that version of LLVM builds it."""
    major = int(llvm.partition(".")[0])
    if not (risks := {risk for each in winner.orders.values() for risk in risks_in(each, major)}):
        return
    reasons = "; ".join(sorted(f"{risk.name} {risk.reason}" for risk in risks))
    raise InputError(
        f"this winner may be wrong on inputs that it was not checked on: {reasons}. "
        "Tune it again, or take it as it is with --risky."
    )
