"""Where a walk starts: the five policies of Rocha's table 3.1."""

from collections.abc import Sequence
from enum import StrEnum
from random import Random

from .graph import PhaseGraph


class Root(StrEnum):
    S1A = "s1a"  # the most frequent phase that starts no seed order
    S1B = "s1b"  # any phase
    S1C = "s1c"  # any phase that starts one
    S1D = "s1d"  # a phase that starts one, by its frequency
    S1E = "s1e"  # the most frequent phase

    def choose(self, graph: PhaseGraph, rng: Random, among: Sequence[str] | None = None) -> str:
        """Of equals, the first in the graph. If no phase is of the kind asked for, all count."""
        names = among or graph.phases
        if self is Root.S1A:
            names = [name for name in names if name not in graph.starts] or names
        elif self in (Root.S1C, Root.S1D):
            names = [name for name in names if name in graph.starts] or names
        frequencies = [graph.occurrences[name] for name in names]
        if self in (Root.S1A, Root.S1E):
            return names[frequencies.index(max(frequencies))]
        weighted = self is Root.S1D and any(frequencies)
        return rng.choices(names, frequencies if weighted else None)[0]
