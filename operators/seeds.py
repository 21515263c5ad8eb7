"""New candidates from nothing but the space."""

from collections.abc import Sequence
from random import Random

from ..graphs import Candidate, PhaseOrder, Root
from .space import SearchSpace

_DRAWS_BEFORE_LISTING, _TRIES_FOR_LENGTH = 5, 50


def random_order(space: SearchSpace, rng: Random) -> Candidate:
    """A length drawn uniformly, and then each phase, among those that the rules allow there."""
    prefix, pool = space.prefix(), space.graph.phases
    for _ in range(rng.randint(space.rules.min_length, space.rules.max_length)):
        draws = (rng.choice(pool) for _ in range(_DRAWS_BEFORE_LISTING))
        if name := next(filter(prefix.allows, draws), None):
            prefix.add(name)
        elif allowed := list(filter(prefix.allows, pool)):
            prefix.add(rng.choice(allowed))
        else:
            break
    return _candidate(rng.choice(space.bases), prefix.names, space, rng)


def graph_walk(space: SearchSpace, root: Root, rng: Random) -> Candidate:
    """A walk to the maximum length or a dead end. One that is too short is drawn again."""
    for _ in range(_TRIES_FOR_LENGTH):
        if len(names := _walk(space, root, space.rules.max_length, rng)) >= space.rules.min_length:
            break
    return _candidate(rng.choice(space.bases), names, space, rng)


def random_walk(space: SearchSpace, rng: Random) -> Candidate:
    """A walk from a starting phase, with the settings of a seed and at most its length."""
    seed = rng.choice(space.seeds or space.bases)
    length = len(seed.order) or rng.randint(1, space.rules.max_length)
    return _candidate(seed, _walk(space, Root.S1D, length, rng), space, rng)


def _walk(space: SearchSpace, root: Root, length: int, rng: Random) -> list[str]:
    """The edges that the rules close are left out, and the others keep their proportions."""
    graph, prefix = space.graph, space.prefix()
    prefix.add(root.choose(graph, rng, list(filter(prefix.allows, graph.phases))))
    while len(prefix.names) < length and (name := graph.step(prefix.names[-1], rng.random())):
        if not prefix.allows(name):
            onward = graph.successors(prefix.names[-1])
            if not (allowed := list(filter(prefix.allows, onward))):
                break
            [name] = rng.choices(allowed, [onward[name] for name in allowed])
        prefix.add(name)
    return prefix.names


def _candidate(base: Candidate, names: Sequence[str], space: SearchSpace, rng: Random) -> Candidate:
    return space.repair(base.with_order(PhaseOrder(space.phases(names, rng))), rng)
