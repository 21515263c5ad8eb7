"""Tune an order for each hot file, one after another, and judge them together."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice
from math import ceil

from ...evaluator.hotspots import file_shares, hottest
from ...evaluator.program import shown_path
from ...evaluator.suite import Suite
from ...graphs import Candidate
from ...operators import SearchSpace
from ...search import Strategy
from ..driving.finish import best_so_far, concluded, contributions, improvement
from ..driving.history import History, best_trial
from ..driving.loop import Search
from ..driving.progress import Watcher
from ..inputs.settings import Budget, Settings
from ..results import Contribution, Result, Stop, Tally, Unconfirmed, source_of
from ..storage import Entry, Storage
from ..storage.records import TURNS
from .turns import Turn, Turns

log = logging.getLogger(__name__)

Maker = Callable[[SearchSpace, Budget, int, bool], Strategy]
"""The strategy for a turn, given its space, budget and number, and whether the file had one."""


class FileByFile:
    """Every trial measures the whole program, with the winners of earlier turns in it.

    The files share the budget as they share the time. A larger budget later gives another round.
    """

    def __init__(
        self,
        suite: Suite,
        space: SearchSpace,
        settings: Settings,
        storage: Storage,
        entry: Entry,
        watcher: Watcher,
    ) -> None:
        self._suite, self._space, self._settings = suite, space, settings
        self._storage, self._entry, self._watcher = storage, entry, watcher
        self._program = suite.evaluators[suite.name].program
        self._stage = partial(watcher.stage, suite.name)
        self._history = self._stored_history()
        self._search: Search | None = None
        stored = entry.attributes.get(TURNS)
        self._turns = Turns.from_json(stored) if stored else Turns(suite.best(), {})

    @property
    def trials(self) -> int:
        return self._search.stored if self._search else self._history.trials

    def run(self, make: Maker) -> Tally:
        if not self._turns.shares:
            self._profile()
        while turn := self._next_turn():
            self._take(turn, make)
        last = self._turns.taken[-1].stopped if self._turns.taken else None
        return self._history.tally(self._settings.budget, last or Stop.EXHAUSTED)

    def finish(self, tally: Tally) -> Result:
        mix = self._turns.mix(self._program)
        result = concluded(self._suite, mix if mix.orders else None, tally, self._stage)
        return replace(result, shares=self._turns.shares)

    def explain(self, result: Result) -> list[Contribution]:
        """The phases of the first file that has an order."""
        self._suite.settle(mix := self._turns.mix(self._program))
        return contributions(
            self._suite.on_file(next(iter(mix.orders)), mix), result.build.candidate
        )

    def best_so_far(self) -> Unconfirmed:
        number, best = best_trial(self._storage.each_trial(self._entry), self._suite.objectives[0])
        if not (best and best.file):
            return best_so_far(self._suite, self._space, [])
        source, others = source_of(self._program, best.file), self._turns.mix(self._program, number)
        return best_so_far(self._suite.on_file(source, others), self._space, [best])

    def _profile(self) -> None:
        self._stage("profiling")
        found = file_shares(self._suite.evaluators[self._suite.name]).items()
        shares = {shown_path(path, self._program.folder): share for path, share in found}
        self._keep(replace(self._turns, shares=shares))
        log.info("Tuning %s", ", ".join(f"{file} ({shares[file]:.0%})" for file in hottest(shares)))

    def _next_turn(self) -> Turn | None:
        turns, total = self._turns, self._settings.budget
        if turns.taken and not (last := turns.taken[-1]).stopped:
            begun = self._history.trials > last.first
            return last if begun or _part_of_the_rest(total, self._history, 1) else None
        hot = hottest(turns.shares)
        waiting = hot[len(turns.taken) % len(hot) :]
        if waiting == hot and turns.taken and turns.taken[-1].total == total:
            return None
        part = turns.shares[waiting[0]] / sum(turns.shares[file] for file in waiting)
        if not (budget := _part_of_the_rest(total, self._history, part)):
            return None
        turn = Turn(waiting[0], self._history.trials, budget, total)
        self._keep(replace(turns, taken=[*turns.taken, turn]))
        return turn

    def _take(self, turn: Turn, make: Maker) -> None:
        mix, source = self._turns.mix(self._program), source_of(self._program, turn.file)
        self._suite.settle(mix)
        view, space = self._suite.on_file(source, mix), self._seeded(mix.orders.get(source))
        earlier, before = self._stored_history(turn.first), self._turns.taken[:-1]
        settings = self._settings.model_copy(update=dict(self._allowed(turn, earlier)))
        watcher = _OneTurn(self._watcher, turn, earlier, self._gain(earlier))
        self._search = search = Search(
            view, space, settings, self._storage, self._entry, watcher, turn.first, turn.file
        )
        self._stage(f"tuning {turn.file}")
        again = any(each.file == turn.file for each in before)
        tally = search.run(make(space, turn.budget, len(before), again))
        share = self._turns.shares[turn.file]
        winner = improvement(view, space, search.history.leaders, tally, self._stage, mix, share)
        self._keep(self._turns.with_last(replace(turn, stopped=tally.stopped, winner=winner)))
        self._history, self._search = self._stored_history(), None

    def _allowed(self, turn: Turn, earlier: History) -> Budget:
        """The study's budget may have been cut since the turn began."""
        if (total := self._settings.budget) == turn.total:
            return turn.budget
        rest = _part_of_the_rest(total, earlier, 1) or Budget(trials=1)
        pairs = ((key, filter(None, (own, getattr(rest, key)))) for key, own in turn.budget)
        return turn.budget.model_copy(update={key: min(both, default=None) for key, both in pairs})

    def _stored_history(self, trials: int | None = None) -> History:
        stored = self._storage.each_trial(self._entry)
        return History(self._suite.objectives, islice(stored, trials))

    def _gain(self, history: History) -> float:
        [(objective, level)] = self._entry.baselines.items()
        values = (each.outcome.metrics[objective] for each in history.leaders)
        return level / min(values, default=level)

    def _seeded(self, order: Candidate | None) -> SearchSpace:
        """A file's next turn starts from its winner."""
        space = self._space
        if order and not space.genes and space.admits(order.order):
            return replace(space, seeds=[order, *space.seeds])
        return space

    def _keep(self, turns: Turns) -> None:
        self._storage.set(self._entry, TURNS, turns.to_json())
        self._turns = turns


class _OneTurn(Watcher):
    """Shows a turn's progress as part of the whole."""

    def __init__(self, watcher: Watcher, turn: Turn, earlier: History, best: float) -> None:
        self._watcher, self._first, self._best = watcher, turn.first, best
        spent, total, own = _spent(earlier), dict(turn.total), dict(turn.budget)
        spans: list[tuple[float, float]] = [
            (spent[key] / total[key], own[key] / total[key]) for key in spent if total[key]
        ]
        self._start, self._width = max(spans, default=(0.0, 1.0))

    def trial(self, program: str, trials: int, share: float, best: float) -> None:
        whole = min(1.0, self._start + share * self._width)
        self._watcher.trial(program, self._first + trials, whole, max(best, self._best))


def _spent(history: History) -> dict[str, float]:
    return {"trials": history.trials, "binaries": history.binaries, "time": history.seconds}


def _part_of_the_rest(total: Budget, history: History, part: float) -> Budget | None:
    left = {
        key: most - used for key, used in _spent(history).items() if (most := getattr(total, key))
    }
    if any(rest <= 0 for rest in left.values()):
        return None
    own = {
        k: max(v * part, 0.001) if k == "time" else ceil(round(v * part, 6))
        for k, v in left.items()
    }
    return total.model_copy(update=own)
