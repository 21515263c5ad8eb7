"""Intervals, ranks and paired tests. All work on logarithms of confirmed speedups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

LEVEL = 0.95
_RESAMPLES = 4000

Logs = Sequence[np.ndarray]
"""One contender's: for each program, a value for each repeat."""


class Test(NamedTuple):
    """`effect` is the rank-biserial correlation: 1 if the first wins every pair that is no tie."""

    p: float
    effect: float


def scores(logs: Logs) -> np.ndarray:
    return np.array([repeats.mean() for repeats in logs])


def resampled(contenders: Sequence[Logs]) -> list[np.ndarray]:
    """For each, its scores in every resample of the programs and, within each, of the repeats.

    All get the same programs, so their differences are paired. The same data gives the same result.
    """
    rng = np.random.default_rng(0)
    shape = _RESAMPLES, len(contenders[0])
    programs, found = rng.integers(shape[1], size=shape), []
    for logs in contenders:
        means = [rng.choice(each, (_RESAMPLES, len(each))).mean(axis=1) for each in logs]
        found.append(np.array(means)[programs, rng.integers(_RESAMPLES, size=shape)])
    return found


def interval(logs: np.ndarray, estimate: float) -> tuple[float, float]:
    """The percentile interval of a resampled statistic, as speedups."""
    low, high = np.quantile(logs, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return float(np.exp(min(low, estimate))), float(np.exp(max(high, estimate)))


def beyond(differences: np.ndarray, margin: float) -> np.ndarray:
    """With 0 for each tie."""
    return np.where(np.abs(differences) > margin, differences, 0.0)


def mean_ranks(all_scores: np.ndarray, margin: float) -> np.ndarray:
    """From a row for each contender. On a program, a loss costs one place and a tie half of one."""
    signs = np.sign(beyond(all_scores[:, None] - all_scores[None, :], margin))
    ranks: np.ndarray = ((len(all_scores) + 1) / 2 - signs.sum(axis=1) / 2).mean(axis=1)
    return ranks


def paired_runs(first: Logs, second: Logs) -> np.ndarray:
    """The difference for each program and repeat that both have."""
    return np.concatenate([a[: len(b)] - b[: len(a)] for a, b in zip(first, second, strict=True)])


def signed_ranks(differences: np.ndarray) -> Test:
    """Wilcoxon's two-sided test. Ties are left out."""
    decided = differences[differences != 0]
    if len(decided) < 2:
        return Test(1.0, float(np.sign(decided).sum()))
    above = stats.rankdata(np.abs(decided))[decided > 0].sum()
    total = len(decided) * (len(decided) + 1) / 2
    return Test(float(stats.wilcoxon(decided).pvalue), float(2 * above / total - 1))


def a12(first: Logs, second: Logs) -> float:
    """Vargha and Delaney's chance that a run of the first beats one of the second, on average."""
    pairs = zip(first, second, strict=True)
    each = [
        stats.mannwhitneyu(a, b, method="asymptotic").statistic / (len(a) * len(b))
        for a, b in pairs
    ]
    return float(np.mean(each))


def holm(values: Sequence[float]) -> list[float]:
    """P values that hold for the whole family of tests."""
    order = np.argsort(values)
    adjusted = np.empty(len(values))
    stepped = np.array(values)[order] * np.arange(len(values), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(stepped), 1)
    return [float(value) for value in adjusted]
