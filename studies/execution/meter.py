"""How much of a budget a search has used, over all its runs."""

import time
from operator import le

from ..records.results import Stop
from ..records.settings import Budget

# A budget in binaries is given up after this many trials in a row without a new one.
_MOST_DUPLICATES = 2000


class Meter:
    def __init__(self, budget: Budget) -> None:
        self.trials = self.binaries = 0
        self._budget = budget
        self._began, self._seconds = time.monotonic(), 0.0
        self._since_improving = self._since_new_binary = 0
        self._front: list[tuple[float, ...]] = []

    def set_clock(self, elapsed: float) -> None:
        self._began = time.monotonic() - elapsed

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    @property
    def trials_left(self) -> int | None:
        return self._budget.trials - self.trials if self._budget.trials else None

    @property
    def share(self) -> float:
        return min(1.0, max(self._shares().values()))

    @property
    def stop(self) -> Stop | None:
        if self._budget.binaries and self._since_new_binary >= _MOST_DUPLICATES:
            return Stop.EXHAUSTED
        return next((stop for stop, share in self._shares().items() if share >= 1), None)

    def add(self, values: tuple[float, ...] | None, new_binary: bool, elapsed: float) -> None:
        """A trial improves unless an earlier one is as good in every objective.

        Time counts up to the last trial, so that the stored trials alone say why a search ended.
        """
        self._seconds = elapsed
        self.trials += 1
        self.binaries += new_binary
        self._since_new_binary = 0 if new_binary else self._since_new_binary + 1
        self._since_improving += 1
        if values and not any(all(map(le, earlier, values)) for earlier in self._front):
            self._front = [*(old for old in self._front if not all(map(le, values, old))), values]
            self._since_improving = 0

    def _shares(self) -> dict[Stop, float]:
        budget = self._budget
        used = {
            Stop.TRIALS: (self.trials, budget.trials),
            Stop.BINARIES: (self.binaries, budget.binaries),
            Stop.PATIENCE: (self._since_improving, budget.patience),
            Stop.TIME: (self._seconds, budget.time),
        }
        return {stop: spent / limit for stop, (spent, limit) in used.items() if limit}
