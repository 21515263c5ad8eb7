"""What a search still needs of its trials. The rest stays in the storage, to spare memory."""

from bisect import bisect_right, insort
from collections import Counter
from collections.abc import Iterable, Sequence

from ...evaluator.metrics import Metric
from .results import Stop, Tally, Trial
from .settings import Budget

_RIVALS = 64  # a trial is forgotten once this many others are as good in every objective


class History:
    """`seconds` is the search time at the last trial."""

    def __init__(self, objectives: Sequence[Metric], trials: Iterable[Trial] = ()) -> None:
        self.trials = self.binaries = 0
        self.seconds = 0.0
        self._objectives = objectives
        self._statuses = Counter[str]()
        self._by_code: dict[str | None, Trial] = {}
        self._room = 2 * _RIVALS
        for trial in trials:
            self.add(trial)

    @property
    def leaders(self) -> list[Trial]:
        """The shortest trial with each of the best codes, the best first."""
        return sorted(self._by_code.values(), key=self._rank)

    def add(self, trial: Trial) -> None:
        outcome = trial.outcome
        self.trials += 1
        self.binaries += outcome.new_binary
        self.seconds = trial.elapsed
        self._statuses[str(outcome.status)] += 1
        twin = self._by_code.get(outcome.code, trial)
        if outcome.ok and self._rank(trial) <= self._rank(twin):
            self._by_code[outcome.code] = trial
        if len(self._by_code) > self._room:
            self._forget_losers()

    def tally(self, budget: Budget, stopped: Stop) -> Tally:
        statuses = dict(self._statuses)
        return Tally(self.trials, self.binaries, statuses, self.seconds, budget, stopped)

    def _rank(self, trial: Trial) -> tuple[Sequence[float], int]:
        """Twins differ in value only by compile time, which is the order's own."""
        return self._values(trial), _length(trial)

    def _forget_losers(self) -> None:
        # There are at most two objectives, and those before a trial are as good in the first.
        before: list[float] = []
        for trial in self.leaders:
            if bisect_right(before, last := self._values(trial)[-1]) >= _RIVALS:
                del self._by_code[trial.outcome.code]
            insort(before, last)
        self._room = 2 * len(self._by_code)

    def _values(self, trial: Trial) -> list[float]:
        return [trial.outcome.metrics[objective] for objective in self._objectives]


def best_trial(trials: Iterable[Trial], objective: Metric) -> tuple[int, Trial | None]:
    """With its number."""
    sound = ((number, each) for number, each in enumerate(trials) if each.outcome.ok)
    return min(sound, key=lambda pair: pair[1].outcome.metrics[objective], default=(0, None))


def one_for_each_code(trials: Iterable[Trial]) -> list[Trial]:
    """Of the trials that worked, the shortest with each machine code."""
    longest_first = sorted(trials, key=_length, reverse=True)
    return list({trial.outcome.code: trial for trial in longest_first if trial.outcome.ok}.values())


def _length(trial: Trial) -> int:
    return len(trial.candidate.order)
