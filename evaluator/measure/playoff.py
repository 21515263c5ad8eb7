"""Find the best of a few assignments that are close, in a given time."""

import time
from collections.abc import Sequence
from functools import partial
from math import inf

from ..build.code import Binary
from ..project.regions import Assignment
from .evaluator import Evaluator
from .knockout import knockout, mean_ratio
from .sampler import Sampler


def playoff(evaluator: Evaluator, builds: Sequence[Assignment], seconds: float) -> list[float]:
    """Each one's objective over that of the first, or infinity if it fails or is knocked out."""
    baselines, ends = evaluator.baselines, time.monotonic() + seconds
    linked = evaluator.bench.map(baselines.linked, builds)
    codes = [each.code.identity if isinstance(each, Binary) else "" for each in linked]
    binaries = [each for each in linked if isinstance(each, Binary)]
    layouts = {each.code.identity: each.layouts for each in binaries}

    def played(sampler: Sampler) -> dict[str, float]:
        entrants, left = knockout(sampler, layouts, ends - time.monotonic(), codes[0])
        return {code: mean_ratio(entrants[code]) for code in left}

    try:
        on_target = partial(baselines.sampler.on, evaluator.bench.target, timed=True)
        ratios = on_target(played) if len(layouts) > 1 else dict.fromkeys(layouts, 1.0)
    finally:
        for binary in binaries:
            binary.delete()
    return [ratios.get(code, inf) for code in codes]
