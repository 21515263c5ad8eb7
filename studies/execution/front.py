"""The confirmed Pareto front of a size and another metric."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import TypeVar

from ...evaluator.measure.confirmation import LEAST_GAIN, Confirmation
from ...evaluator.metrics import Metric, axes_of
from ...evaluator.outcome import Failure, Outcome
from ...evaluator.project.regions import Assignment
from ...evaluator.project.standards import Standard
from ...graphs import Candidate
from ..records.results import Point, Trial
from .builds import describe_level, proven
from .finalists import Finalist, contenders, simplest, timed_again
from .slot import Slot

log = logging.getLogger(__name__)

_RERACED, MOST_POINTS = 24, 10
_NEXT_TO_NOTHING = 1 + 1e-12
_Item = TypeVar("_Item")
_Runner = tuple[Candidate | Standard, Outcome]


def confirmed_front(slot: Slot, trials: Sequence[Trial], deadline: float) -> list[Point]:
    """From fast to small. Fresh runs show each point to be faster than any smaller one."""
    suite, pool = slot.suite, contenders(slot.suite, trials)
    size, pace = axes_of(suite.objectives)
    staircase = partial(_staircase, size, pace)
    # A lucky time can hide a better build, so those right behind the front are timed again too.
    first = staircase(pool)
    behind = staircase([each for each in pool if not any(each is kept for kept in first)])
    near = _spread(first, _RERACED)
    finalists = timed_again(slot, near + _spread(behind, _RERACED - len(near)))
    levels = [(level, outcome) for level, outcome in suite.levels.items() if outcome.ok]
    best = [suite.best(objective) for objective in suite.objectives]
    runners: list[_Runner] = [*sorted(levels, key=lambda pair: pair[0] not in best), *finalists]
    chosen = _spread(staircase(runners, 1 if pace.exact else LEAST_GAIN), MOST_POINTS)
    chosen += [pair for pair in levels if pair[0] in best and pair not in chosen]
    points = []
    for number, (build, outcome) in enumerate(chosen, 1):
        slot.stage(f"confirming the front, {number} of {len(chosen)}")
        if isinstance(build, Candidate):
            if not (shrunk := simplest(slot, [Finalist(build, outcome)], deadline)):
                continue
            build = shrunk
        try:
            points.append(_point(slot, build))
        except Failure as failure:
            log.warning("A finalist failed when rebuilt (%s): %s", failure.status, failure)
    return keep_distinct(points)[::-1]


def keep_distinct(points: Sequence[Point]) -> list[Point]:
    """From the smallest up, those whose whole interval is above that of the last one kept."""

    def rank(point: Point) -> tuple[float, bool]:
        return point.bytes, point.build.assignment.level is None

    kept: list[Point] = []
    for point in sorted(points, key=rank):
        own = point.pace
        last = kept[-1].pace if kept else None
        least = _NEXT_TO_NOTHING if own.is_exact and last and last.is_exact else LEAST_GAIN
        if last and own.interval[0] < max(last.interval[1], last.speedup * least):
            continue
        if kept and rank(kept[-1])[0] == rank(point)[0]:
            kept.pop()
        kept.append(point)
    return _with_lead(kept, points)


def _with_lead(kept: list[Point], points: Sequence[Point]) -> list[Point]:
    """A small point with a wide interval must not hide the best gain, or the fastest level."""

    def speedup(point: Point) -> float:
        return point.pace.speedup

    def sure(point: Point) -> bool:
        return point.pace.improved

    leads = [p for p in points if sure(p) or p.pace.interval == (1, 1)]
    lead = max(leads, key=speedup, default=kept[-1])
    as_good = (p for p in kept if speedup(p) * LEAST_GAIN > speedup(lead) and sure(p) >= sure(lead))
    if any(as_good):
        return kept
    return [p for p in kept if p.bytes < lead.bytes and speedup(p) < speedup(lead)] + [lead]


def _point(slot: Slot, build: Candidate | Standard) -> Point:
    suite = slot.suite
    if isinstance(build, Candidate):
        return proven(suite, slot.filled(build))
    if build is not suite.best(axes_of(suite.objectives)[1]):
        return proven(suite, Assignment(build))
    outcome = suite.levels[build]  # what all times are relative to
    exact = {o: Confirmation.exact(suite.baseline(o), outcome.metrics[o]) for o in suite.objectives}
    return Point(describe_level(suite, build), exact)


_Timed = TypeVar("_Timed", bound=_Runner)


def _staircase(
    size: Metric, pace: Metric, runners: Sequence[_Timed], step: float = 1.0
) -> list[_Timed]:
    """From the smallest up, each that is faster than the last by more than `step` times."""
    kept: list[_Timed] = []
    for runner in sorted(runners, key=lambda r: (r[1].metrics[size], r[1].metrics[pace])):
        if not kept or runner[1].metrics[pace] * step < kept[-1][1].metrics[pace]:
            kept.append(runner)
    return kept


def _spread(items: Sequence[_Item], most: int) -> list[_Item]:
    """At even steps, with both ends."""
    if len(items) <= most or most < 2:
        return list(items[:most])
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]
