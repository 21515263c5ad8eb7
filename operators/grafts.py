"""Large changes to a candidate: whole runs of phases are put in. Each result is repaired."""

from random import Random

from ..graphs import Candidate, PhaseOrder
from .mutation import shortened
from .space import SearchSpace

_LONGEST_DETOUR = 25
_LEAST_HEAD = 4  # a level's first phases take variables out of memory, which all others need


def detour(space: SearchSpace, rng: Random) -> PhaseOrder:
    """A walk of 2 to 25 phases from any one."""
    names = space.graph.phases
    [root] = rng.choices(names, [space.appeal.get(name, 1.0) for name in names])
    walk = space.graph.walk(root, rng.randint(2, _LONGEST_DETOUR), rng)
    return PhaseOrder(space.phases(walk, rng))


def rewind(candidate: Candidate, level: PhaseOrder, space: SearchSpace, rng: Random) -> Candidate:
    """Keep a head of the order, take a detour, and go on from some place in `level`.

    A phase that opens a way, as versioning a loop does, pays only if a level's phases follow it.
    """
    order = candidate.order
    head = order[: rng.randint(min(_LEAST_HEAD, len(order)), len(order))] + detour(space, rng)
    room = max(space.rules.max_length - len(head), 0)
    start = max(len(level) - room, rng.randint(0, len(level) * 3 // 4))
    return shortened(candidate.with_order(head + level[start:]), space, rng)


def graft(candidate: Candidate, run: PhaseOrder, space: SearchSpace, rng: Random) -> Candidate:
    """Put `run` before the order, after it, or, half of the time, anywhere in it."""
    order = candidate.order
    place = rng.choice((0, len(order))) if rng.random() < 0.5 else rng.randint(0, len(order))
    return shortened(candidate.with_order(order.splice(place, place, run)), space, rng)
