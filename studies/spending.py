"""How much of a budget a search has used, over all its runs."""

import time
from operator import le

from .results import Stop
from .settings import Budget


class Spending:
    def __init__(self, budget: Budget, elapsed: float = 0.0) -> None:
        self.trials = 0
        self._budget = budget
        self._began = time.monotonic() - elapsed
        self._since_improving = 0
        self._front: list[tuple[float, ...]] = []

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
        return next((stop for stop, share in self._shares().items() if share >= 1), None)

    def add(self, values: tuple[float, ...] | None) -> None:
        """A trial improves unless an earlier one is as good in every objective."""
        self.trials += 1
        self._since_improving += 1
        if values and not any(all(map(le, earlier, values)) for earlier in self._front):
            self._front = [*(old for old in self._front if not all(map(le, values, old))), values]
            self._since_improving = 0

    def _shares(self) -> dict[Stop, float]:
        budget = self._budget
        used = {
            Stop.TRIALS: (self.trials, budget.trials),
            Stop.PATIENCE: (self._since_improving, budget.patience),
            Stop.TIME: (self.elapsed, budget.time),
        }
        return {stop: spent / limit for stop, (spent, limit) in used.items() if limit}
