"""Find the best of a few builds that are close, in a given time."""

import time
from collections.abc import Mapping, Sequence
from math import ceil, exp, inf, log, log2
from random import Random
from statistics import fmean, median

from ..build.code import Binary
from ..outcome import Failure
from ..project.regions import Assignment
from .evaluator import Evaluator
from .race import Layouts
from .sampler import Sampler

_LEAST_ROUNDS, _MOST_ROUNDS = 2, 24  # before the worse half goes


def playoff(evaluator: Evaluator, builds: Sequence[Assignment], seconds: float) -> list[float]:
    """Each one's objective over that of the first, or infinity if it fails or is knocked out."""
    baselines, ends = evaluator.baselines, time.monotonic() + seconds
    linked = evaluator.bench.map(baselines.linked, builds)
    codes = [each.code.identity if isinstance(each, Binary) else None for each in linked]
    binaries = {code: b for code, b in zip(codes, linked, strict=True) if isinstance(b, Binary)}
    layouts = {code: binary.layouts for code, binary in binaries.items()}

    def played(sampler: Sampler) -> dict[str | None, float]:
        return _play(sampler, layouts, codes[0], ends)

    try:
        ratios = baselines.sampler.on(evaluator.bench.target, played, timed=True)
    finally:
        for binary in (each for each in linked if isinstance(each, Binary)):
            binary.delete()
    return [ratios.get(code, inf) for code in codes]


def _play(
    sampler: Sampler, layouts: Mapping[str | None, Layouts], holder: str | None, ends: float
) -> dict[str | None, float]:
    """All take turns, so that none needs a run of the baseline beside it. The holder stays in."""
    coin, alive, rounds = Random(), list(layouts), list[dict[str | None, float]]()

    def score(code: str | None) -> float:
        return _trimmed_mean([each[code] - median(each[c] for c in alive) for each in rounds])

    for halvings in range(ceil(log2(max(len(alive) - 1, 2))) * (len(alive) > 1), 0, -1):
        share = (ends - time.monotonic()) / halvings
        for _ in range(sampler.affordable(len(alive), _LEAST_ROUNDS, _MOST_ROUNDS, share)):
            turn, order = len(rounds), coin.sample(alive, len(alive))
            paths = [layouts[code][turn % len(layouts[code])] for code in order]
            found = zip(order, sampler.sample(paths, turn), strict=True)
            rounds.append({c: log(value) for c, value in found if not isinstance(value, Failure)})
            alive = [code for code in alive if code in rounds[-1]]
        if halvings > 1:
            rivals = sorted((code for code in alive if code != holder), key=score)
            alive = [code for code in alive if code not in rivals[ceil(len(rivals) / 2) :]]
    if holder not in alive or not rounds:
        return dict.fromkeys(alive, 1.0)
    return {code: exp(_trimmed_mean([r[code] - r[holder] for r in rounds])) for code in alive}


def _trimmed_mean(values: Sequence[float]) -> float:
    """Of the middle half."""
    quarter = len(values) // 4
    return fmean(sorted(values)[quarter : len(values) - quarter])
