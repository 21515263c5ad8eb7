"""Decide, on fresh runs, whether one binary is faster than another."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from math import inf
from pathlib import Path
from random import Random
from statistics import geometric_mean, median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from ..build.code import copy_binary, delete_binary
from ..metrics import gain_of
from .intervals import LayoutPair, margin_of, median_interval
from .race import Layouts
from .sampler import Sampler

# A gain must be proven to clear this: a smaller gain can be real now and gone in an hour.
LEAST_GAIN = 1.01
# The test needs 8 blocks to prove anything.
LEAST_PAIRS, _MOST_PAIRS = 10, 120
MOST_SECONDS = 30
_PAIRS_PER_BLOCK, _IN_BLOCKS_FROM = 3, 60
_FINEST_TICK = 1e-9

TimePair = Callable[[Path, Path, int, bool], tuple[float, float]]
"""Time a baseline and a winner on a turn's core; the flag says that the winner goes first."""


@dataclass(frozen=True, slots=True)
class Confirmation:
    """`speedup` is baseline / winner. The samples are seconds, or for a size, one exact value.

    The `interval` is where a later timing is likely to fall.
    """

    speedup: float
    interval: tuple[float, float]
    improved: bool
    baseline_samples: tuple[float, ...]
    samples: tuple[float, ...]

    @classmethod
    def exact(cls, baseline: float, winner: float) -> "Confirmation":
        speedup = gain_of(baseline, winner)
        return cls(speedup, (speedup, speedup), speedup > 1, (baseline,), (winner,))

    @property
    def is_exact(self) -> bool:
        return len(self.samples) == 1

    @classmethod
    def timed(
        cls,
        *programs: tuple[Sequence[float], Sequence[float]],
        clocked: bool = True,
        layouts: Sequence[LayoutPair] = (),
    ) -> "Confirmation":
        """From as many baseline and winner samples of each program, by their geometric mean.

        Samples that are `clocked` often tie, but their ratio is known only to a tick of the clock.
        `layouts` has those of each block.
        """
        blocks = _means([_blocks(before, after) for before, after in programs])
        speedup, (low, _) = median(blocks), median_interval(blocks)
        blur = mean_of([_blur(*sides) for sides in programs]) if clocked else 1
        margin = max(margin_of(blocks, layouts, drifts=clocked), blur)
        improved = min(low, speedup / blur) >= LEAST_GAIN and speedup > margin
        before, after = (_means(side) for side in zip(*programs, strict=True))
        return cls(speedup, (speedup / margin, speedup * margin), improved, before, after)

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
    found = _judged(timed, clocked)
    if found.improved or found.speedup < LEAST_GAIN:
        return found
    # The blocks must keep their size.
    most = inf if _per_block(pairs) > 1 else _IN_BLOCKS_FROM - 1 - pairs
    timed += _timed_pairs(
        time_pair, baseline, winner, int(min(more(), most)), _per_block(pairs), scratch
    )
    return _judged(timed, clocked)


def surer(alone: Confirmation, together: Confirmation) -> Confirmation:
    """Users run a program alone. Runs together count only if they say the same, more precisely."""
    (low, high), (least, most) = alone.interval, together.interval
    return together if low <= together.speedup <= high and most / least < high / low else alone


class _Pair(NamedTuple):
    before: float
    after: float
    layouts: LayoutPair


def _judged(pairs: Sequence[_Pair], clocked: bool) -> Confirmation:
    sides = [each.before for each in pairs], [each.after for each in pairs]
    layouts = [each.layouts for each in pairs[:: _per_block(len(pairs))]]
    return Confirmation.timed(sides, clocked=clocked, layouts=layouts)


def _timed_pairs(
    time_pair: TimePair,
    baseline: Layouts,
    winner: Layouts,
    pairs: int,
    per_block: int,
    scratch: Path,
) -> list[_Pair]:
    coin, timed = Random(), []
    with TemporaryDirectory(dir=scratch) as folder:
        layouts = zip(_dealt(baseline, coin), _dealt(winner, coin), strict=True)
        for turn, originals in enumerate(islice(layouts, pairs // per_block)):
            copies = [Path(folder, f"{turn}{side}") for side in "ab"]
            coin.shuffle(copies)
            for copy, original in sorted(zip(copies, originals, strict=True)):
                copy_binary(original, copy)
            timed += [
                _Pair(*time_pair(copies[0], copies[1], turn, coin.random() < 0.5), originals)
                for _ in range(per_block)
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
