"""What the built-in strategies share: ids, no candidate twice, and a cheap, exact resume."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

from ..graphs import Candidate
from .protocol import Feedback, Proposal, Task

# This many known candidates in a row mean that there are no others within reach.
_MOST_MISSES = 5000

Draw = Candidate | tuple[Candidate, Mapping[str, Any]]


class Proposer(ABC):
    """All that it remembers comes from `tell`, and each batch has a generator of its own."""

    learns_only_from_tell = True

    def __init__(self, task: Task) -> None:
        self.task = task
        self.space = task.space
        self.told = 0
        self.misses = 0
        self._tried: set[Candidate] = set()
        self._asked: dict[Candidate, Proposal] = {}

    def ask(self, count: int) -> list[Proposal]:
        self._asked, self.misses = {}, 0
        for draw in self.draws(Random(f"{self.task.seed}/{self.told}")):
            candidate, note = (draw, {}) if isinstance(draw, Candidate) else draw
            if self.is_new(candidate):
                self._asked[candidate] = Proposal(self.told + len(self._asked), candidate, note)
                self.misses = 0
            else:
                self.misses += 1
            if len(self._asked) >= count or self.misses >= _MOST_MISSES:
                break
        return list(self._asked.values())

    def tell(self, feedback: Sequence[Feedback]) -> None:
        self.learn(feedback)
        self._tried.update(item.proposal.candidate for item in feedback)
        self.told += len(feedback)

    def is_new(self, candidate: Candidate) -> bool:
        return candidate not in self._asked and candidate not in self._tried

    @abstractmethod
    def draws(self, rng: Random) -> Iterator[Draw]:
        """Candidates for one batch, each with a note if it has one. Known ones are passed over."""

    def learn(self, feedback: Sequence[Feedback]) -> None:  # noqa: B027
        """Take in a batch."""


def require_one_objective(task: Task) -> None:
    if task.objectives > 1:
        raise ValueError("it takes one objective; for several, use nsga2 or tpe")
