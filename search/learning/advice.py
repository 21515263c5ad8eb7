"""What a model's winners say: a graph, pairs to avoid, dependencies, and a portfolio."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise
from math import log

import numpy as np

from ...graphs import PhaseGraph
from .model import Anatomy, Lesson, Model, Pair, Winner

Weights = Mapping[str, float]
"""How much each program counts."""

# A measured effect of this size counts as much as being in a winner, and at most so many times.
_NOTABLE, _MOST_CREDIT = log(1.05), 8
_SWAPS_TO_AVOID, _PROGRAMS_TO_NEED, _SHARE_TO_NEED = 2, 3, 0.9
# That an order suits its own family says little about any other.
_OWN_FAMILY = 0.25


def equal_weights(model: Model) -> Weights:
    return {lesson.program: 1.0 for lesson in model.lessons}


def learned_graph(model: Model, weights: Weights) -> PhaseGraph:
    """Counted from the shrunk winners, with more for a phase's worth and a pair's synergy."""
    counts = defaultdict[Pair, float](float)
    uses, starts = defaultdict[str, float](float), defaultdict[str, float](float)
    for lesson in model.lessons:
        shrunk = [winner for winner in lesson.winners if winner.shrunk and winner.phases]
        for winner in shrunk:
            names, weight = winner.candidate.order.names, weights[lesson.program] / len(shrunk)
            starts[names[0]] += weight
            own = winner.anatomy
            for place, name in enumerate(names):
                uses[name] += weight * _credit(own.worth[place] if own else 0)
            for place, pair in enumerate(pairwise(names)):
                counts[pair] += weight * _credit(own.synergy[place] if own else 0)
    return PhaseGraph(counts, uses, starts)


def pairs_to_avoid(model: Model) -> list[Pair]:
    """Those that went with failures, or were notably worse than their reverse for two programs.

    A pair that a shrunk winner has is never one.
    """
    harmed: dict[Pair, set[str]] = defaultdict(set)
    for lesson, names, anatomy in _dissected(model):
        for (first, second), cost in zip(pairwise(names), anatomy.swapped, strict=True):
            if cost > _NOTABLE:
                harmed[second, first].add(lesson.program)
    found = {pair for pair, programs in harmed.items() if len(programs) >= _SWAPS_TO_AVOID}
    found.update(*(lesson.failing for lesson in model.lessons))
    return sorted(found - learned_graph(model, equal_weights(model)).counts.keys())


def dependencies(model: Model) -> list[Pair]:
    """In nearly every winner that has the second phase, that changes nothing without the first."""
    having, idle = Counter[str](), defaultdict[Pair, list[str]](list)
    for lesson, names, anatomy in _dissected(model):
        having.update(set(names))
        for pair in anatomy.enables:
            idle[pair].append(lesson.program)
    return sorted(
        pair
        for pair, programs in idle.items()
        if len(set(programs)) >= _PROGRAMS_TO_NEED
        and len(programs) >= _SHARE_TO_NEED * having[pair[1]]
    )


def portfolio(model: Model, weights: Weights) -> Iterator[tuple[Lesson, Winner]]:
    """All winners. Each adds the most to what those before it gain on the model's programs.

    When none adds anything, the rest start anew.
    """
    pool = [(lesson, winner) for lesson in model.lessons for winner in lesson.winners]
    gains = np.array(
        [
            [
                max(log(winner.speedups.get(each.program, 1)), 0)
                * weights[each.program]
                * (_OWN_FAMILY if each.family == home.family else 1)
                for each in model.lessons
            ]
            for home, winner in pool
        ]
    )
    left, covered = list(range(len(pool))), np.zeros(len(model.lessons))
    while left:
        added = np.maximum(gains[left] - covered, 0).sum(axis=1)
        if covered.any() and not added.any():
            covered[:] = 0
            continue
        best = left.pop(int(added.argmax()))
        covered = np.maximum(covered, gains[best])
        yield pool[best]


def _credit(effect: float) -> float:
    return 1 + min(max(effect / _NOTABLE, 0), _MOST_CREDIT)


def _dissected(model: Model) -> Iterator[tuple[Lesson, tuple[str, ...], Anatomy]]:
    for lesson in model.lessons:
        for winner in lesson.winners:
            if winner.anatomy:
                yield lesson, winner.candidate.order.names, winner.anatomy
