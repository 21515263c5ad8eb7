"""Which files of a program matter: where its time goes, or its size."""

import logging
import time
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from struct import iter_unpack
from typing import NamedTuple

from .evaluator import Evaluator
from .llvm.elf import ARM, FILE, FUNCTION, LOCAL, Elf
from .llvm.objects import summarise
from .outcome import Failure, Objective, Status
from .running.target import Target

log = logging.getLogger(__name__)

HOT_SHARE = 0.9
_SAMPLER = Path(__file__).with_name("hotspots.c")
_ENOUGH, _TOO_FEW, _SECONDS = 1000, 30, 10.0


class _Function(NamedTuple):
    """`file` is the name of its source, for one that is local."""

    start: int
    size: int
    name: str
    file: str | None


def file_shares(evaluator: Evaluator) -> dict[Path, float]:
    """Of each tunable file in the best level's build, the largest first. They add up to 1."""
    recipe = evaluator.builder.recipe
    objects = dict(zip(recipe.units, evaluator.baselines.binary.code.objects, strict=True))
    weights: Mapping[Path, float] = {unit: summarise(data).size for unit, data in objects.items()}
    if evaluator.objectives[0] not in (Objective.SIZE, Objective.COMPILE_TIME):
        try:
            weights = _sampled(evaluator, objects)
        except Failure as failure:
            name = evaluator.program.name
            log.warning("Taking the largest files of %s, which gave no profile: %s", name, failure)
    kept = {unit: weights[unit] for unit in recipe.tunable if weights.get(unit)}
    total = sum(kept.values())
    return {unit: kept[unit] / total for unit in sorted(kept, key=lambda unit: -kept[unit])}


def hottest(shares: Mapping[str, float]) -> list[str]:
    """The fewest that hold `HOT_SHARE`."""
    chosen: list[str] = []
    for file in sorted(shares, key=lambda file: -shares[file]):
        if sum(shares[each] for each in chosen) < HOT_SHARE:
            chosen.append(file)
    return chosen


def _sampled(evaluator: Evaluator, objects: Mapping[Path, bytes]) -> dict[Path, float]:
    builder, bench = evaluator.builder, evaluator.bench
    [path] = bench.map(
        lambda each: builder.linker.link_with(each, _SAMPLER), [list(objects.values())]
    )
    if isinstance(path, Failure):
        raise path
    owner = _Owners(path.read_bytes(), objects)

    def profile(target: Target) -> list[Counter[Path | None]]:
        sampler = replace(evaluator.baselines.sampler, target=target, metric=Objective.TIME)
        counts, deadline = (
            [Counter[Path | None]() for _ in sampler.jobs],
            time.monotonic() + _SECONDS,
        )
        while time.monotonic() < deadline and min(each.total() for each in counts) < _ENOUGH:
            if (sample := sampler.noted(path)).fault:
                raise sample.fault
            for each, notes in zip(counts, sample.notes, strict=True):
                each.update(owner.of(at) for (at,) in iter_unpack("<Q", notes))
        return counts

    counts, tunable = bench.measure(profile, timed=False), builder.recipe.tunable
    if sum(each[unit] for each in counts for unit in tunable) < _TOO_FEW:
        raise Failure(Status.SKIPPED, "its runs are too short")
    # Each workload counts alike, as it does in the objective.
    shares = {unit: sum(each[unit] / (each.total() or 1) for each in counts) for unit in tunable}
    if (own := sum(shares.values()) / len(counts)) < 0.5:
        name = evaluator.program.name
        log.warning("%s spends only %.0f%% of its time in its own sources", name, 100 * own)
    return shares


class _Owners:
    """The unit that each address of an executable came from."""

    def __init__(self, executable: bytes, objects: Mapping[Path, bytes]) -> None:
        elf = Elf(executable)
        first = min(elf.allocated.values(), key=lambda section: section.address)
        self._base = first.address - first.offset
        self._functions: Sequence[_Function] = sorted(_functions(elf), key=lambda f: f.start)
        self._starts = [function.start for function in self._functions]
        self._units: dict[tuple[str | None, str, int], Path] = {}
        for unit, data in objects.items():  # of an inline function, the linker keeps the first
            for function in _functions(Elf(data)):
                self._units.setdefault((function.file, function.name, function.size), unit)

    def of(self, offset: int) -> Path | None:
        address = self._base + offset
        if (place := bisect_right(self._starts, address) - 1) < 0:
            return None
        start, size, name, file = self._functions[place]
        # The linker makes hidden functions local.
        unit = self._units.get((file, name, size)) or self._units.get((None, name, size))
        return unit if address < start + size else None


def _functions(elf: Elf) -> Iterator[_Function]:
    file = None
    for name, _, value, size, binding, kind, _ in elf.symbols:
        if kind == FILE:
            file = name
        elif kind == FUNCTION and size:
            start = value & ~int(elf.machine == ARM)  # it marks Thumb code
            yield _Function(start, size, name, file if binding == LOCAL else None)
