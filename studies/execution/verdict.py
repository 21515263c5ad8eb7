"""From the trials of a search to a result that can be trusted: choose, shrink, confirm."""

import time
from collections.abc import Sequence
from dataclasses import replace
from math import inf

from ...evaluator.measure.confirmation import LEAST_GAIN
from ...evaluator.measure.suite import Suite
from ...evaluator.metrics import axes_of, gain_of
from ...evaluator.outcome import Failure
from ...evaluator.project.regions import Assignment
from ...graphs import Candidate
from ..records.results import Contribution, Point, Result, Tally, Trial, Unconfirmed
from .builds import describe, describe_level, holding
from .finalists import Finalist, contenders, simplest, timed_again
from .front import confirmed_front
from .slot import Slot

_RERACED, _RERACED_IF_DEAR = 12, 5
_FINALISTS = 2
_LONGEST_EXPLAINED = 60
_LEAST_SHRINKING_SECONDS = 30.0


def with_front(slot: Slot, trials: Sequence[Trial], tally: Tally, seconds: float | None) -> Result:
    """For two objectives. Shrinking may have only so many `seconds`."""
    slot.stage("choosing finalists")
    front = confirmed_front(
        slot,
        trials,
        time.monotonic() + min(2 * _shrinking(tally), inf if seconds is None else seconds),
    )
    objectives = slot.suite.objectives
    best = front[-1 if objectives[0] is axes_of(objectives)[0] else 0]
    winner = best if best.build.assignment.orders else None
    return replace(_result(slot.suite, winner, tally), front=front)


def improvement(
    slot: Slot,
    trials: Sequence[Trial],
    tally: Tally,
    share: float = 1.0,
    seconds: float | None = None,
) -> Candidate | None:
    """The simplest order that seems to beat the best level, and the other regions' orders alone.

    The search was this `share` of the program's. The choice may have only so many `seconds`.
    """
    slot.stage("choosing finalists")
    ends, leaders = time.monotonic() + (inf if seconds is None else seconds), _leaders(slot, trials)
    deadline = min(ends, time.monotonic() + _shrinking(tally, share))
    while finalists := _tied(slot.suite, leaders):
        slot.stage("shrinking")
        # The search may have run them only spliced. Those that are timed have been linked since.
        linked = timed_again(slot, finalists) if slot.suite.exact else finalists
        if linked and (winner := simplest(slot, linked, deadline)):
            return winner
        del leaders[: len(finalists)]
    return None


def concluded(slot: Slot, assignment: Assignment, tally: Tally) -> Result:
    """One verdict only: trying another finalist after a "no" would add to the false "yes"."""
    if not assignment.orders:
        return _result(slot.suite, None, tally)
    slot.stage("confirming")
    try:
        winner = holding(slot.suite, assignment)
    except Failure as failure:
        return replace(_result(slot.suite, None, tally), refusal=failure.explained)
    return _result(slot.suite, winner, tally)


def contributions(suite: Suite, winner: Assignment) -> list[Contribution]:
    """What each phase of its first order is worth: measure it without that. This is no verdict."""
    (region, first), objective = next(iter(winner.orders.items())), suite.objectives[0]
    if len(order := first.order) > _LONGEST_EXPLAINED:
        return []
    shorter = (first.with_order(order.splice(place, place + 1)) for place in range(len(order)))
    whole, *others = suite.side_by_side([winner, *(winner.with_order(region, c) for c in shorter)])
    if not whole.ok:
        return []
    with_it = whole.metrics[objective]
    return [
        Contribution(
            str(phase), str(o.status), gain_of(o.metrics[objective], with_it) if o.ok else None
        )
        for phase, o in zip(order, others, strict=True)
    ]


def best_so_far(slot: Slot, trials: Sequence[Trial]) -> Unconfirmed:
    """The leading trial, or the best level if none leads it. Nothing is run."""
    suite, objective = slot.suite, slot.suite.objectives[0]
    build = describe(suite, Assignment(suite.best()), suite.levels[suite.best()])
    for genome, outcome in _ahead(suite, contenders(suite, trials))[:1]:
        build = describe(suite, slot.assigned(genome), outcome)
    estimate = gain_of(suite.baseline(objective), build.metrics[objective])
    return Unconfirmed(suite.name, suite.best(), estimate, build)


def _ahead(suite: Suite, pool: Sequence[Finalist], by: float = 1.0) -> list[Finalist]:
    """Those that seem to beat the baseline, best first."""
    objective = suite.objectives[0]
    bar = suite.baseline(objective) / by
    ahead = (each for each in pool if each.outcome.metrics[objective] < bar)
    return sorted(ahead, key=lambda each: each.outcome.metrics[objective])


def _leaders(slot: Slot, trials: Sequence[Trial]) -> list[Finalist]:
    """Those that are still ahead when measured again, the best first."""
    suite, incumbent = slot.suite, slot.others
    objective, margin = suite.objectives[0], _margin(suite)
    leaders, bar = _ahead(suite, _as_built_now(slot, trials)), inf
    if not suite.exact or incumbent.orders:  # each is built again
        del leaders[_RERACED_IF_DEAR if suite.runs_are_dear else _RERACED :]
    if leaders and incumbent.orders:
        own, *outcomes = suite.side_by_side(
            [incumbent, *(slot.assigned(e.genome) for e in leaders)]
        )
        bar = own.metrics[objective] / margin if own.ok else inf
        pairs = zip(leaders, outcomes, strict=True)
        leaders = [each._replace(outcome=outcome) for each, outcome in pairs if outcome.ok]
    elif leaders and not suite.exact:
        leaders = timed_again(slot, leaders)
    return [e for e in _ahead(suite, leaders, margin) if e.outcome.metrics[objective] < bar]


def _as_built_now(slot: Slot, trials: Sequence[Trial]) -> list[Finalist]:
    """A stored trial may have used a phase or a knob that is left out now."""
    stale = [t for t in trials if t.candidate != slot.space.expand(t.proposal.candidate)]
    outcomes = slot.suite.evaluate([slot.assigned(each.proposal.candidate) for each in stale])
    redone = [replace(t, outcome=o) for t, o in zip(stale, outcomes, strict=True) if o.ok]
    return contenders(slot.suite, [*(each for each in trials if each not in stale), *redone])


def _tied(suite: Suite, leaders: Sequence[Finalist]) -> Sequence[Finalist]:
    """The best, and any that ties with it."""
    values = [each.outcome.metrics[suite.objectives[0]] for each in leaders]
    return leaders[: min(sum(v <= values[0] * _margin(suite) for v in values), _FINALISTS)]


def _margin(suite: Suite) -> float:
    return 1.0 if suite.objectives[0].exact else LEAST_GAIN


def _shrinking(tally: Tally, share: float = 1.0) -> float:
    """A budget in time says that time is short."""
    if tally.budget.time:
        return tally.seconds / 4
    return max(share * _LEAST_SHRINKING_SECONDS, tally.seconds / 2)


def _result(suite: Suite, winner: Point | None, tally: Tally) -> Result:
    suite.check_unchanged()
    level, tried = suite.best(), winner.confirmations[suite.objectives[0]] if winner else None
    build = winner.build if winner and tried and tried.improved else describe_level(suite, level)
    found = suite.name, suite.objectives, level, suite.levels
    return Result(*found, build, tried, tally, board=suite.bench.target.device)
