"""Strategies by name. Each is made from a search space and a seed."""

from collections.abc import Callable, Mapping

from ..operators import SearchSpace
from .genetic import Genetic
from .protocol import Strategy

STRATEGIES: Mapping[str, Callable[[SearchSpace, int], Strategy]] = {
    "auto": Genetic,
    "genetic": Genetic,
}
