"""The search of one program: ask, evaluate, store, tell."""

import time
from collections import deque
from collections.abc import Sequence

from ..evaluator.evaluator import Evaluator
from ..evaluator.llvm.catalogue import Catalogue
from ..operators import SearchSpace
from ..search import STRATEGIES, Feedback, Proposal
from .interrupts import uninterrupted
from .progress import Watcher
from .results import Tally, Trial
from .settings import Settings
from .storage import Record

# Storing takes a core for some milliseconds, so it may not overlap a timing, but it may overlap
# the next compiles. Trials wait for those only while their batch has been timed for under this.
_HOLD_SECONDS = 0.25


def search_space(catalogue: Catalogue, risky: bool = False) -> SearchSpace:
    variants = catalogue.variants(risky)
    appeal = {name: catalogue.appeal(name) for name in variants}
    seeds = list(catalogue.levels.values())
    return SearchSpace(catalogue.extended_graph(risky), seeds, variants, appeal)


class Search:
    """`trials` holds what has been stored so far, also after an interruption."""

    def __init__(
        self, evaluator: Evaluator, settings: Settings, record: Record, watcher: Watcher
    ) -> None:
        self.evaluator = evaluator
        self.trials: list[Trial] = []
        self._unstored: deque[Trial] = deque()
        self._settings = settings
        self._record = record
        self._watcher = watcher
        self._best = evaluator.baselines.value
        self._started = time.monotonic()

    def run(self) -> Tally:
        settings, recipe = self._settings, self.evaluator.builder.recipe
        space = search_space(recipe.catalogue, settings.risky).without(recipe.backend.forbidden)
        strategy = STRATEGIES[settings.strategy](space, settings.seed)
        try:
            # Always a whole batch, so that the budget has no say in what is proposed.
            while self._spent(self._ended) < 1 and (proposals := strategy.ask(settings.batch)):
                left = settings.trials - self._ended if settings.trials else None
                strategy.tell(self._try(proposals[:left]))
        finally:
            self._store()
        return Tally.of(self.trials, time.monotonic() - self._started)

    @property
    def _ended(self) -> int:
        return len(self.trials) + len(self._unstored)

    def _try(self, proposals: Sequence[Proposal]) -> list[Feedback]:
        candidates = [proposal.candidate for proposal in proposals]
        outcomes = self.evaluator.evaluate(candidates, while_compiling=self._store)
        hold_until = time.monotonic() + _HOLD_SECONDS
        feedback = []
        for proposal, outcome in zip(proposals, outcomes, strict=True):
            self._unstored.append(Trial(proposal.candidate, outcome))
            if time.monotonic() > hold_until:
                self._store()
            values = (outcome.metrics[self._settings.objective],) if outcome.ok else None
            feedback.append(Feedback(proposal.id, values, outcome.code))
            if self._spent(self._ended) >= 1:
                break
        return feedback

    def _store(self) -> None:
        while self._unstored:
            with uninterrupted():
                self._record.add(self._unstored[0])
                self.trials.append(self._unstored.popleft())
            value = self.trials[-1].outcome.metrics.get(self._settings.objective, self._best)
            self._best = min(self._best, value)
            count, speedup = len(self.trials), self.evaluator.baselines.value / self._best
            self._watcher.trial(self.evaluator.program.name, count, self._spent(count), speedup)

    def _spent(self, trials: int) -> float:
        """The share of the budget that is gone."""
        settings = self._settings
        by_trials = trials / settings.trials if settings.trials else 0
        by_time = (time.monotonic() - self._started) / settings.seconds if settings.seconds else 0
        return min(1.0, max(by_trials, by_time))
