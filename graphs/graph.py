"""The weighted phase graph of Rocha's thesis, and walks through it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from random import Random
from typing import TYPE_CHECKING

from .phase import PhaseOrder

if TYPE_CHECKING:
    import networkx as nx


class PhaseGraph:
    """Which phase follows which, and how often. Do not change it once made.

    `digraph` has a node for each phase name, with its `occurrences` and `starts` in the seed
    orders. An edge has the `count` of its pair, and a `weight`: its share of its source's counts.
    """

    def __init__(self, digraph: nx.DiGraph[str]) -> None:
        self.digraph = digraph.copy()
        self._successors: dict[str, dict[str, float]] = {}
        for source in self.digraph:
            edges = sorted(self.digraph[source].items(), key=lambda e: (e[1]["count"], e[0]))
            total = sum(edge["count"] for _, edge in edges)
            for _, edge in edges:
                edge["weight"] = edge["count"] / total
            self._successors[source] = {target: edge["weight"] for target, edge in edges}

    @classmethod
    def from_orders(cls, orders: Iterable[PhaseOrder]) -> PhaseGraph:
        """Count the adjacent pairs of `orders`."""
        import networkx as nx  # here, so that --help does not wait for it

        digraph: nx.DiGraph[str] = nx.DiGraph()
        for order in orders:
            for position, name in enumerate(order.names):
                _add_node(digraph, name)
                digraph.nodes[name]["occurrences"] += 1
                digraph.nodes[name]["starts"] += position == 0
            for source, target in pairwise(order.names):
                _add_count(digraph, source, target, 1)
        return cls(digraph)

    def extended(self, counts: Mapping[tuple[str, str], float]) -> PhaseGraph:
        """This graph with `counts` added to its edges, and any nodes that they need."""
        digraph = self.digraph.copy()
        for (source, target), count in counts.items():
            _add_count(digraph, source, target, count)
        return PhaseGraph(digraph)

    def without(self, names: Iterable[str]) -> PhaseGraph:
        digraph = self.digraph.copy()
        digraph.remove_nodes_from(names)
        return PhaseGraph(digraph)

    @property
    def phases(self) -> list[str]:
        return list(self.digraph)

    @property
    def starts(self) -> dict[str, int]:
        """The phases that start a seed order, and how many each starts."""
        return {name: data["starts"] for name, data in self.digraph.nodes.items() if data["starts"]}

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
        names: list[str] = []
        name: str | None = root
        while name is not None and len(names) < length:
            names.append(name)
            name = self.step(name, rng.random())
        return names


def _add_node(digraph: nx.DiGraph[str], name: str) -> None:
    if name not in digraph:
        digraph.add_node(name, occurrences=0, starts=0)


def _add_count(digraph: nx.DiGraph[str], source: str, target: str, count: float) -> None:
    _add_node(digraph, source)
    _add_node(digraph, target)
    before = digraph.get_edge_data(source, target, {"count": 0})["count"]
    digraph.add_edge(source, target, count=before + count)
