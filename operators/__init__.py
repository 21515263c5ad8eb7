"""Seed, mutate, cross and shrink phase orders. Randomness comes from the `rng` passed in."""

from .crossover import cross_at_shared_phase
from .mutation import MUTATIONS, mutate
from .seeding import random_walk
from .shrinking import shrink
from .space import SearchSpace

__all__ = ["MUTATIONS", "SearchSpace", "cross_at_shared_phase", "mutate", "random_walk", "shrink"]
