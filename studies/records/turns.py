"""How a budget is shared among the regions of a program, which are searched in turn."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import ceil
from typing import Self

from ...evaluator.build.cuts import HotFunction
from ...evaluator.project.regions import Assignment, Region
from ...evaluator.project.standards import Standard
from .codec import StoredBudget, StoredCandidate
from .history import History
from .results import Stop
from .settings import Budget

_HOT_SHARE = 0.9


@dataclass(frozen=True, slots=True)
class Turn:
    """The search of one region, from the trial `first` on. It has `budget` of the study's `total`.

    Once it is over it has `stopped`, and a `winner` if that beat what the region had.
    """

    region: Region
    first: int
    budget: StoredBudget
    total: StoredBudget
    stopped: Stop | None = None
    winner: StoredCandidate | None = None

    def allowed(self, total: Budget, earlier: History) -> Budget:
        """Its budget, less any cut in the study's `total` since it began."""
        if total == self.total:
            return self.budget
        rest = vars(_part_of_the_rest(total, earlier, 1) or Budget(trials=1))
        pairs = ((key, filter(None, (own, rest[key]))) for key, own in vars(self.budget).items())
        return self.budget.changed(**{key: min(both, default=None) for key, both in pairs})

    def span(self, earlier: History) -> tuple[float, float]:
        """Where it starts in the whole budget, and how much of that it has, as shares."""
        total, own = vars(self.total), vars(self.budget)
        spans = (
            (used / total[k], own[k] / total[k]) for k, used in _spent(earlier).items() if total[k]
        )
        return max(spans, default=(0.0, 1.0))


@dataclass(frozen=True, slots=True)
class Turns:
    """`shares` has each file's part of the objective. One without a winner is built at `standard`.

    The hot ones share the budget as they share the objective. A larger budget gives another round.
    A file may start with an order that it `inherited` from an earlier result.

    If there are `functions`, they are the regions, and `shares` is theirs. All are cut out from the
    first turn on, and have the order `start` until they have a winner.
    """

    standard: Standard
    shares: Mapping[str, float] = field(default_factory=dict)
    taken: tuple[Turn, ...] = ()
    inherited: Mapping[str, StoredCandidate] = field(default_factory=dict)
    functions: tuple[HotFunction, ...] = ()
    start: StoredCandidate | None = None

    @property
    def hot(self) -> list[Region]:
        return [each.region for each in self.functions] or list(map(Region, hottest(self.shares)))

    def assignment(self, trial: int | None = None) -> Assignment:
        """Of all turns' winners, or of those that were known to the trial of that number."""
        known = self.taken if trial is None else [t for t in self.taken if t.first <= trial][:-1]
        regions = {str(each.region): each.region for each in self.functions}
        orders = dict.fromkeys(regions.values(), self.start) if self.start else {}
        orders |= {regions.get(name, Region(name)): each for name, each in self.inherited.items()}
        orders |= {turn.region: turn.winner for turn in known if turn.winner}
        return Assignment(self.standard, orders, {f.region: f.callees for f in self.functions})

    def next_turn(self, total: Budget, history: History, seconds: float | None) -> Turn | None:
        """The one under way, or a new one, or None when the budget is spent.

        `seconds` are those left, if the time is not for the search alone.
        """
        if self.taken and not (last := self.taken[-1]).stopped:
            is_begun = history.trials > last.first
            return last if is_begun or _part_of_the_rest(total, history, 1, seconds) else None
        if not (hot := self.hot):
            return None
        waiting = hot[len(self.taken) % len(hot) :]
        if waiting == hot and self.taken and self.taken[-1].total == total:
            return None
        part = self.shares[str(waiting[0])] / sum(self.shares[str(each)] for each in waiting)
        budget = _part_of_the_rest(total, history, part, seconds)
        return Turn(waiting[0], history.trials, budget, total) if budget else None

    def with_turn(self, turn: Turn) -> Self:
        """In place of the one under way, if there is one."""
        return replace(self, taken=(*(each for each in self.taken if each.stopped), turn))


def hottest(shares: Mapping[str, float]) -> list[str]:
    """The fewest that hold most of the objective."""
    chosen: list[str] = []
    for file in sorted(shares, key=lambda file: -shares[file]):
        if sum(shares[each] for each in chosen) < _HOT_SHARE:
            chosen.append(file)
    return chosen


def _spent(history: History) -> dict[str, float]:
    return {"trials": history.trials, "binaries": history.binaries, "time": history.seconds}


def _part_of_the_rest(
    total: Budget, history: History, part: float, seconds: float | None = None
) -> Budget | None:
    left = {
        key: most - used for key, used in _spent(history).items() if (most := getattr(total, key))
    }
    left |= {} if seconds is None else {"time": seconds}
    if any(rest <= 0 for rest in left.values()):
        return None
    own = {
        k: max(v * part, 0.001) if k == "time" else ceil(round(v * part, 6))
        for k, v in left.items()
    }
    return total.changed(**own)
