"""How a search progressed. A curve never claims more than its run confirmed."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ...evaluator.metrics import Metric
from ..records.settings import Budget
from .searches import StoredSearch

_POINTS = 120


class Axis(StrEnum):
    TRIALS = "trials"
    BINARIES = "distinct binaries"
    SECONDS = "seconds of search"

    @classmethod
    def of(cls, budget: Budget) -> "Axis":
        if budget.trials or not (budget.binaries or budget.time):
            return cls.TRIALS
        return cls.BINARIES if budget.binaries else cls.SECONDS

    def spent(self, run: StoredSearch) -> np.ndarray:
        """At the end of each trial."""
        trials = run.trials
        if self is Axis.SECONDS:
            return trials["elapsed"].to_numpy(float)
        if self is Axis.BINARIES:
            return np.cumsum(
                trials["code"].notna().to_numpy() & ~trials["duplicate"].to_numpy(bool)
            )
        return np.arange(1, len(trials) + 1)


class Band(NamedTuple):
    middle: np.ndarray
    low: np.ndarray
    high: np.ndarray


def progress(run: StoredSearch, metric: Metric) -> np.ndarray:
    """The best speedup so far after each trial.

    The search's own samples are lucky, so they are capped at the run's result, and the last leader
    stands at it.
    """
    best = run.best(metric)
    final = (best and best.speedup) or 1.0
    seen = np.fmax.accumulate(np.fmax(run.speedups(metric), 1.0))
    return np.where(seen >= seen.max(initial=1.0), final, np.minimum(seen, final))


def trials_to_reach(run: StoredSearch, metric: Metric, target: float) -> int | None:
    reached = np.flatnonzero(progress(run, metric) >= target)
    return int(reached[0]) + 1 if len(reached) else None


def grid_for(runs: Sequence[StoredSearch], axis: Axis) -> np.ndarray:
    end = max(axis.spent(run).max(initial=0) for run in runs) or 1
    points = np.linspace(0, end, _POINTS)
    return points if axis is Axis.SECONDS else np.unique(points.round())


def band(
    programs: Sequence[Sequence[StoredSearch]], metric: Metric, axis: Axis, grid: np.ndarray
) -> Band:
    """The geometric mean over each program's repeats, and then over the programs.

    The band runs from the lowest repeat to the highest. With a single repeat, it holds the middle
    half of the programs.
    """
    logs = [np.log([_sampled(run, metric, axis, grid) for run in runs]) for runs in programs]
    means = np.array([each.mean(axis=0) for each in logs])
    repeats = max(map(len, logs))
    if repeats > 1:
        whole = [np.mean([each[n % len(each)] for each in logs], axis=0) for n in range(repeats)]
        low, high = np.min(whole, axis=0), np.max(whole, axis=0)
    else:
        low, high = np.percentile(means, [25, 75], axis=0)
    return Band(*np.exp([means.mean(axis=0), low, high]))


def _sampled(run: StoredSearch, metric: Metric, axis: Axis, grid: np.ndarray) -> np.ndarray:
    curve = np.concatenate([[1.0], progress(run, metric)])
    return curve[np.searchsorted(axis.spent(run), grid, side="right")]
