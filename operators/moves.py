"""The moves of annealing. `neighbour` is the operator: it makes some, and repairs the result."""

from collections.abc import Callable, Iterable, Sequence
from random import Random

from ..graphs import Candidate, PhaseGraph
from .space import SearchSpace

Odds = Callable[[str | None, str | None], Sequence[float] | None]
"""The odds of each phase of the graph between two names, or None for equal odds."""


Move = Callable[[Candidate, SearchSpace, Odds, Random], Candidate]


def neighbour(
    candidate: Candidate, space: SearchSpace, moves: Iterable[Move], odds: Odds, rng: Random
) -> Candidate:
    for move in moves:
        candidate = move(candidate, space, odds, rng)
    return space.repair(candidate, rng)


def graph_odds(graph: PhaseGraph, epsilon: float) -> Odds:
    """w(a, p) w(p, b) + epsilon. At an end of the order, the missing factor is 1."""

    def odds(before: str | None, after: str | None) -> list[float]:
        return [
            (graph.weight(before, name) if before else 1)
            * (graph.weight(name, after) if after else 1)
            + epsilon
            for name in graph.phases
        ]

    return odds


def insert(candidate: Candidate, space: SearchSpace, odds: Odds, rng: Random) -> Candidate:
    """Add a phase at a random place. At the maximum length, replace one instead."""
    if len(candidate.order) >= space.rules.max_length:
        return replace(candidate, space, odds, rng)
    place = rng.randint(0, len(candidate.order))
    return _put(candidate, place, place, space, odds, rng)


def replace(candidate: Candidate, space: SearchSpace, odds: Odds, rng: Random) -> Candidate:
    """Put a phase in place of a random one. Keeps the length of an order that is not empty."""
    place = rng.randrange(len(candidate.order) or 1)
    return _put(candidate, place, place + 1, space, odds, rng)


def delete(candidate: Candidate, space: SearchSpace, _: Odds, rng: Random) -> Candidate:
    """Remove a random phase."""
    place = rng.randrange(len(candidate.order) or 1)
    return candidate.with_order(candidate.order.splice(place, place + 1))


def _put(
    candidate: Candidate, start: int, stop: int, space: SearchSpace, odds: Odds, rng: Random
) -> Candidate:
    order = candidate.order
    before = order[start - 1].name if start else None
    after = order[stop].name if stop < len(order) else None
    phases = space.phases(rng.choices(space.graph.phases, odds(before, after)), rng)
    return candidate.with_order(order.splice(start, stop, phases))
