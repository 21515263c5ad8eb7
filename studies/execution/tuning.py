"""Search each region of a suite, and judge the winners together."""

import logging
from dataclasses import replace
from itertools import islice

from ...evaluator.measure.hotspots import file_shares
from ...evaluator.measure.suite import Suite
from ...evaluator.project.graph import Scope
from ...evaluator.project.regions import PROGRAM, Assignment
from ..inputs.strategies import Choice
from ..records.codec import encode
from ..records.history import History, best_trial
from ..records.results import Result, Stop, Tally, Trial, Unconfirmed
from ..records.settings import Settings
from ..records.turns import Turn, Turns, hottest
from ..storage import Entry, Storage
from ..storage.entry import TURNS
from .head_start import earlier_order, inherited_orders, starting_from
from .own_build import beside_own
from .plan import Plan
from .search import Search
from .slot import Slot
from .verdict import best_so_far, concluded, contributions, improvement, with_front
from .watcher import Watcher

log = logging.getLogger(__name__)

_TURN_STRIDE = 10_007
_MOST_NAMED = 6


class Tuning:
    """The driver calls `search`, and then `conclude`. `place` is the suite's in its study.

    One search serves the whole program. If its hot files each get an order, they take turns, and
    every trial measures the whole program with the winners of the earlier turns in it.
    """

    def __init__(
        self, suite: Suite, plan: Plan, place: int, storage: Storage, entry: Entry, watcher: Watcher
    ) -> None:
        self._suite, self._plan, self._place = suite, plan, place
        self._storage, self._entry = storage, entry
        self._turns = entry.turns or Turns(suite.best())
        self._by_file = _is_by_file(suite)
        self._earlier = order = None if self._by_file else earlier_order(plan.earlier, PROGRAM)
        space = starting_from(plan.space, order)
        self._slot = Slot(suite, space, PROGRAM, Assignment(self._turns.standard), watcher)
        self._old_trials = storage.count_trials(entry)
        self._search: Search | None = None

    @property
    def trials(self) -> int:
        return self._search.stored if self._search else self._old_trials

    def search(self) -> Tally:
        plan, total = self._plan, self._plan.settings.budget
        if not any(builder.graph.tunable for builder in self._suite.builders):
            return self._history().tally(total, Stop.EXHAUSTED)
        if not self._by_file:
            return self._run(self._slot, plan.settings, plan.strategy)
        if not self._turns.shares:
            self._profile()
        self._settle()
        while turn := self._turns.next_turn(total, history := self._history()):
            self._take(turn)
        last = self._turns.taken[-1].stopped if self._turns.taken else None
        return history.tally(total, last or Stop.EXHAUSTED)

    def conclude(self, tally: Tally) -> Result:
        slot = self._slot
        if self._by_file:
            result = concluded(slot, self._turns.assignment(), tally)
        elif len(self._suite.objectives) > 1:
            result = with_front(slot, self._leaders, tally)
        else:
            slot = replace(slot, others=slot.filled(self._earlier)) if self._earlier else slot
            winner = improvement(slot, self._leaders, tally)
            result = concluded(slot, slot.filled(winner) if winner else slot.others, tally)
        result = beside_own(slot, result)
        if result.gain and self._plan.settings.explain:
            slot.stage("leaving out each phase")
            result = replace(
                result, contributions=contributions(slot.suite, result.build.assignment)
            )
        return replace(result, shares=self._turns.shares)

    def best_so_far(self) -> Unconfirmed:
        if not self._by_file:
            return best_so_far(self._slot, self._leaders)
        number, best = best_trial(self._storage.each_trial(self._entry), self._suite.objectives[0])
        if not best:
            return best_so_far(self._slot, [])
        others = self._turns.assignment(number)
        return best_so_far(replace(self._slot, region=best.region, others=others), [best])

    @property
    def _leaders(self) -> list[Trial]:
        """Of the latest search."""
        return self._search.history.leaders if self._search else []

    def _run(self, slot: Slot, settings: Settings, choice: Choice, first: int = 0) -> Tally:
        stored = self._storage, self._entry
        self._search = Search(slot, settings, *stored, choice.record.budget, first)
        return self._search.run(choice.make(slot.space, settings, self._plan.model, self._place))

    def _profile(self) -> None:
        self._slot.stage("profiling")
        shares = file_shares(self._suite.evaluators[self._suite.name])
        inherited = inherited_orders(self._slot, self._plan.earlier)
        self._keep(replace(self._turns, shares=shares, inherited=inherited))
        hot = [f"{file} ({shares[file]:.0%})" for file in hottest(shares)]
        more = f" and {len(hot) - _MOST_NAMED} more" * (len(hot) > _MOST_NAMED)
        log.info("Tuning %s%s", ", ".join(hot[:_MOST_NAMED]), more)

    def _take(self, turn: Turn) -> None:
        self._keep(self._turns.with_turn(turn))
        plan, others, before = self._plan, self._turns.assignment(), self._turns.taken[:-1]
        earlier = self._history(turn.first)
        # A file's next turn starts from its winner.
        own = others.orders.get(turn.region) or earlier_order(plan.earlier, turn.region)
        space = starting_from(plan.space, own)
        watcher = _TurnWatcher(self._slot.watcher, turn, earlier, self._gain(earlier))
        slot = Slot(self._suite, space, turn.region, others, watcher)
        budget = turn.allowed(plan.settings.budget, earlier)
        seed = plan.settings.seed + len(before) * _TURN_STRIDE
        choice = plan.strategy.for_turn(turn.budget, any(t.region == turn.region for t in before))
        slot.stage(f"tuning {turn.region.file}")
        tally = self._run(
            slot, plan.settings.changed(**vars(budget), seed=seed), choice, turn.first
        )
        winner = improvement(slot, self._leaders, tally, self._turns.shares[str(turn.region.file)])
        self._keep(self._turns.with_turn(replace(turn, stopped=tally.stopped, winner=winner)))
        self._settle()

    def _settle(self) -> None:
        """The winners so far are in every later build."""
        self._suite.bench.map(self._suite.builders[0].settle, [self._turns.assignment()])

    def _history(self, trials: int | None = None) -> History:
        return History(
            self._suite.objectives, islice(self._storage.each_trial(self._entry), trials)
        )

    def _gain(self, history: History) -> float:
        [(objective, level)] = self._entry.header.best_values.items()
        return level / min((t.outcome.metrics[objective] for t in history.leaders), default=level)

    def _keep(self, turns: Turns) -> None:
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


def _is_by_file(suite: Suite) -> bool:
    graphs = [builder.graph for builder in suite.builders]
    if not any(graph.scope is Scope.HOT and len(graph.tunable) > 1 for graph in graphs):
        return False
    if not (alone := len(graphs) == len(suite.objectives) == 1):
        log.info("With several objectives or shared programs, all files get the same order")
    return alone
