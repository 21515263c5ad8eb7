"""Judge a result against the project's own build."""

import logging
from dataclasses import replace

from ...evaluator.measure.levels import ranked_levels
from ...evaluator.outcome import Failure
from ...evaluator.project.standards import OWN, Standard, has_pgo
from ..records.results import OwnGain, Result
from .builds import describe_level, holding
from .slot import Slot

log = logging.getLogger(__name__)


def beside_own(slot: Slot, result: Result) -> Result:
    """Nothing is delivered that fresh runs have not shown to beat the project's own build."""
    suite, delivered = slot.suite, result.build.assignment
    if not (own := suite.levels.get(OWN)):
        return result
    if result.baseline is OWN:
        return replace(result, own=OwnGain(own.metrics, result.speedup, result.interval))
    slot.stage("confirming against your own build")
    kept = replace(
        result,
        baseline=OWN,
        build=describe_level(suite, OWN),
        confirmation=None,
        own=OwnGain(own.metrics, 1.0, (1.0, 1.0)),
    )
    try:
        point = holding(suite, delivered, against=OWN)
    except Failure as failure:
        if has_pgo(delivered.standard) and (plain := _best_without_a_profile(slot)) is not OWN:
            log.warning("Leaving out the profile, since with it %s", failure.explained)
            kept = replace(kept, baseline=plain, build=describe_level(suite, plain))
            return beside_own(slot, kept)
        return replace(kept, refusal=failure.explained)
    found = point.confirmations[result.objective]
    if own.ok and not found.improved:  # if it breaks a constraint, it is no choice
        return replace(kept, confirmation=found)
    build = replace(result.build, held_out=point.build.held_out)
    return replace(result, build=build, own=OwnGain(own.metrics, found.speedup, found.interval))


def _best_without_a_profile(slot: Slot) -> Standard:
    """A profile makes the code that it never saw run small, and so slow."""
    ranked = ranked_levels(slot.suite.levels, slot.suite.objectives[0])
    return next((each for each in ranked if not has_pgo(each)), OWN)
