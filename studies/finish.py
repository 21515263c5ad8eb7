"""From the trials of a search to a result that can be trusted: choose, shrink, confirm."""

import logging
import time
from collections.abc import Callable, Sequence

from ..evaluator.outcome import Failure, Objective
from ..evaluator.running.confirm import LEAST_GAIN
from ..evaluator.suite import Suite
from ..graphs import Candidate
from ..operators import SearchSpace
from .finalists import Finalist, contenders, describe, proven, simplest, timed_again
from .front import confirmed_front
from .results import Contribution, Point, Result, Tally, Trial, Unconfirmed

log = logging.getLogger(__name__)

_RERACED = 5
_FINALISTS = 2
_LONGEST_EXPLAINED = 60
_LEAST_SHRINKING_SECONDS = 30.0


def finish(
    suite: Suite,
    space: SearchSpace,
    trials: Sequence[Trial],
    tally: Tally,
    stage: Callable[[str], None],
) -> Result:
    objective, front, winner = suite.objectives[0], [], None
    shrinking = max(_LEAST_SHRINKING_SECONDS, tally.seconds / 2)
    stage("choosing finalists")
    if len(suite.objectives) > 1:
        front = confirmed_front(suite, space, trials, time.monotonic() + 2 * shrinking, stage)
        best = front[-1 if objective is Objective.SIZE else 0]
        winner = None if best.build.level else best
    elif finalists := _finalists(suite, space, trials):
        winner = _winner(suite, space, finalists, time.monotonic() + shrinking, stage)
    suite.check_unchanged()
    level, confirmation = suite.best(), winner and winner.confirmations[objective]
    if winner and confirmation and confirmation.improved:
        build = winner.build
    else:
        build = describe(suite, level, suite.levels[level])
    found = suite.name, suite.objectives, level, suite.levels
    return Result(*found, build, confirmation or None, tally, front)


def contributions(suite: Suite, winner: Candidate) -> list[Contribution]:
    """What each phase is worth: measure the winner without it. This is no verdict."""
    order, objective = winner.order, suite.objectives[0]
    if len(order) > _LONGEST_EXPLAINED:
        return []
    shorter = [winner.with_order(order.splice(place, place + 1)) for place in range(len(order))]
    whole, *others = suite.side_by_side([winner, *shorter])
    if not whole.ok:
        return []
    with_it = whole.metrics[objective]
    return [
        Contribution(str(phase), str(o.status), o.metrics[objective] / with_it if o.ok else None)
        for phase, o in zip(order, others, strict=True)
    ]


def best_so_far(suite: Suite, space: SearchSpace, trials: Sequence[Trial]) -> Unconfirmed:
    """The leading trial, or the best level if none leads it. Nothing is run."""
    objective, level = suite.objectives[0], suite.best()
    build = describe(suite, level, suite.levels[level])
    for genome, outcome in _ahead(suite, contenders(suite, trials))[:1]:
        build = describe(suite, space.expand(genome), outcome)
    return Unconfirmed(
        suite.name, level, suite.baseline(objective) / build.metrics[objective], build
    )


def _ahead(suite: Suite, pool: Sequence[Finalist], by: float = 1.0) -> list[Finalist]:
    """Those that seem to beat the baseline, best first."""
    objective = suite.objectives[0]
    bar = suite.baseline(objective) / by
    ahead = (each for each in pool if each.outcome.metrics[objective] < bar)
    return sorted(ahead, key=lambda each: each.outcome.metrics[objective])


def _finalists(suite: Suite, space: SearchSpace, trials: Sequence[Trial]) -> list[Finalist]:
    """The best, and any that ties with it."""
    objective = suite.objectives[0]
    leaders = _ahead(suite, contenders(suite, trials))[:_RERACED]
    exact = objective is Objective.SIZE
    if leaders and not exact:
        leaders = _ahead(suite, timed_again(suite, space, leaders), LEAST_GAIN)
    values = [each.outcome.metrics[objective] for each in leaders]
    tied = sum(value <= values[0] * (1 if exact else LEAST_GAIN) for value in values)
    return leaders[: min(tied, _FINALISTS)]


def _winner(
    suite: Suite,
    space: SearchSpace,
    finalists: Sequence[Finalist],
    deadline: float,
    stage: Callable[[str], None],
) -> Point | None:
    """One verdict only: a second try after a "no" would double the false "yes"."""
    stage("shrinking")
    candidate = simplest(suite, space, finalists, deadline)
    stage("confirming")
    try:
        return proven(suite, candidate, suite.prove(candidate))
    except Failure as failure:
        log.warning("The winner failed when rebuilt (%s): %s", failure.status, failure)
        return None
