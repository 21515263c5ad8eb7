"""Judge a result against the project's own build."""

from dataclasses import replace

from ...evaluator.outcome import Failure
from ...evaluator.project.regions import OWN
from ..records.results import OwnGain, Result
from .builds import describe_level, proven
from .slot import Slot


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
        point = proven(suite, delivered, against=OWN)
    except Failure as failure:
        return replace(kept, refusal=failure.explained)
    found = point.confirmations[result.objective]
    if own.ok and not found.improved:  # if it breaks a constraint, it is no choice
        return replace(kept, confirmation=found)
    build = replace(result.build, held_out=point.build.held_out)
    return replace(result, build=build, own=OwnGain(own.metrics, found.speedup, found.interval))
