"""The search of one program: ask, evaluate, store, tell."""

import time

from ..evaluator.evaluator import Evaluator
from ..evaluator.llvm.catalogue import Catalogue
from ..operators import SearchSpace
from ..search import STRATEGIES, Feedback
from .interrupts import uninterrupted
from .progress import Watcher
from .results import Tally, Trial
from .settings import Settings
from .storage import Record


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
        self._settings = settings
        self._record = record
        self._watcher = watcher
        self._best = evaluator.baselines.value
        self._started = time.monotonic()

    def run(self) -> Tally:
        settings = self._settings
        space = search_space(self.evaluator.builder.recipe.catalogue, settings.risky)
        strategy = STRATEGIES[settings.strategy](space, settings.seed)
        # Always a whole batch, so that the budget has no say in what is proposed.
        while self._spent() < 1 and (proposals := strategy.ask(settings.batch)):
            proposals = proposals[: settings.trials - len(self.trials) if settings.trials else None]
            outcomes = self.evaluator.evaluate([proposal.candidate for proposal in proposals])
            feedback = []
            for proposal, outcome in zip(proposals, outcomes, strict=True):
                self._keep(Trial(proposal.candidate, outcome))
                values = (outcome.metrics[settings.objective],) if outcome.ok else None
                feedback.append(Feedback(proposal.id, values, outcome.code))
                if self._spent() >= 1:
                    break
            strategy.tell(feedback)
        return Tally.of(self.trials, time.monotonic() - self._started)

    def _keep(self, trial: Trial) -> None:
        with uninterrupted():
            self._record.add(trial)
            self.trials.append(trial)
        self._best = min(
            self._best, trial.outcome.metrics.get(self._settings.objective, self._best)
        )
        speedup = self.evaluator.baselines.value / self._best
        self._watcher.trial(self.evaluator.program.name, len(self.trials), self._spent(), speedup)

    def _spent(self) -> float:
        """The share of the budget that is gone."""
        trials, seconds = self._settings.trials, self._settings.seconds
        by_trials = len(self.trials) / trials if trials else 0
        by_time = (time.monotonic() - self._started) / seconds if seconds else 0
        return min(1.0, max(by_trials, by_time))
