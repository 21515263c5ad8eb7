"""What is particular to searching functions: their space, each one's winner, and their sum."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf

from ...evaluator.build.cuts import HotFunction
from ...evaluator.llvm.knobs import guarded
from ...evaluator.measure.playoff import playoff
from ...evaluator.project.regions import Assignment, Region
from ...graphs import Candidate
from ...operators import SearchSpace
from ...operators.subspaces import fit
from ..records.results import Trial
from .finalists import varies
from .slot import Slot

log = logging.getLogger(__name__)

_RIVALS = 6
_SECONDS = 15.0  # for a playoff, unless the budget is in time
# A change must gain this much to be taken, and one that gains less is taken back.
_WORTH = 1.003
_MOST_TAKEN_BACK = 8


def space_of(function: HotFunction, space: SearchSpace, start: Candidate) -> SearchSpace:
    """With its hints among the knobs. All orders are made from the start, at its front end."""
    hints = {
        name: [guarded({name: value}) for value in values]
        for name, values in function.hints.items()
    }
    knobs = {name: choices for name, choices in space.knobs.items() if name not in function.idle}
    if space.genes:
        return replace(space, knobs=knobs | hints if space.knobs else {})
    start = fit(start, space)
    seeds = [start, *(each for each in space.seeds if each.frontend is not start.frontend)]
    return replace(
        space,
        seeds=seeds if space.seeds else [],
        bases=[start],
        knobs=knobs | hints if space.knobs else {},
    )


def winner_of(slot: Slot, leaders: Sequence[Trial], seconds: float | None) -> Candidate | None:
    """The order that beats the one that the function has, with all the others in place."""
    held = slot.others.orders[slot.region]
    rivals = [trial.candidate for trial in leaders[:_RIVALS] if trial.candidate != held]
    slot.stage("choosing finalists")
    ratios = _ratios(slot, [slot.others, *map(slot.filled, rivals)], seconds)[1:]
    for ratio, rival in sorted(zip(ratios, rivals, strict=True), key=lambda pair: pair[0]):
        is_better = ratio < 1 if slot.suite.objectives[0].exact else ratio * _WORTH < 1
        # Options do not make code depend on addresses, as some phases do.
        is_known = set(rival.order) <= set(held.order)
        if is_better and (is_known or not varies(slot, rival)):
            return rival
    return None


def combined(slot: Slot, whole: Assignment, start: Candidate, seconds: float | None) -> Assignment:
    """Without the changes that do nothing, or that no longer gain beside the later ones."""
    slot.stage("shrinking")
    ends = time.monotonic() + (seconds if seconds is not None else 4 * _SECONDS)
    [code], useful = slot.suite.codes([whole]), list[Assignment]()
    for region in whole.functions:
        for name in [None, *whole.orders[region].options]:
            less = _taken_back(whole, region, name, start)
            if less != whole and time.monotonic() < ends and slot.suite.codes([less]) == [code]:
                whole = less
    for region in whole.functions:
        useful += _lesser(whole, region, start)
    if (left := ends - time.monotonic()) <= 0 or not (rivals := useful[:_MOST_TAKEN_BACK]):
        return whole
    slot.stage("timing the winners together")
    ratios = _ratios(slot, [whole, *rivals], min(left, _SECONDS))[1:]
    bar = 1 if slot.suite.objectives[0].exact else 1 / _WORTH
    return rivals[ratios.index(min(ratios))] if min(ratios) <= bar else whole


def _lesser(whole: Assignment, region: Region, start: Candidate) -> Iterator[Assignment]:
    """The function as it started."""
    if whole.orders[region] != start and any(
        o != start for o in whole.without(region).orders.values()
    ):
        yield whole.with_order(region, start)


def _taken_back(
    whole: Assignment, region: Region, option: str | None, start: Candidate
) -> Assignment:
    """With that option as the start has it, or else with the start's phases."""
    own = whole.orders[region]
    if not option:
        return whole.with_order(region, own.with_order(start.order))
    options = {k: v for k, v in own.options.items() if k != option}
    options |= {option: start.options[option]} if option in start.options else {}
    return whole.with_order(region, replace(own, options=guarded(options)))


def _ratios(slot: Slot, builds: Sequence[Assignment], seconds: float | None) -> list[float]:
    """Of the objective, over the first's."""
    suite, objective = slot.suite, slot.suite.objectives[0]
    if objective.raced and not suite.evaluators[suite.name].baselines.limits:
        return playoff(
            suite.evaluators[suite.name], builds, _SECONDS if seconds is None else seconds
        )
    values = [o.metrics[objective] if o.ok else inf for o in suite.side_by_side(builds)]
    return [value / values[0] if value < inf else inf for value in values]
