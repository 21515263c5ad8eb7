"""Search each region of a suite, and judge the winners together."""

import logging
import time
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ...evaluator.build.cuts import prepare_cuts
from ...evaluator.measure.suite import Suite
from ...evaluator.outcome import Failure
from ...evaluator.project.regions import PROGRAM, Assignment
from ...evaluator.project.standards import Enhanced
from ...operators.tweaks import differences
from ...search.protocol import COMPACT
from ..inputs.strategies import Choice
from ..records.codec import encode
from ..records.history import History, best_trial
from ..records.results import Result, Stop, Tally, Trial, Unconfirmed
from ..records.settings import Budget, Settings
from ..records.turns import Turn, Turns
from ..storage import Entry, Storage
from ..storage.entry import TURNS
from .allowance import Allowance
from .breakdowns import with_breakdown
from .compaction import compacting, in_trials, smallest_repeatable
from .functions import combined, space_of, winner_of
from .head_start import earlier_order, starting_from
from .own_build import beside_own
from .plan import Plan
from .scoping import planned_turns
from .search import Search
from .slot import Slot
from .verdict import best_so_far, concluded, contributions, improvement, with_front
from .watcher import Watcher

log = logging.getLogger(__name__)

_TURN_STRIDE = 10_007


class Tuning:
    """The driver calls `search`, and then `conclude`. `place` is the suite's in its study.

    One search serves the whole program. If its hot files or functions each get an order, they take
    turns, and every trial measures the whole program with the winners of the earlier turns in it.
    """

    def __init__(
        self, suite: Suite, plan: Plan, place: int, storage: Storage, entry: Entry, watcher: Watcher
    ) -> None:
        self._suite, self._plan, self._place = suite, plan, place
        self._storage, self._entry = storage, entry
        self._turns = entry.turns or Turns(suite.best())
        self._slot = Slot(suite, plan.space, PROGRAM, Assignment(self._turns.standard), watcher)
        self._old_trials = storage.count_trials(entry)
        self._search: Search | None = None
        timed = any(each.seconds for each in suite.evaluators.values())
        self._allowance = Allowance(suite, self._history().seconds if timed else 0)

    @property
    def trials(self) -> int:
        return self._search.stored if self._search else self._old_trials

    def search(self) -> Tally:
        tally = self._search_all()
        if tally.stopped is Stop.TIME and not tally.trials:
            log.warning("No time was left for a search. Tune again with more --time.")
        return tally

    def _search_all(self) -> Tally:
        plan, total = self._plan, self._plan.settings.budget
        if not any(builder.graph.tunable for builder in self._suite.builders):
            return self._history().tally(total, Stop.EXHAUSTED)
        left = self._allowance.for_searching
        # Getting ready takes about as long as the slowest compile.
        if not self._old_trials and left is not None and left <= self._slowest_compile:
            return self._history().tally(total, Stop.TIME)
        if not (self._entry.turns or self._old_trials):
            self._keep(planned_turns(self._slot, plan.earlier, self._compacts))
        if not self._turns.shares:
            space = starting_from(plan.space, earlier_order(plan.earlier, PROGRAM))
            self._slot = replace(self._slot, space=space, others=Assignment(self._turns.standard))
            budget, choice = Budget.of(plan.settings), plan.strategy
            if self._compacts:
                self._slot = slot = compacting(self._slot, earlier_order(plan.earlier, PROGRAM))
                budget = in_trials(slot, budget, self._suite.bench.cores)
                # Its stages must end where they did, whichever machine resumes it.
                cores = self._entry.header.machine["cores"]
                choice = choice.with_budget(in_trials(slot, choice.record.budget, cores))
            settings = plan.settings.changed(**vars(self._in_time(budget, 0)))
            return replace(self._run(self._slot, settings, choice), budget=total)
        self._settle()
        while turn := self._turns.next_turn(
            total, history := self._history(), self._allowance.for_searching
        ):
            self._take(turn)
        last = self._turns.taken[-1].stopped if self._turns.taken else None
        return history.tally(total, last or (Stop.TIME if self._is_out_of_time else Stop.EXHAUSTED))

    def conclude(self, tally: Tally) -> Result:
        slot, start = self._slot, self._turns.start
        for evaluator in slot.suite.evaluators.values():
            evaluator.run_all()
        if start:
            whole = combined(slot, self._turns.assignment(), start, self._allowance.for_combining)
            result = concluded(slot, whole, tally)
        elif self._turns.shares:
            result = concluded(slot, self._turns.assignment(), tally)
        elif len(self._suite.objectives) > 1:
            result = with_front(slot, self._leaders, tally, self._allowance.for_combining)
        elif slot.space.interior:
            winner = smallest_repeatable(slot, self._leaders)
            result = concluded(slot, slot.filled(winner) if winner else slot.others, tally)
        else:
            if earlier := earlier_order(self._plan.earlier, PROGRAM):
                slot = replace(slot, others=slot.filled(earlier))
            winner = improvement(slot, self._leaders, tally, seconds=self._allowance.for_combining)
            result = concluded(slot, slot.filled(winner) if winner else slot.others, tally)
        result = beside_own(slot, result)
        delivered = result.build.assignment
        explains = self._plan.settings.explain and not slot.space.interior
        result = with_breakdown(slot, result)
        if result.gain and explains and self._allowance.for_combining is None:
            slot.stage("leaving out each phase")
            result = replace(result, contributions=contributions(slot.suite, delivered))
        orders = {str(each): delivered.orders.get(each, start) for each in self._turns.hot}
        changes = {name: differences(start, own) for name, own in orders.items() if start and own}
        return replace(result, shares=self._turns.shares, changes=changes)

    def best_so_far(self) -> Unconfirmed:
        if not self._turns.shares:
            return best_so_far(self._slot, self._leaders)
        number, best = best_trial(self._storage.each_trial(self._entry), self._suite.objectives[0])
        if not best:
            return best_so_far(self._slot, [])
        others = self._turns.assignment(number)
        return best_so_far(replace(self._slot, region=best.region, others=others), [best])

    @property
    def _compacts(self) -> bool:
        return self._plan.strategy.record.name == COMPACT

    @property
    def _leaders(self) -> list[Trial]:
        """Of the latest search."""
        return self._search.history.leaders if self._search else []

    @property
    def _slowest_compile(self) -> float:
        return max(each.slowest_compile for each in self._suite.builders)

    @property
    def _is_out_of_time(self) -> bool:
        return (left := self._allowance.for_searching) is not None and left <= 0

    def _in_time(self, budget: Budget, began: float) -> Budget:
        """Of a search that `began` after so many seconds of others, and may be under way."""
        if (left := self._allowance.for_searching) is None or not budget.time:
            return budget
        used = self._history().seconds - began
        return budget.changed(time=max(min(budget.time, used + left), 0.001))

    def _run(self, slot: Slot, settings: Settings, choice: Choice, first: int = 0) -> Tally:
        stored = self._storage, self._entry
        self._search = Search(slot, settings, *stored, choice.record.budget, first)
        return self._search.run(choice.make(slot.space, settings, self._plan.model, self._place))

    def _take(self, turn: Turn) -> None:
        self._keep(self._turns.with_turn(turn))
        plan, others, before = self._plan, self._turns.assignment(), self._turns.taken[:-1]
        earlier, space, region = self._history(turn.first), plan.space, turn.region
        for function in (each for each in self._turns.functions if each.region == region):
            space = space_of(function, space, self._turns.start or others.orders[region])
        # A region's next turn starts from its winner.
        own = others.orders.get(region) or earlier_order(plan.earlier, region)
        space = starting_from(space, own)
        shown = replace(turn, total=self._in_time(turn.total, 0))
        watcher = _TurnWatcher(self._slot.watcher, shown, earlier, self._gain(earlier))
        slot = Slot(self._suite, space, region, others, watcher)
        budget = self._in_time(turn.allowed(plan.settings.budget, earlier), earlier.seconds)
        seed = plan.settings.seed + len(before) * _TURN_STRIDE
        choice = plan.strategy.for_turn(turn.budget, any(t.region == region for t in before))
        slot.stage(f"tuning {region}")
        began, settings = time.monotonic(), plan.settings.changed(**vars(budget), seed=seed)
        tally = self._run(slot, settings, choice, turn.first)
        seconds = self._allowance.for_choosing(time.monotonic() - began)
        if region.function:
            winner = winner_of(slot, self._leaders, seconds)
        else:
            winner = improvement(
                slot, self._leaders, tally, self._turns.shares[str(region)], seconds
            )
        self._keep(self._turns.with_turn(replace(turn, stopped=tally.stopped, winner=winner)))
        self._settle()

    def _settle(self) -> None:
        """The winners so far are in every later build."""
        with suppress(Failure):  # which each trial will report
            prepare_cuts(self._suite.bench, self._suite.builders[0], self._turns.assignment())

    def _history(self, trials: int | None = None) -> History:
        return History(
            self._suite.objectives, islice(self._storage.each_trial(self._entry), trials)
        )

    def _gain(self, history: History) -> float:
        [(objective, level)] = self._entry.header.best_values.items()
        return level / min((t.outcome.metrics[objective] for t in history.leaders), default=level)

    def _keep(self, turns: Turns) -> None:
        """One search of the whole program has none to store, unless its start is not plain."""
        if turns.shares or any(isinstance(each, Enhanced) for each in self._suite.levels):
            self._storage.set(self._entry, TURNS, encode(turns))
        self._turns = turns


class _TurnWatcher(Watcher):
    """Shows a turn's progress as part of the whole."""

    def __init__(self, watcher: Watcher, turn: Turn, earlier: History, best: float) -> None:
        self._watcher, self._first, self._best = watcher, turn.first, best
        self._start, self._width = turn.span(earlier)

    def trial(self, program: str, trials: int, share: float, best: float) -> None:
        whole = min(1.0, self._start + share * self._width)
        self._watcher.trial(program, self._first + trials, whole, max(best, self._best))
