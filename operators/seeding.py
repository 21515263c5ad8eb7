"""Starting candidates from the phase graph."""

from random import Random

from ..graphs import Candidate, PhaseOrder
from .space import SearchSpace


def random_walk(space: SearchSpace, rng: Random) -> Candidate:
    """A walk from a starting phase, with the settings of a seed and at most its length."""
    seed = rng.choice(space.seeds)
    starts = space.graph.starts or dict.fromkeys(space.graph.phases, 1)
    [root] = rng.choices(list(starts), list(starts.values()))
    names = space.graph.walk(root, min(len(seed.order) or 1, space.max_length), rng)
    return seed.with_order(PhaseOrder(space.phases(names, rng)))
