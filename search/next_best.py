"""Ashouri's next-best prediction, and the search that collects its training data."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from random import Random

import numpy as np

from ..graphs import Candidate, PhaseOrder
from .learning.heuristics import HEURISTICS, Need, Path, every_path
from .learning.regression import Kind, Predict, fitted
from .proposer import Draw, Proposer, ToProfile, required_model
from .protocol import Feedback, Task

MOST_ORDERS = 100_000


class _InTree(Proposer):
    def __init__(self, task: Task, names: Sequence[str]) -> None:
        super().__init__(task)
        self._names = names
        longest = task.space.rules.max_length
        if sum(len(names) ** length for length in range(longest + 1)) > MOST_ORDERS:
            raise ValueError(
                f"{len(names)} genes or phases make over {MOST_ORDERS:,} orders of up to "
                f"{longest}: use fewer, or a lower max_length"
            )

    def children(self, path: Path) -> list[str]:
        return list(filter(self.space.prefix(path).allows, self._names))

    def candidate(self, path: Path) -> Candidate:
        return self.space.bases[0].with_order(PhaseOrder(self.space.forms(n)[0] for n in path))

    def is_due(self, candidate: Candidate) -> bool:
        return self.is_new(candidate) and self.space.admits(candidate.order)


class Exhaustive(_InTree):
    """Every order of a small space, the shortest first.

    With `features`, each order that can still grow also gets an instrumented run.
    """

    def __init__(self, task: Task, *, features: bool = False) -> None:
        super().__init__(task, task.space.graph.phases)
        self._features = features
        self._paths = every_path(self.children)
        self._path = next(self._paths, None)

    def draws(self, rng: Random) -> Iterator[Draw]:
        while self._path is not None:
            candidate = self.candidate(self._path)
            if self.is_due(candidate):
                yield candidate
            if self._features and self.children(self._path) and candidate not in self.profiled:
                yield ToProfile(candidate)
            self._path = next(self._paths, None)


class _Predicting(_InTree):
    learns_from = "trees"
    heuristic: str

    def __init__(self, task: Task, *, predictor: Kind = "linear") -> None:
        self._model = model = required_model(task, "trees")
        space = task.space
        runs = {name: set(run.names) for name, run in space.genes.items() if name in model.genes}
        if not runs or any(run - set(PhaseOrder(model.genes[n]).names) for n, run in runs.items()):
            raise ValueError("its model is for other genes: leave out 'genes' to use the model's")
        super().__init__(task, [name for name in model.genes if name in space.graph.occurrences])
        self._kind = predictor
        self._gains: dict[Path, dict[str, float]] = {}
        self._steps = HEURISTICS[self.heuristic](self.children, self._gains)
        self._step = next(self._steps, None)

    def draws(self, rng: Random) -> Iterator[Draw]:
        while (step := self._step) is not None:
            if isinstance(step, Need):
                wanted = map(self.candidate, step.paths)
                yield from (ToProfile(each) for each in wanted if each not in self.profiled)
                if not all(path in self._gains for path in step.paths):
                    return
            elif self.is_due(candidate := self.candidate(step)):
                yield candidate
            self._step = next(self._steps, None)

    def learn(self, feedback: Sequence[Feedback]) -> None:
        """Where an instrumented run failed, no gene promises anything."""
        for item in (item for item in feedback if item.proposal.profile):
            row = np.array([[item.features.get(name, 0) for name in self._model.features]])
            genes = self._model.genes
            gains = self._predict(row)[0] if item.features else np.ones(len(genes))
            self._gains[item.proposal.candidate.order.names] = dict(zip(genes, gains, strict=True))

    @cached_property
    def _predict(self) -> Predict:
        return fitted(self._model, self._kind)


class PredictDfs(_Predicting):
    """Appends the gene with the highest predicted speedup, depth first (Ashouri)."""

    heuristic = "dfs"


class PredictExhaustive(_Predicting):
    """Ranks all orders of the genes by their predicted speedups (Ashouri)."""

    heuristic = "exhaustive"
