"""The strategies of Rocha's thesis. They take no notice of feedback."""

from collections.abc import Iterator
from random import Random

from ..graphs import Root
from ..operators import graph_walk, random_order
from .proposer import Draw, Proposer
from .protocol import Task


class Standard(Proposer):
    """The standard levels' own orders, and nothing else."""

    def __init__(self, task: Task) -> None:
        if not task.space.seeds:
            raise ValueError("it tries only the starting levels, and 'start' leaves none")
        super().__init__(task)

    def draws(self, rng: Random) -> Iterator[Draw]:
        yield from self.space.seeds


class Listed(Proposer):
    """The orders of a file, one after the other."""

    def __init__(self, task: Task) -> None:
        if not task.space.listed:
            raise ValueError("it tries the orders of a file, and 'orders' names none")
        super().__init__(task)

    def draws(self, rng: Random) -> Iterator[Draw]:
        yield from (each for each in self.space.listed.items() if self.is_new(each[0]))


class Uniform(Proposer):
    """Orders of uniformly random length and phases."""

    def draws(self, rng: Random) -> Iterator[Draw]:
        while True:
            yield random_order(self.space, rng)


class Walk(Proposer):
    """Weighted walks through the phase graph."""

    def __init__(self, task: Task, *, root: Root = Root.S1A) -> None:
        super().__init__(task)
        self._root = root

    def draws(self, rng: Random) -> Iterator[Draw]:
        while True:
            yield graph_walk(self.space, self._root, rng)
