"""Decide, on fresh runs, whether one binary is faster than another."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from math import inf
from pathlib import Path
from random import Random
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import Any

from ..build.code import copy_binary, delete_binary
from .race import Layouts
from .sampler import Sampler

CONFIDENCE = 0.99
# The whole interval must clear this: a smaller gain can be real now and gone in an hour.
LEAST_GAIN = 1.01
# The interval needs 8 blocks to have ends at all.
LEAST_PAIRS, _MOST_PAIRS = 10, 120
MOST_SECONDS = 30
_PAIRS_PER_BLOCK, _IN_BLOCKS_FROM = 3, 60
_FINEST_TICK = 1e-9

TimePair = Callable[[Path, Path, int, bool], tuple[float, float]]
"""Time a baseline and a winner on a turn's core; the flag says that the winner goes first."""


@dataclass(frozen=True, slots=True)
class Confirmation:
    """`speedup` is baseline / winner. The samples are seconds, or for a size, one exact value."""

    speedup: float
    interval: tuple[float, float]
    improved: bool
    baseline_samples: tuple[float, ...]
    samples: tuple[float, ...]

    @classmethod
    def exact(cls, baseline: float, winner: float) -> "Confirmation":
        speedup = baseline / winner
        return cls(speedup, (speedup, speedup), speedup > 1, (baseline,), (winner,))

    @classmethod
    def timed(
        cls, *programs: tuple[Sequence[float], Sequence[float]], clocked: bool = True
    ) -> "Confirmation":
        """From as many baseline and winner samples of each program, by their geometric mean.

        Samples that are `clocked` often tie, but their ratio is known only to a tick of the clock.
        """
        blocks = _means([_blocks(before, after) for before, after in programs])
        speedup, (low, high) = median(blocks), median_interval(blocks)
        blur = mean_of([_blur(*sides) for sides in programs]) if clocked else 1
        interval = min(low, speedup / blur), max(high, speedup * blur)
        before, after = (_means(side) for side in zip(*programs, strict=True))
        return cls(speedup, interval, interval[0] >= LEAST_GAIN, before, after)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Confirmation":
        samples = tuple(data["baseline_samples"]), tuple(data["samples"])
        return cls(data["speedup"], tuple(data["interval"]), data["improved"], *samples)


def affordable_pairs(sampler: Sampler, seconds: float = MOST_SECONDS) -> int:
    return sampler.affordable(2, LEAST_PAIRS, _MOST_PAIRS, seconds)


def confirm(
    time_pair: TimePair,
    baseline: Layouts,
    winner: Layouts,
    pairs: int,
    scratch: Path,
    clocked: bool = True,
    more: Callable[[], int] = int,
) -> Confirmation:
    """Time `pairs` pairs of runs, in blocks that count as one observation each.

    Each block takes another layout of both, and new copies of those files, because two copies of
    one binary can differ steadily with where their pages land. A coin orders the layouts, the
    copying and each pair. So without a real difference a block is as likely to favour either,
    however the noise drifts.

    If they show a gain and cannot prove it, `more` says how many to add, once. Each look errs
    towards a gain at most one time in 200.
    """
    timed = _timed_pairs(time_pair, baseline, winner, pairs, _per_block(pairs), scratch)
    found = Confirmation.timed(_sides(timed), clocked=clocked)
    if found.improved or found.speedup < LEAST_GAIN:
        return found
    # The blocks must keep their size.
    most = inf if _per_block(pairs) > 1 else _IN_BLOCKS_FROM - 1 - pairs
    timed += _timed_pairs(
        time_pair, baseline, winner, int(min(more(), most)), _per_block(pairs), scratch
    )
    return Confirmation.timed(_sides(timed), clocked=clocked)


def _sides(pairs: Sequence[tuple[float, float]]) -> tuple[list[float], list[float]]:
    return [before for before, _ in pairs], [after for _, after in pairs]


def _timed_pairs(
    time_pair: TimePair,
    baseline: Layouts,
    winner: Layouts,
    pairs: int,
    per_block: int,
    scratch: Path,
) -> list[tuple[float, float]]:
    coin, timed = Random(), []
    with TemporaryDirectory(dir=scratch) as folder:
        layouts = zip(_dealt(baseline, coin), _dealt(winner, coin), strict=True)
        for turn, originals in enumerate(islice(layouts, pairs // per_block)):
            copies = [Path(folder, f"{turn}{side}") for side in "ab"]
            coin.shuffle(copies)
            for copy, original in sorted(zip(copies, originals, strict=True)):
                copy_binary(original, copy)
            timed += [
                time_pair(copies[0], copies[1], turn, coin.random() < 0.5) for _ in range(per_block)
            ]
            for copy in copies:
                delete_binary(copy)
    return timed


def _dealt(layouts: Layouts, coin: Random) -> Iterator[Path]:
    while True:
        yield from coin.sample(layouts, len(layouts))


def _per_block(pairs: int) -> int:
    return _PAIRS_PER_BLOCK if pairs >= _IN_BLOCKS_FROM else 1


def _blocks(before: Sequence[float], after: Sequence[float]) -> list[float]:
    ratios, size = [b / a for b, a in zip(before, after, strict=True)], _per_block(len(before))
    return [median(ratios[start : start + size]) for start in range(0, len(ratios), size)]


def _blur(before: Sequence[float], after: Sequence[float]) -> float:
    """The factor by which half a tick on each side changes their ratio."""
    steps = (b - a for side in (before, after) for a, b in pairwise(sorted(set(side))))
    tick = min(steps, default=_FINEST_TICK)
    return (1 + tick / 2 / median(before)) * (1 + tick / 2 / median(after))


def _means(rows: Sequence[Sequence[float]]) -> tuple[float, ...]:
    return tuple(mean_of(column) for column in zip(*rows, strict=True))


def mean_of(values: Sequence[float]) -> float:
    """The geometric mean, which for equal values has no rounding error."""
    return min(values) if len(set(values)) == 1 or 0 in values else geometric_mean(values)


def median_interval(values: Sequence[float]) -> tuple[float, float]:
    """The sign test's interval, which assumes nothing about the shape of the noise."""
    from scipy.special import bdtr  # the binomial distribution, without scipy.stats's 1 s import

    ordered, count = sorted(values), len(values)
    tail = (1 - CONFIDENCE) / 2
    outside = sum(1 for below in range(count) if bdtr(below, count, 0.5) <= tail)
    return (ordered[outside - 1], ordered[-outside]) if outside else (0.0, inf)
