"""Time several builds in rounds, and let the worse half go until two are left.

All take turns, so that none needs a run of the baseline beside it, and the best get the most runs.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from math import ceil, exp, log, log2
from random import Random
from statistics import fmean, median

from ..outcome import Failure
from .race import Entrant, Layouts
from .sampler import Sampler

_ROUNDS, _ROUNDS_TOGETHER = (3, 24), (2, 8)  # between two cuts, at least and at most


def knockout(
    sampler: Sampler, layouts: Mapping[str, Layouts], seconds: float, holder: str | None = None
) -> tuple[dict[str, Entrant], list[str]]:
    """Each one's samples, and those that are left. A `holder` stays in, unless it fails.

    Their baseline is the holder, or else the fastest in each round of those that are left. A run
    of theirs that was disturbed would flatter all who went out early, on few samples.
    """
    entrants, coin = {name: Entrant(own) for name, own in layouts.items()}, Random()
    alive, ends = list(entrants), time.monotonic() + seconds
    least, most = _ROUNDS_TOGETHER if sampler.is_together else _ROUNDS
    for stages in range(ceil(log2(max(len(alive) - bool(holder), 2))), 0, -1):
        share = (ends - time.monotonic()) / stages
        for _ in range(sampler.affordable(len(alive), least, most, share)):
            _play(sampler, [entrants[name] for name in coin.sample(alive, len(alive))])
            alive = [name for name in alive if not entrants[name].failure]
        _set_against(entrants, alive, median)
        rivals = sorted((n for n in alive if n != holder), key=lambda n: mean_ratio(entrants[n]))
        out = rivals[ceil(len(rivals) / 2) :] if stages > 1 else []
        alive = [name for name in alive if name not in out]
    _set_against(entrants, [holder] if holder and holder in alive else alive, min)
    return entrants, alive


def mean_ratio(entrant: Entrant) -> float:
    """Of the middle half of its ratios, which varies less than their median."""
    quarter = len(ratios := sorted(entrant.ratios)) // 4
    return exp(fmean(map(log, ratios[quarter : len(ratios) - quarter])))


def _play(sampler: Sampler, entrants: Sequence[Entrant]) -> None:
    turn = len(entrants[0].samples) if entrants else 0
    results = sampler.sample([each.layouts[turn % len(each.layouts)] for each in entrants], turn)
    for each, result in zip(entrants, results, strict=True):
        if isinstance(result, Failure):
            each.failure = result
        else:
            each.samples.append(result)


def _set_against(
    entrants: Mapping[str, Entrant], names: Sequence[str], pick: Callable[[Sequence[float]], float]
) -> None:
    usual = list(map(pick, zip(*(entrants[name].samples for name in names), strict=True)))
    for each in entrants.values():
        each.baseline_samples = usual[: len(each.samples)]
