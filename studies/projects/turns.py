"""What is stored of a search that takes the files of a program in turn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ...evaluator.program import Mix, Program
from ...graphs import Candidate, Level
from ..inputs.settings import Budget
from ..results import Stop, mix_of


@dataclass(frozen=True, slots=True)
class Turn:
    """The search of one file, from the trial `first` on. It has `budget` of the study's `total`.

    Once it is over it has `stopped`, and a `winner` if that beat what the file had.
    """

    file: str
    first: int
    budget: Budget
    total: Budget
    stopped: Stop | None = None
    winner: Candidate | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "first": self.first,
            "budget": self.budget.to_json(),
            "total": self.total.to_json(),
            "stopped": self.stopped and str(self.stopped),
            "winner": self.winner and self.winner.to_json(),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        budgets = Budget.read(data["budget"]), Budget.read(data["total"])
        winner = data["winner"] and Candidate.from_json(data["winner"])
        return cls(
            data["file"], data["first"], *budgets, data["stopped"] and Stop(data["stopped"]), winner
        )


@dataclass(frozen=True, slots=True)
class Turns:
    """`shares` are each file's part of the objective. One without a winner is built at `rest`."""

    rest: Level
    shares: Mapping[str, float]
    taken: Sequence[Turn] = ()

    def with_last(self, turn: Turn) -> Self:
        return replace(self, taken=[*self.taken[:-1], turn])

    def mix(self, program: Program, before: int | None = None) -> Mix:
        """Of all turns' winners, or of those that were known to the trial of that number."""
        known = self.taken if before is None else [t for t in self.taken if t.first <= before][:-1]
        return mix_of(program, {t.file: t.winner for t in known if t.winner}, self.rest)

    def to_json(self) -> dict[str, Any]:
        taken = [turn.to_json() for turn in self.taken]
        return {"rest": str(self.rest), "shares": dict(self.shares), "taken": taken}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(Level(data["rest"]), data["shares"], list(map(Turn.from_json, data["taken"])))
