"""What a search may choose from."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random

from ..graphs import Candidate, Phase, PhaseGraph, PhaseOrder


@dataclass(frozen=True, slots=True)
class SearchSpace:
    """`seeds` are the starting candidates, and the source of every setting beside the order.

    `variants` gives the forms of a graph node that has parameters. `appeal` scales how often a
    phase is added, and is 1 if absent.
    """

    graph: PhaseGraph
    seeds: Sequence[Candidate]
    variants: Mapping[str, Sequence[Phase]] = field(default_factory=dict)
    appeal: Mapping[str, float] = field(default_factory=dict)
    max_length: int = 140

    def without(self, names: Collection[str]) -> "SearchSpace":
        """This space with these phases gone from its graph and its seeds."""
        seeds = [
            seed.with_order(PhaseOrder(phase for phase in seed.order if phase.name not in names))
            for seed in self.seeds
        ]
        return replace(self, graph=self.graph.without(names), seeds=seeds)

    def forms(self, name: str) -> Sequence[Phase]:
        return self.variants.get(name) or [Phase(name)]

    def phases(self, names: Iterable[str], rng: Random) -> list[Phase]:
        """Choose parameters for each name."""
        return [rng.choice(self.forms(name)) for name in names]
