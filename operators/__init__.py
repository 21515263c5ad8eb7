"""Seed, mutate, cross, repair and shrink phase orders. Randomness comes from the `rng` given."""

from .crossover import cross_at_shared_phase
from .mutation import MUTATIONS, mutate
from .rules import Rules
from .seeding import graph_walk, random_order, random_walk
from .shrinking import shrink
from .space import SearchSpace

__all__ = [
    "MUTATIONS",
    "Rules",
    "SearchSpace",
    "cross_at_shared_phase",
    "graph_walk",
    "mutate",
    "random_order",
    "random_walk",
    "shrink",
]
