"""Measure what a model needs of one program: every winner on it, and the parts of its own."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from math import log

from pydantic import BaseModel

from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.project.regions import Assignment
from ...graphs import Candidate, PhaseOrder
from ...search.learning.model import PROBE, Anatomy, Pair
from .notes import short

_LONGEST_DISSECTED = 60
_AT_ONCE = 32
_FAILED = 2.0  # an order that fails counts as costing this many times the winner


class Findings(BaseModel):
    """In the order of the candidates that were given. None is a failure."""

    features: dict[str, float]
    speedups: list[float | None]
    anatomies: list[Anatomy | None]


def examine(evaluator: Evaluator, pool: Sequence[Candidate], own: Sequence[Candidate]) -> Findings:
    baselines, objective = evaluator.baselines, evaluator.objectives[0]
    level = baselines.outcomes[baselines.best].metrics[objective]
    return Findings(
        features=dict(evaluator.profiler.profile(PROBE).features),
        speedups=[cost and short(level / cost, 4) for cost in _costs(evaluator, pool)],
        anatomies=[_anatomy(evaluator, winner) for winner in own],
    )


def _costs(evaluator: Evaluator, candidates: Sequence[Candidate]) -> Iterator[float | None]:
    for start in range(0, len(candidates), _AT_ONCE):
        for outcome in evaluator.evaluate(
            list(map(Assignment.everywhere, candidates[start : start + _AT_ONCE]))
        ):
            yield outcome.metrics.get(evaluator.objectives[0]) or None


def _anatomy(evaluator: Evaluator, winner: Candidate) -> Anatomy | None:
    order, [whole] = winner.order, _costs(evaluator, [winner])
    if not whole or len(order) > _LONGEST_DISSECTED:
        return None

    def effects(orders: Iterator[PhaseOrder]) -> list[float]:
        costs = _costs(evaluator, list(map(winner.with_order, orders)))
        return [round(log(cost / whole if cost else _FAILED), 3) for cost in costs]

    pairs = range(len(order) - 1)
    worth = effects(order.splice(place, place + 1) for place in range(len(order)))
    both = effects(order.splice(place, place + 2) for place in pairs)
    swapped = effects(order.splice(n, n + 2, [order[n + 1], order[n]]) for n in pairs)
    synergy = [round(a + b - ab, 3) for (a, b), ab in zip(pairwise(worth), both, strict=True)]
    return Anatomy(
        worth=worth, synergy=synergy, swapped=swapped, enables=_enables(evaluator, winner)
    )


def _enables(evaluator: Evaluator, winner: Candidate) -> list[Pair]:
    """By the machine code alone, so no timing has a say."""

    def code(left_out: tuple[str, ...]) -> str:
        order = PhaseOrder(phase for phase in winner.order if phase.name not in left_out)
        return evaluator.builder.compile(Assignment.everywhere(winner.with_order(order))).identity

    names = dict.fromkeys(winner.order.names)
    gaps = [gap for count in range(3) for gap in combinations(names, count)]
    codes = dict(zip(gaps, evaluator.bench.map(code, gaps), strict=True))
    return [
        (first, then)
        for first, then in combinations(names, 2)
        if codes[(first,)] == codes[first, then] and codes[()] != codes[(then,)]
    ]
