"""Which files and functions of a program matter: where its time goes, or its size."""

import logging
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from struct import iter_unpack
from typing import NamedTuple, TypeVar

from ..llvm.elf import ARM, FILE, FUNCTION, LOCAL, Elf
from ..llvm.objects import summarise_object
from ..metrics import TIME
from ..outcome import Failure, Status
from ..project.graph import Module
from ..project.regions import Assignment, Region
from ..project.standards import ByClang
from .evaluator import Evaluator
from .sampler import Sampler

log = logging.getLogger(__name__)

_Key = TypeVar("_Key")
_SAMPLER = Path(__file__).with_name("hotspots.c")
_ENOUGH, _ROUGH, _TOO_FEW, _SECONDS = 1000, 100, 30, 10.0


class _Function(NamedTuple):
    """`file` is the name of its source, for one that is local."""

    start: int
    size: int
    name: str
    file: str | None


_Place = tuple[Module, str]


def file_shares(evaluator: Evaluator, standard: ByClang) -> dict[str, float]:
    """Of each tunable file in a build without LTO, the largest first. They add up to 1."""
    kept = defaultdict[str, float](float)
    for region, share in function_shares(evaluator, standard).items():
        kept[str(region.file)] += share
    return _largest_first(kept)


def function_shares(evaluator: Evaluator, standard: ByClang) -> dict[Region, float]:
    """Of each function in that build, the largest first. They add up to 1."""
    builder, assignment = evaluator.builder, Assignment(standard)
    code = evaluator.bench.call(builder.compile, assignment)
    objects = dict(zip(builder.graph.modules_in(assignment), code.objects, strict=True))
    tuned = {m: data for m, data in objects.items() if m.step.tunable and not m.in_join}
    weights: Mapping[_Place, float] = {}
    if evaluator.objectives[0].raced and not builder.commands.is_firmware:
        try:
            weights = _sampled(evaluator, code.objects, tuned)
        except Failure as failure:
            name = evaluator.program.name
            log.warning("Taking the largest parts of %s, which gave no profile: %s", name, failure)
    kept = defaultdict[Region, float](float)
    for (module, function), weight in (weights or dict(_sizes(tuned))).items():
        kept[Region(module.region.file, function)] += weight  # a file may be compiled twice
    return _largest_first(kept)


def _largest_first(weights: Mapping[_Key, float]) -> dict[_Key, float]:
    total, keys = sum(weights.values()), sorted(weights, key=lambda key: -weights[key])
    return {key: weights[key] / total for key in keys if weights[key]}


def _sizes(objects: Mapping[Module, bytes]) -> Iterator[tuple[_Place, float]]:
    """A file's data has no function's name."""
    for module, data in objects.items():
        sizes = {function.name: function.size for function in _functions(Elf(data))}
        sizes[""] = max(summarise_object(data).size - sum(sizes.values()), 0)
        yield from (((module, name), size) for name, size in sizes.items())


def _sampled(
    evaluator: Evaluator, objects: Sequence[bytes], tuned: Mapping[Module, bytes]
) -> dict[_Place, float]:
    builder, bench = evaluator.builder, evaluator.bench
    path = bench.call(builder.linker.link_with, objects, _SAMPLER)
    recording = builder.graph.recording
    files = [path / each.places[0] for each in recording.products] if recording else [path]
    owners = [_Owners(file.read_bytes(), tuned) for file in files]

    def owner(note: int) -> _Place | None:
        product, offset = divmod(note, 2**48)
        return owners[product].of(offset) if product < len(owners) else None

    def profile(sampler: Sampler) -> list[Counter[_Place | None]]:
        counts = [Counter[_Place | None]() for _ in sampler.jobs]
        began, seconds = time.monotonic(), evaluator.part_of_the_time(0.01, _SECONDS)
        while min(each.total() for each in counts) < _ENOUGH:
            if (sample := sampler.noted(path)).fault:
                raise sample.fault
            for each, notes in zip(counts, sample.notes, strict=True):
                each.update(owner(at) for (at,) in iter_unpack("<Q", notes))
            # A search of the wrong functions would waste more than this does.
            is_rough = sum(n for each in counts for place, n in each.items() if place) < _ROUGH
            if time.monotonic() - began > (_SECONDS if is_rough else seconds):
                break
        return counts

    timing = replace(evaluator.baselines.sampler, metric=TIME)
    counts = timing.on(bench.target, profile, timed=False)
    places = dict.fromkeys(place for each in counts for place in each if place)
    if sum(each[place] for each in counts for place in places) < _TOO_FEW:
        raise Failure(Status.SKIPPED, "its runs are too short")
    # Each workload counts alike, as it does in the objective.
    shares = {place: sum(each[place] / (each.total() or 1) for each in counts) for place in places}
    if (own := sum(shares.values()) / len(counts)) < 0.5:
        name = evaluator.program.name
        log.warning("%s spends only %.0f%% of its time in its own sources", name, 100 * own)
    return shares


class _Owners:
    """The module and the function that each address of an executable came from."""

    def __init__(self, executable: bytes, objects: Mapping[Module, bytes]) -> None:
        elf = Elf(executable)
        first = min(elf.allocated.values(), key=lambda section: section.address)
        self._base = first.address - first.offset
        self._functions: Sequence[_Function] = sorted(_functions(elf), key=lambda f: f.start)
        self._starts = [function.start for function in self._functions]
        self._modules: dict[tuple[str | None, str, int], Module] = {}
        for module, data in objects.items():  # of an inline function, the linker keeps the first
            for function in _functions(Elf(data)):
                self._modules.setdefault((function.file, function.name, function.size), module)

    def of(self, offset: int) -> _Place | None:
        address = self._base + offset
        if (place := bisect_right(self._starts, address) - 1) < 0:
            return None
        start, size, name, file = self._functions[place]
        # The linker makes hidden functions local.
        module = self._modules.get((file, name, size)) or self._modules.get((None, name, size))
        return (module, name) if module and address < start + size else None


def _functions(elf: Elf) -> Iterator[_Function]:
    file = None
    for name, _, value, size, binding, kind, _ in elf.symbols:
        if kind == FILE:
            file = name
        elif kind == FUNCTION and size:
            start = value & ~int(elf.machine == ARM)  # it marks Thumb code
            yield _Function(start, size, name, file if binding == LOCAL else None)
