"""Which files of a program matter: where its time goes, or its size."""

import logging
import time
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from struct import iter_unpack
from typing import NamedTuple

from ...graphs import Level
from ..llvm.elf import ARM, FILE, FUNCTION, LOCAL, Elf
from ..llvm.objects import summarise_object
from ..metrics import TIME
from ..outcome import Failure, Status
from ..project.graph import Module
from ..project.regions import OWN, Assignment
from .evaluator import Evaluator
from .levels import ranked_levels
from .sampler import Sampler

log = logging.getLogger(__name__)

_SAMPLER = Path(__file__).with_name("hotspots.c")
_ENOUGH, _TOO_FEW, _SECONDS = 1000, 30, 10.0


class _Function(NamedTuple):
    """`file` is the name of its source, for one that is local."""

    start: int
    size: int
    name: str
    file: str | None


def file_shares(evaluator: Evaluator) -> dict[str, float]:
    """Of each tunable file in the best level's build, the largest first. They add up to 1."""
    builder, ranked = (
        evaluator.builder,
        ranked_levels(evaluator.baselines.outcomes, evaluator.objectives[0]),
    )
    # The project's own objects may be bitcode, which has no functions to find.
    level = next((each for each in ranked if each is not OWN), Level.O2)
    graph, code = builder.graph, evaluator.bench.call(builder.compile, Assignment(level))
    objects = dict(zip(graph.modules, code.objects, strict=True))
    weights: Mapping[Module, float] = {m: summarise_object(objects[m]).size for m in graph.tunable}
    if evaluator.objectives[0].raced:
        try:
            weights = _sampled(evaluator, objects)
        except Failure as failure:
            name = evaluator.program.name
            log.warning("Taking the largest files of %s, which gave no profile: %s", name, failure)
    kept = defaultdict[str, float](float)
    for module in (module for module in graph.tunable if weights.get(module)):
        kept[str(module.region.file)] += weights[module]  # a file may be compiled twice
    total = sum(kept.values())
    return {file: kept[file] / total for file in sorted(kept, key=lambda file: -kept[file])}


def _sampled(evaluator: Evaluator, objects: Mapping[Module, bytes]) -> dict[Module, float]:
    builder, bench = evaluator.builder, evaluator.bench
    path = bench.call(builder.linker.link_with, list(objects.values()), _SAMPLER)
    recording, native = builder.graph.recording, {m: objects[m] for m in builder.graph.tunable}
    files = [path / each.places[0] for each in recording.products] if recording else [path]
    owners = [_Owners(file.read_bytes(), native) for file in files]

    def owner(note: int) -> Module | None:
        product, offset = divmod(note, 2**48)
        return owners[product].of(offset) if product < len(owners) else None

    def profile(sampler: Sampler) -> list[Counter[Module | None]]:
        counts = [Counter[Module | None]() for _ in sampler.jobs]
        deadline = time.monotonic() + _SECONDS
        while time.monotonic() < deadline and min(each.total() for each in counts) < _ENOUGH:
            if (sample := sampler.noted(path)).fault:
                raise sample.fault
            for each, notes in zip(counts, sample.notes, strict=True):
                each.update(owner(at) for (at,) in iter_unpack("<Q", notes))
        return counts

    timing = replace(evaluator.baselines.sampler, metric=TIME)
    counts, tunable = timing.on(bench.target, profile, timed=False), builder.graph.tunable
    if sum(each[module] for each in counts for module in tunable) < _TOO_FEW:
        raise Failure(Status.SKIPPED, "its runs are too short")
    # Each workload counts alike, as it does in the objective.
    shares = {
        module: sum(each[module] / (each.total() or 1) for each in counts) for module in tunable
    }
    if (own := sum(shares.values()) / len(counts)) < 0.5:
        name = evaluator.program.name
        log.warning("%s spends only %.0f%% of its time in its own sources", name, 100 * own)
    return shares


class _Owners:
    """The module that each address of an executable came from."""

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

    def of(self, offset: int) -> Module | None:
        address = self._base + offset
        if (place := bisect_right(self._starts, address) - 1) < 0:
            return None
        start, size, name, file = self._functions[place]
        # The linker makes hidden functions local.
        module = self._modules.get((file, name, size)) or self._modules.get((None, name, size))
        return module if address < start + size else None


def _functions(elf: Elf) -> Iterator[_Function]:
    file = None
    for name, _, value, size, binding, kind, _ in elf.symbols:
        if kind == FILE:
            file = name
        elif kind == FUNCTION and size:
            start = value & ~int(elf.machine == ARM)  # it marks Thumb code
            yield _Function(start, size, name, file if binding == LOCAL else None)
