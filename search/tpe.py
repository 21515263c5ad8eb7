"""An Optuna sampler chooses the orders, in a study of its own that lives in memory."""

from collections.abc import Iterator, Sequence
from math import log
from random import Random
from typing import Annotated, Any, Literal

import optuna
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.study import StudyDirection
from optuna.trial import FixedTrial, TrialState, create_trial
from pydantic import Field, NonNegativeInt

from ..graphs import Candidate
from .encoding import Encoding
from .hush import hushed_optuna
from .proposer import Draw, Proposer
from .protocol import Feedback, Proposal, Task

# Samplers pass over failed trials, so a failure counts as this many times the baseline.
_PENALTY = 100.0
# TPE's cost grows with its trials. It sees the last one to two windows, and the best before them.
_WINDOW = 250
# How many values TPE weighs for a parameter, on its first try at a new order and on later ones.
_DRAWS = (24, 3, 2, 2, 1, 1, 1, 1)
_MOST_MISSES = 1000
_PATH = 40


class Tpe(Proposer):
    """Optuna's tree-structured Parzen estimator, editing a standard level along the graph."""

    def __init__(
        self,
        task: Task,
        sampler: BaseSampler | None = None,
        *,
        encoding: Literal["edits", "path"] | None = None,
        edits: Annotated[int, Field(ge=1, le=100)] = 6,
        length: Annotated[int, Field(ge=1, le=2000)] | None = None,
        startup_trials: NonNegativeInt = 16,
    ) -> None:
        super().__init__(task)
        has_level = any(base.order for base in self.space.bases) and bool(self.space.seeds)
        if encoding == "edits" and not has_level:
            raise ValueError("the encoding 'edits' needs a level to start from, and there is none")
        length = length or self.space.rules.min_length + _PATH
        self._encoding = Encoding(self.space, has_level and encoding != "path", edits, length)
        self._startup_trials = startup_trials
        # Another sampler has state that only asking again can bring back.
        self._own = sampler
        self._history: list[Feedback] = []
        self._study: optuna.Study | None = None
        self._forgotten = 0
        self._waiting: dict[int, Proposal] = {}
        self._running: dict[Candidate, optuna.Trial] = {}
        self._stopped = False

    def ask(self, count: int) -> list[Proposal]:
        with hushed_optuna():
            proposals = [] if self._stopped else super().ask(count)
        self._await(proposals)
        return proposals

    def recall(self, proposals: Sequence[Proposal]) -> bool:
        if self._own:
            return False
        self._await(proposals)
        self._study = None
        return super().recall(proposals)

    def draws(self, rng: Random) -> Iterator[Draw]:
        study = self._current_study()
        samplers = [self._own] if self._own else self._ever_looser(rng)
        while self.misses < _MOST_MISSES and not self._stopped:
            study.sampler = samplers[min(self.misses, len(samplers) - 1)]
            trial = study.ask()
            candidate = self._encoding.decode(trial)
            if self.is_new(candidate):
                self._running[candidate] = trial
            else:
                self._end(study, trial, None)
            yield candidate, {"params": trial.params}

    def learn(self, feedback: Sequence[Feedback]) -> None:
        feedback = [item for item in feedback if item.proposal.note]
        self._history += feedback
        # Batches are told in order, so any earlier proposal never will be.
        last = max((item.proposal.id for item in feedback), default=-1)
        self._waiting = {key: each for key, each in self._waiting.items() if key > last}
        if self._study:
            with hushed_optuna():
                for item in feedback:
                    if trial := self._running.pop(item.proposal.candidate, None):
                        self._end(self._study, trial, self._scores(item))
                    else:
                        self._add(self._study, item)
                waiting = {proposal.candidate for proposal in self._waiting.values()}
                for candidate in [each for each in self._running if each not in waiting]:
                    self._end(self._study, self._running.pop(candidate), None)

    def _await(self, proposals: Sequence[Proposal]) -> None:
        """A starting order that the sampler did not choose has no note, and is kept from it."""
        self._waiting |= {proposal.id: proposal for proposal in proposals if proposal.note}

    def _ever_looser(self, rng: Random) -> list[BaseSampler]:
        """The sampler for each further try. TPE at its greediest keeps choosing a known order."""
        settings: dict[str, Any] = {"n_startup_trials": self._startup_trials, "multivariate": False}
        tries = (
            TPESampler(seed=rng.getrandbits(32), n_ei_candidates=n, **settings) for n in _DRAWS
        )
        return [*tries, RandomSampler(rng.getrandbits(32))]

    def _current_study(self) -> optuna.Study:
        forgotten = 0 if self._own else max(0, self.told // _WINDOW - 1) * _WINDOW
        if not self._study or forgotten != self._forgotten:
            directions = [StudyDirection.MINIMIZE] * self.task.objectives
            self._study = optuna.create_study(directions=directions, sampler=self._own)
            self._forgotten = forgotten
            for item in (*self._best(self._history[:forgotten]), *self._history[forgotten:]):
                self._add(self._study, item)
            self._running = {}
            for proposal in self._waiting.values():  # TPE steers clear of trials that still run
                self._study.enqueue_trial(dict(proposal.note["params"]))
                self._running[proposal.candidate] = trial = self._study.ask()
                self._encoding.decode(trial)
        return self._study

    def _best(self, history: Sequence[Feedback]) -> list[Feedback]:
        scores = [self._scores(item) for item in history]
        places: set[int] = set()
        for column in zip(*scores, strict=True):
            places.update(sorted(range(len(history)), key=column.__getitem__)[: _WINDOW // 10])
        return [history[place] for place in sorted(places)]

    def _scores(self, item: Feedback) -> list[float]:
        return [log(value) for value in item.values or [_PENALTY] * self.task.objectives]

    def _add(self, study: optuna.Study, item: Feedback) -> None:
        chosen = FixedTrial(dict(item.proposal.note["params"]))
        self._encoding.decode(chosen)
        trial = create_trial(
            params=chosen.params, distributions=chosen.distributions, values=self._scores(item)
        )
        study.add_trial(trial)

    def _end(self, study: optuna.Study, trial: optuna.Trial, scores: list[float] | None) -> None:
        try:
            study.tell(trial, scores, TrialState.COMPLETE if scores else TrialState.FAIL)
        except RuntimeError as error:
            # So a grid or brute-force sampler says that it is through, outside `Study.optimize`.
            if "Study.stop" not in str(error):
                raise
            self._stopped = True
