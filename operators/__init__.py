"""Seed, mutate, cross, repair and shrink phase orders. Randomness comes from the `rng` given."""

from .crossover import cross_at_shared_phase
from .mutation import mutate
from .seeds import graph_walk, random_order
from .space import SearchSpace

__all__ = ["SearchSpace", "cross_at_shared_phase", "graph_walk", "mutate", "random_order"]
