"""What the built-in strategies share: ids, no candidate twice, and a cheap, exact resume."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from random import Random
from typing import Any

from ..graphs import Candidate
from .protocol import Feedback, Proposal, Task

# This many known candidates in a row mean that there are no others within reach.
_MOST_MISSES = 5000

Draw = Candidate | tuple[Candidate, Mapping[str, Any]]


class Proposer(ABC):
    """It remembers only what it proposed and was told, and each batch has its own generator.

    `asked` and `told` count the proposals of earlier batches.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.space = task.space
        self.asked = self.told = self.misses = 0
        self._tried: set[Candidate] = set()

    def ask(self, count: int) -> list[Proposal]:
        proposals, self.misses = list[Proposal](), 0
        rng = Random(f"{self.task.seed}/{self.asked}/{self.told}")
        starts = self.space.seeds[self.asked :] if self.task.try_starts else ()
        for draw in chain(starts, self.draws(rng)):
            candidate, note = (draw, {}) if isinstance(draw, Candidate) else draw
            if self.is_new(candidate):
                self._tried.add(candidate)
                proposals.append(Proposal(self.asked + len(proposals), candidate, note))
                self.misses = 0
            else:
                self.misses += 1
            if len(proposals) >= count or self.misses >= _MOST_MISSES:
                break
        self.asked += len(proposals)
        return proposals

    def recall(self, proposals: Sequence[Proposal]) -> bool:
        self._tried.update(proposal.candidate for proposal in proposals)
        self.asked += len(proposals)
        return True

    def tell(self, feedback: Sequence[Feedback]) -> None:
        self.learn(feedback)
        self._tried.update(item.proposal.candidate for item in feedback)
        self.told += len(feedback)

    def is_new(self, candidate: Candidate) -> bool:
        return candidate not in self._tried

    @abstractmethod
    def draws(self, rng: Random) -> Iterator[Draw]:
        """Candidates for one batch, each with a note if it has one. Known ones are passed over."""

    def learn(self, feedback: Sequence[Feedback]) -> None:  # noqa: B027
        """Take in a batch."""


def require_one_objective(task: Task) -> None:
    if task.objectives > 1:
        raise ValueError("it takes one objective; for several, use nsga2 or tpe")
