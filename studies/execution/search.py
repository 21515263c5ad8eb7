"""One search: ask, evaluate, store, tell."""

import json
import time
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from ...evaluator.errors import InputError
from ...evaluator.host.interrupts import uninterrupted
from ...evaluator.metrics import gain_of
from ...search import Feedback, Proposal, Strategy
from ...search.schedule import Batch, Schedule
from ..records.history import History
from ..records.results import Stop, Tally, Trial
from ..records.settings import Budget, Settings
from ..storage import Entry, Storage
from .meter import Meter
from .slot import Slot

# Storing takes a core for some milliseconds, so it may not overlap a timing, but it may overlap
# the next compiles. Trials wait for those only while their batch has been timed for under this.
_HOLD_SECONDS = 0.25

_FOR_COMPILING = 0.1  # of a search's time, at a stretch

_Trials = Iterator[Trial | None]
"""A None says that compiles are under way, so that there is time to store."""


class Search:
    """It carries on from the entry's trials. `stored` counts those, at any moment.

    It begins at the trial `first`, and its `history` has none before that.
    """

    def __init__(
        self,
        slot: Slot,
        settings: Settings,
        storage: Storage,
        entry: Entry,
        first_budget: Budget,
        first: int = 0,
    ) -> None:
        self.stored = storage.count_trials(entry)
        self.history = History(slot.suite.objectives)
        self._slot, self._suite, self._settings = slot, slot.suite, settings
        self._storage, self._entry = storage, entry
        self._first, self._first_budget = first, first_budget
        self._start, self._best = 0.0, 1.0
        self._unstored: list[Trial] = []
        self._meter = Meter(
            settings.budget if settings.budget.given else Budget(trials=self._listed)
        )

    def run(self, strategy: Strategy) -> Tally:
        self._suite.bench.progress.rest()
        schedule = self._resume(strategy)
        started: dict[Batch, _Trials] = {}
        try:
            while not (stop := self._meter.stop):
                self._start_more(schedule, started)
                if not schedule.untold:
                    break
                self._take(oldest := schedule.untold[0], started.pop(oldest))
                if not oldest.left:
                    schedule.tell()
        finally:
            self._store()
        self._suite.abandon()
        return self.history.tally(self._settings.budget, stop or Stop.EXHAUSTED)

    def _resume(self, strategy: Strategy) -> Schedule:
        grouped = groupby(self._recalled(), lambda trial: trial.batch)
        schedule = Schedule(strategy, self._settings.batch, self._settings.outstanding or 0)
        schedule.catch_up(list(map(self._count, trials)) for _, trials in grouped)
        self._meter.set_clock(self._elapsed - self._start)
        return schedule

    def _recalled(self) -> Iterator[Trial]:
        """Its own stored trials."""
        for number, trial in enumerate(self._storage.each_trial(self._entry)):
            self._suite.remember([trial.outcome])
            if number < self._first:
                self._start = trial.elapsed
            else:
                self.history.add(trial)
                yield trial

    def _start_more(self, schedule: Schedule, started: dict[Batch, _Trials]) -> None:
        """Batches are asked for whole, so that the budget has no say in what is proposed."""
        room = self._meter.trials_left
        for batch in chain(list(schedule.untold), iter(schedule.ask, None)):
            if batch not in started:
                self._check(batch.left)
                started[batch] = self._trials(batch.left[:room], batch.number)
            if room is not None and (room := room - len(batch.left)) <= 0:
                return

    def _trials(self, proposals: Sequence[Proposal], batch: int) -> _Trials:
        """A local target does one thing at a time, when it is due. Others begin at once."""
        slot, local = self._slot, self._suite.bench.target.local
        pairs = [(proposal, slot.space.expand(proposal.candidate)) for proposal in proposals]
        measured = [slot.filled(candidate) for proposal, candidate in pairs if not proposal.profile]
        # The very first goes alone, or it would wait for the slowest compile of its batch.
        alone, step = int(local and not (self.stored or batch)), self._at_once
        parts = [measured[:alone]] * alone
        parts += (measured[at : at + step] for at in range(alone, len(measured) or 1, step))
        outcomes = chain.from_iterable(map(self._suite.stream, parts))
        if not local:
            next(outcomes, None)

        def trials() -> _Trials:
            for proposal, candidate in pairs:
                outcome = self._suite.profile(candidate) if proposal.profile else next(outcomes)
                while not outcome:
                    yield None
                    outcome = next(outcomes)
                elapsed = self._start + self._meter.elapsed
                yield Trial(proposal, candidate, outcome, batch, elapsed, slot.region)

        return trials()

    @property
    def _at_once(self) -> int:
        """Compiles cannot be stopped, so where time bounds everything, few slow ones begin."""
        slot, seconds = self._slot, self._settings.time
        evaluator = next(iter(self._suite.evaluators.values()))
        if not (seconds and evaluator.seconds and self._suite.bench.target.local):
            return self._settings.batch
        builder, cores = evaluator.builder, self._suite.bench.cores
        modules = builder.graph.within(slot.region, slot.others)
        each = sum(builder.usual_seconds.get(m, builder.slowest_compile) for m in modules)
        return cores * max(1, int(_FOR_COMPILING * seconds / max(each, 0.01)))

    @property
    def _listed(self) -> int:
        starts = self._slot.space.seeds if self._settings.try_starts else ()
        return len({*self._slot.space.listed, *starts})

    @property
    def _elapsed(self) -> float:
        return max(self.history.seconds, self._start)

    def _check(self, proposals: Sequence[Proposal]) -> None:
        """A plug-in may be at fault."""
        if len(proposals) > self._settings.batch:
            raise InputError(
                f"the strategy gave over the {self._settings.batch} proposals asked for"
            )
        for proposal in proposals:
            if not proposal.profile and (
                objection := self._slot.space.objection(proposal.candidate.order)
            ):
                raise InputError(
                    f"the strategy proposed an order outside the search space: {objection}. "
                    "task.space.repair brings an order inside."
                )
            try:
                json.dumps([proposal.id, dict(proposal.note)], allow_nan=False)
            except (TypeError, ValueError) as error:
                raise InputError(f"the strategy's id or note is not JSON: {error}") from None

    def _take(self, batch: Batch, trials: _Trials) -> None:
        hold_until = None
        for trial in trials:
            if not trial:
                self._store()
                continue
            hold_until = hold_until or time.monotonic() + _HOLD_SECONDS
            self._unstored.append(trial)
            batch.feedback.append(self._count(trial))
            if time.monotonic() > hold_until or not self.stored:
                self._store()
            if self._meter.stop:
                break

    def _count(self, trial: Trial) -> Feedback:
        """Charge it to the budget, and say what the strategy is told of it."""
        outcome, values, first = trial.outcome, None, self._first_budget
        if outcome.ok or outcome.not_run:
            values = tuple(
                gain_of(outcome.metrics[o], best)
                for o, best in self._entry.header.best_values.items()
            )
            self._best = min(self._best, values[0])
        self._meter.add(values, outcome.new_binary, trial.elapsed - self._start)
        if outcome.excess:  # worse than the baseline, and the more so the further over the limit
            values = (1 + outcome.excess,) * len(self._entry.header.best_values)
        used = (trial.elapsed - self._start, first.time), (self._meter.binaries, first.binaries)
        spent = max((part / whole for part, whole in used if whole), default=None)
        return Feedback(
            trial.proposal, values, outcome.code, spent, outcome.features, outcome.functions
        )

    def _store(self) -> None:
        if self._unstored:
            with uninterrupted():
                # Taken first: after a failed write, a second try might store one twice.
                waiting, self._unstored = self._unstored, []
                self._storage.add(self._entry, waiting, self._elapsed)
                self.stored += len(waiting)
                for trial in waiting:
                    self.history.add(trial)
        if own := self.history.trials:
            self._slot.watcher.trial(self._suite.name, own, self._meter.share, 1 / self._best)
