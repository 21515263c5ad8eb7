"""One search: ask, evaluate, store, tell."""

import json
import time
from collections.abc import Sequence
from itertools import groupby

from ..evaluator.errors import InputError
from ..evaluator.suite import Suite
from ..operators import SearchSpace
from ..search import Feedback, Proposal, Strategy
from ..search.resuming import catch_up
from .interrupts import uninterrupted
from .progress import Watcher
from .results import Stop, Tally, Trial
from .settings import Settings
from .spending import Spending
from .storage import Entry, Storage

# Storing takes a core for some milliseconds, so it may not overlap a timing, but it may overlap
# the next compiles. Trials wait for those only while their batch has been timed for under this.
_HOLD_SECONDS = 0.25


class Search:
    """It carries on from the entry's trials. `trials` has all that are stored, at any moment."""

    def __init__(
        self,
        suite: Suite,
        space: SearchSpace,
        settings: Settings,
        storage: Storage,
        entry: Entry,
        watcher: Watcher,
    ) -> None:
        self.suite = suite
        self.space = space
        self.trials = storage.trials(entry)
        self._unstored: list[Trial] = []
        self._settings = settings
        self._storage = storage
        self._entry = entry
        self._watcher = watcher
        self._best = 1.0
        self._spending = Spending(settings.budget)

    def run(self, strategy: Strategy) -> Tally:
        settings = self._settings
        told, proposals = self._resume(strategy)
        batch = self.trials[-1].batch + (not told) if self.trials else 0
        try:
            # Always a whole batch, so that the budget has no say in what is proposed.
            while not (stop := self._spending.stop):
                if not (proposals := proposals or strategy.ask(settings.batch)):
                    break
                self._check(proposals)
                told += self._try(proposals[: self._spending.trials_left], batch)
                if stop := self._spending.stop:
                    break
                strategy.tell(told)
                told, proposals, batch = [], [], batch + 1
        finally:
            self._store()
        return Tally.of(self.trials, settings.budget, stop or Stop.EXHAUSTED)

    def _resume(self, strategy: Strategy) -> tuple[list[Feedback], list[Proposal]]:
        self.suite.remember([trial.outcome for trial in self.trials])
        grouped = groupby(self.trials, lambda trial: trial.batch)
        batches = [list(map(self._feedback, trials)) for _, trials in grouped]
        cut = catch_up(strategy, batches, self._settings.batch)
        self._spending = Spending(self._settings.budget, self._elapsed)
        for feedback in (feedback for batch in batches for feedback in batch):
            self._count(feedback)
        return cut

    @property
    def _elapsed(self) -> float:
        return self.trials[-1].elapsed if self.trials else 0.0

    def _check(self, proposals: Sequence[Proposal]) -> None:
        """A plug-in may be at fault."""
        if len(proposals) > self._settings.batch:
            raise InputError(
                f"the strategy gave over the {self._settings.batch} proposals asked for"
            )
        for proposal in proposals:
            if objection := self.space.objection(proposal.candidate.order):
                raise InputError(
                    f"the strategy proposed an order outside the search space: {objection}. "
                    "task.space.repair brings an order inside."
                )
            try:
                json.dumps([proposal.id, dict(proposal.note)], allow_nan=False)
            except (TypeError, ValueError) as error:
                raise InputError(f"the strategy's id or note is not JSON: {error}") from None

    def _try(self, proposals: Sequence[Proposal], batch: int) -> list[Feedback]:
        candidates = [self.space.expand(proposal.candidate) for proposal in proposals]
        outcomes = self.suite.evaluate(candidates, while_compiling=self._store)
        feedback: list[Feedback] = []
        for proposal, candidate, outcome in zip(proposals, candidates, outcomes, strict=True):
            if not feedback:
                hold_until = time.monotonic() + _HOLD_SECONDS
            trial = Trial(proposal, candidate, outcome, batch, self._spending.elapsed)
            self._unstored.append(trial)
            feedback.append(self._feedback(trial))
            self._count(feedback[-1])
            if time.monotonic() > hold_until:
                self._store()
            if self._spending.stop:
                break
        return feedback

    def _feedback(self, trial: Trial) -> Feedback:
        outcome = trial.outcome
        ratios = (
            outcome.metrics[objective] / best for objective, best in self._entry.baselines.items()
        )
        return Feedback(trial.proposal, tuple(ratios) if outcome.ok else None, outcome.code)

    def _count(self, feedback: Feedback) -> None:
        self._spending.add(feedback.values)
        if feedback.values:
            self._best = min(self._best, feedback.values[0])

    def _store(self) -> None:
        if not self._unstored:
            return
        with uninterrupted():
            # Taken first: after a failed write, a second try might store one twice, or leave a gap.
            waiting, self._unstored = self._unstored, []
            self._storage.add(self._entry, waiting, self._elapsed)
            self.trials += waiting
        self._watcher.trial(self.suite.name, len(self.trials), self._spending.share, 1 / self._best)
