"""The weighted phase graph of Rocha's thesis, and walks through it."""

from __future__ import annotations

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from math import fsum
from random import Random
from typing import TYPE_CHECKING

from .phase import PhaseOrder

if TYPE_CHECKING:
    import networkx as nx

Pair = tuple[str, str]


class PhaseGraph:
    """Which phase follows which, and how often. Do not change it once made.

    `occurrences` and `starts` count each phase in the seed orders, and at their heads. `counts`
    has each adjacent pair. An edge's weight is its share of the counts that leave its source.
    `digraph` holds all four as networkx attributes.
    """

    def __init__(
        self,
        counts: Mapping[Pair, float],
        occurrences: Mapping[str, float] | None = None,
        starts: Mapping[str, float] | None = None,
    ) -> None:
        self.counts = {pair: count for pair, count in counts.items() if count > 0}
        self.starts = {name: count for name, count in (starts or {}).items() if count > 0}
        self.occurrences = dict(occurrences or {})
        for name in (*self.starts, *(name for pair in self.counts for name in pair)):
            self.occurrences.setdefault(name, 0)
        self.phases = list(self.occurrences)
        leaving: dict[str, dict[str, float]] = defaultdict(dict)
        for (source, target), count in sorted(self.counts.items(), key=lambda e: (e[1], e[0])):
            leaving[source][target] = count
        self._successors = {source: _shares(targets) for source, targets in leaving.items()}

    @classmethod
    def from_orders(cls, orders: Iterable[PhaseOrder]) -> PhaseGraph:
        """Count the adjacent pairs of `orders`."""
        return cls.from_names(order.names for order in orders)

    @classmethod
    def from_names(cls, orders: Iterable[Sequence[str]]) -> PhaseGraph:
        counts: Counter[Pair] = Counter()
        occurrences: Counter[str] = Counter()
        starts: Counter[str] = Counter()
        for names in orders:
            counts.update(pairwise(names))
            occurrences.update(names)
            starts.update(names[:1])
        return cls(counts, occurrences, starts)

    @classmethod
    def merged(
        cls, graphs: Sequence[PhaseGraph], weights: Sequence[float], normalise: bool = False
    ) -> PhaseGraph:
        """Add up their counts, each times its weight. `normalise` first gives all one total."""
        if normalise:
            totals = [fsum(graph.counts.values()) or 1 for graph in graphs]
            weights = [weight * min(totals) / t for weight, t in zip(weights, totals, strict=True)]
        counts: dict[Pair, float] = defaultdict(int)
        occurrences: dict[str, float] = defaultdict(int)
        starts: dict[str, float] = defaultdict(int)
        for graph, weight in zip(graphs, weights, strict=True):
            for pair, count in graph.counts.items():
                counts[pair] += weight * count
            for name in graph.phases if weight else ():
                occurrences[name] += weight * graph.occurrences[name]
                starts[name] += weight * graph.starts.get(name, 0)
        return cls(counts, occurrences, starts)

    def extended(self, counts: Mapping[Pair, float]) -> PhaseGraph:
        """This graph with `counts` added to its edges, and any nodes that they need."""
        return self.merged([self, PhaseGraph(counts)], [1, 1])

    def renamed(self, names: Mapping[str, str]) -> PhaseGraph:
        """With the new name of each phase. Phases that come to share one are merged."""
        counts: dict[Pair, float] = defaultdict(int)
        occurrences: dict[str, float] = defaultdict(int)
        starts: dict[str, float] = defaultdict(int)
        for (source, target), count in self.counts.items():
            counts[names[source], names[target]] += count
        for old in self.phases:
            occurrences[names[old]] += self.occurrences[old]
            starts[names[old]] += self.starts.get(old, 0)
        return PhaseGraph(counts, occurrences, starts)

    def without(self, names: Iterable[str]) -> PhaseGraph:
        """Remove phases and bridge the gaps: walks go on as if they had passed through them."""
        leaving = {name: dict[str, float]() for name in self.phases}
        for (source, target), count in self.counts.items():
            leaving[source][target] = count
        starts, gone = dict(self.starts), set(names)
        for name in (name for name in self.phases if name in gone):
            onward = _shares({k: v for k, v in leaving.pop(name).items() if k != name})
            for targets in (starts, *leaving.values()):
                if count := targets.pop(name, 0):
                    for target, share in onward.items():
                        targets[target] = targets.get(target, 0) + count * share
        counts = {(a, b): count for a, targets in leaving.items() for b, count in targets.items()}
        return PhaseGraph(counts, {name: self.occurrences[name] for name in leaving}, starts)

    @cached_property
    def digraph(self) -> nx.DiGraph[str]:
        import networkx as nx  # here, so that --help does not wait for it

        digraph: nx.DiGraph[str] = nx.DiGraph()
        for name, occurrences in self.occurrences.items():
            digraph.add_node(name, occurrences=occurrences, starts=self.starts.get(name, 0))
        for (source, target), count in self.counts.items():
            digraph.add_edge(source, target, count=count, weight=self.weight(source, target))
        return digraph

    def successors(self, source: str) -> Mapping[str, float]:
        """The weights of the edges that leave `source`, ascending."""
        return self._successors.get(source, {})

    def weight(self, source: str, target: str) -> float:
        return self.successors(source).get(target, 0.0)

    def step(self, source: str, draw: float) -> str | None:
        """The successor whose interval of [0, 1) holds `draw`, or None at a dead end."""
        successors = self.successors(source)
        if not successors:
            return None
        index = bisect_right(list(accumulate(successors.values())), draw)
        return list(successors)[min(index, len(successors) - 1)]  # weights may sum to 0.99...

    def walk(self, root: str, length: int, rng: Random) -> Sequence[str]:
        """Up to `length` names, starting with `root`. A dead end stops it early."""
        names = [root][:length]
        while len(names) < length and (name := self.step(names[-1], rng.random())):
            names.append(name)
        return names


def _shares(counts: Mapping[str, float]) -> dict[str, float]:
    total = fsum(counts.values())
    return {name: count / total for name, count in counts.items()}
