"""Graphs that need no file: `extended`, `pure`, `O2`, `random-1000`, and sums, as in `O2+Oz`."""

import re
from functools import lru_cache
from random import Random

from ...evaluator.llvm.catalogue import Catalogue
from ...graphs import Level, PhaseGraph

NAMED = ("extended", "pure")
RANDOM_LENGTHS = 5, 296  # as in the thesis

_PART = re.compile(r"extended|pure|O[123sz]|random-([1-9]\d{0,5})")


def is_built_in(name: str) -> bool:
    return all(map(_PART.fullmatch, name.split("+")))


def built_in_graph(name: str, catalogue: Catalogue, risky: bool = False) -> PhaseGraph:
    """The parts of a sum weigh the same, however many orders each has."""
    parts = [_part(word, catalogue, risky) for word in name.split("+")]
    return PhaseGraph.merged(parts, [1] * len(parts), normalise=True) if parts[1:] else parts[0]


@lru_cache(maxsize=8)  # the thesis's 100,000 orders take seconds, and a sweep asks often
def random_graph(
    catalogue: Catalogue, count: int, lengths: tuple[int, int] = RANDOM_LENGTHS, seed: int = 0
) -> PhaseGraph:
    """Counted from orders that are drawn uniformly from the phases of the levels."""
    pool, rng = sorted(catalogue.standard), Random(seed)
    return PhaseGraph.from_names(rng.choices(pool, k=rng.randint(*lengths)) for _ in range(count))


def _part(word: str, catalogue: Catalogue, risky: bool) -> PhaseGraph:
    if word in NAMED:
        return catalogue.pure_graph() if word == "pure" else catalogue.extended_graph(risky)
    if word.startswith("random-"):
        return random_graph(catalogue, int(word.removeprefix("random-")))
    return PhaseGraph.from_orders([catalogue.levels[Level(word)].order])
