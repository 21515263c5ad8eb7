"""The paper's two ways through the tree of orders, by predicted immediate speedups."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

Path = tuple[str, ...]
Children = Callable[[Path], Sequence[str]]
Gains = Mapping[Path, Mapping[str, float]]


class Need(NamedTuple):
    """The gains after these orders must be filled in before the next step is taken."""

    paths: Sequence[Path]


Heuristic = Callable[[Children, Gains], Iterator[Path | Need]]


def every_path(children: Children) -> Iterator[Path]:
    """The shortest first."""

    def below(path: Path, depth: int) -> Iterator[Path]:
        for gene in children(path):
            yield from below((*path, gene), depth - 1) if depth > 1 else [(*path, gene)]

    yield ()
    depth = 1
    while next(below((), depth), None):
        yield from below((), depth)
        depth += 1


def depth_first(children: Children, gains: Gains, path: Path = ()) -> Iterator[Path | Need]:
    """An order comes after the children that promise a gain, and before the others."""
    if genes := children(path):
        yield Need([path])
        genes = sorted(genes, key=lambda gene: -gains[path][gene])
    promising = sum(gains[path][gene] > 1 for gene in genes)
    for gene in genes[:promising]:
        yield from depth_first(children, gains, (*path, gene))
    yield path
    for gene in genes[promising:]:
        yield from depth_first(children, gains, (*path, gene))


def by_product(children: Children, gains: Gains) -> Iterator[Path | Need]:
    """All orders, by the product of their immediate speedups. Of equals, the shortest first."""
    paths = list(every_path(children))
    yield Need([path for path in paths if children(path)])
    products: dict[Path, float] = {(): 1.0}
    for path in paths[1:]:
        # A line may predict a negative speedup, and two of those would make a gain.
        products[path] = products[path[:-1]] * max(gains[path[:-1]][path[-1]], 1e-3)
    yield from sorted(paths, key=lambda path: -products[path])


HEURISTICS: Mapping[str, Heuristic] = {"dfs": depth_first, "exhaustive": by_product}
