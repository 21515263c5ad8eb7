"""How sure a measured ratio is, and where a later timing of it will fall."""

from collections.abc import Sequence
from itertools import combinations
from math import exp, hypot, inf, log, sqrt
from statistics import NormalDist, fmean, median

CONFIDENCE = 0.99  # of the test for a gain
COVERAGE = 0.9  # of later timings, as docs/results.md measures it
# Between moments, a ratio moves by this, and by this part of itself. No few seconds can show that.
_DRIFT, _DRIFT_OF_THE_GAIN = 0.006, 0.15
_SIGMA_PER_MEDIAN_DEVIATION, _ERROR_OF_A_MEDIAN = 1.483, 1.253
_OUTLIER = 2.5  # standard deviations

LayoutPair = tuple[object, object]


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """The sign test's interval, which assumes nothing about the shape of the noise."""
    from scipy.special import bdtr  # the binomial distribution, without scipy.stats's 1 s import

    ordered, count = sorted(values), len(values)
    tail = (1 - CONFIDENCE) / 2
    outside = sum(1 for below in range(count) if bdtr(below, count, 0.5) <= tail)
    return (ordered[outside - 1], ordered[-outside]) if outside else (0.0, inf)


def margin_of(ratios: Sequence[float], layouts: Sequence[LayoutPair], drifts: bool) -> float:
    """The factor by which a timing of other processes and layouts may differ from their median.

    `layouts` names those of each ratio's two binaries, if they are known.
    """
    centre = log(median(ratios))
    offsets = [log(each) - centre for each in ratios]
    sigma = _SIGMA_PER_MEDIAN_DEVIATION * median(map(abs, offsets))
    error = _ERROR_OF_A_MEDIAN * sigma / sqrt(len(ratios))
    tamed = [max(-_OUTLIER * sigma, min(each, _OUTLIER * sigma)) for each in offsets]
    placing = sqrt(min(_layout_variance(tamed, layouts), sigma**2)) if layouts else 0
    drift = hypot(_DRIFT, _DRIFT_OF_THE_GAIN * centre) if drifts else 0
    # The later timing has an error of its own.
    return exp(NormalDist().inv_cdf((1 + COVERAGE) / 2) * hypot(error, error, placing, drift))


def _layout_variance(offsets: Sequence[float], layouts: Sequence[LayoutPair]) -> float:
    """What ratios have in common when they share a layout. If none do, it may explain anything."""
    mean, total = fmean(offsets), 0.0
    for side in zip(*layouts, strict=True):
        pairs = combinations(zip(side, offsets, strict=True), 2)
        shared = [(a - mean) * (b - mean) for (one, a), (other, b) in pairs if one == other]
        total += fmean(shared) if shared else inf
    return max(total, 0)
