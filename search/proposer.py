"""What the built-in strategies share: ids, no candidate twice, and a cheap, exact resume."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from random import Random
from typing import Any

from ..graphs import Candidate
from .learning.model import Model, Part
from .protocol import Feedback, Proposal, Task

# This many known candidates in a row mean that there are no others within reach.
_MOST_MISSES = 5000


@dataclass(frozen=True, slots=True)
class ToProfile:
    candidate: Candidate


Draw = Candidate | tuple[Candidate, Mapping[str, Any]] | ToProfile


class Proposer(ABC):
    """It remembers only what it proposed and was told, and each batch has its own generator.

    `asked` and `told` count the proposals of earlier batches.
    """

    def __init__(self, task: Task) -> None:
        self.task = task
        self.space = task.space
        self.asked = self.told = self.misses = 0
        self.profiled: set[Candidate] = set()
        self._tried: set[int] = set()  # hashes, since an order takes a kilobyte

    def ask(self, count: int) -> list[Proposal]:
        proposals, self.misses = list[Proposal](), 0
        rng = Random(f"{self.task.seed}/{self.asked}/{self.told}")
        starts = self.space.seeds[self.asked :] if self.task.try_starts else ()
        for draw in chain(starts, self.draws(rng)):
            proposal = _proposal(self.asked + len(proposals), draw)
            if self._note(proposal):
                proposals.append(proposal)
                self.misses = 0
            else:
                self.misses += 1
            if len(proposals) >= count or self.misses >= _MOST_MISSES:
                break
        self.asked += len(proposals)
        return proposals

    def recall(self, proposals: Sequence[Proposal]) -> bool:
        for proposal in proposals:
            self._note(proposal)
        self.asked += len(proposals)
        return True

    def tell(self, feedback: Sequence[Feedback]) -> None:
        self.learn(feedback)
        for item in feedback:
            self._note(item.proposal)
        self.told += len(feedback)

    def is_new(self, candidate: Candidate) -> bool:
        return hash(candidate) not in self._tried

    @abstractmethod
    def draws(self, rng: Random) -> Iterator[Draw]:
        """Candidates for one batch, each with a note if it has one. Known ones are passed over."""

    def learn(self, feedback: Sequence[Feedback]) -> None:  # noqa: B027
        """Take in a batch."""

    def _note(self, proposal: Proposal) -> bool:
        """Returns whether it is new."""
        known = len(self.profiled) + len(self._tried)
        if proposal.profile:
            self.profiled.add(proposal.candidate)
        else:
            self._tried.add(hash(proposal.candidate))
        return len(self.profiled) + len(self._tried) > known


def _proposal(number: int, draw: Draw) -> Proposal:
    if isinstance(draw, ToProfile):
        return Proposal(number, draw.candidate, profile=True)
    return Proposal(number, draw) if isinstance(draw, Candidate) else Proposal(number, *draw)


def require_one_objective(task: Task) -> None:
    if task.objectives > 1:
        raise ValueError("it takes one objective; for several, use nsga2 or tpe")


def required_model(task: Task, part: Part) -> Model:
    if not task.model:
        raise ValueError("it needs a model")
    if not task.model.has(part):
        source = "a study that found a gain" if part == "winners" else "phasewright model collect"
        raise ValueError(
            f"its model has no {part}, or none but of the programs that are left out. "
            f"They come from {source}"
        )
    return task.model
