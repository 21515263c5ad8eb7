"""Make the standard builds, the likeliest winners first, and leave out those that cannot win."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import inf

from ...graphs import Level
from ..build.builder import Builder
from ..build.code import Binary
from ..build.joins import find_joins
from ..build.workbench import Workbench
from ..errors import InputError
from ..metrics import Metric, sampled
from ..outcome import Failure, Outcome, Status
from ..project.regions import Assignment
from ..project.standards import (
    OWN,
    ByClang,
    Enhanced,
    Standard,
    enhanced,
    has_lto,
    has_pgo,
    level_of,
)
from .counts import check_can_count, counting_compiles, profile_at
from .sampler import Sampler

log = logging.getLogger(__name__)

_FOR_SPEED = Level.O3, Level.O2, Level.Os, Level.O1, Level.Oz, Level.O0
_FOR_SIZE = Level.Oz, Level.Os, Level.O2, Level.O1, Level.O3, Level.O0
_FAVOURITES = 2
# Any other level gets LTO and PGO only if it comes this close to the best one without them.
_CLOSE = 1.05
_GLANCES = 3
OUT_OF_TIME = "the time for standard builds was spent"


@dataclass(frozen=True, slots=True)
class Selection:
    """Which standard builds to make: `only` these and the project's own, or else all that may win.

    Then those that are not `needed` are left out from the monotonic time `until`. Finding the best
    has `timing` seconds.
    """

    only: Collection[ByClang] | None = None
    needed: Collection[Level] = ()
    until: float = inf
    timing: float = 12.0


class Ladder:
    """`binaries` has those that were built, and `unbuilt` says why each of the others was not.

    Call `begin`, and with a sampler for what that built, `climb`.
    """

    def __init__(
        self,
        bench: Workbench,
        builder: Builder,
        objectives: Sequence[Metric],
        selection: Selection,
        link: Callable[[Assignment], Binary],
    ) -> None:
        self.binaries: dict[Standard, Binary] = {}
        self.unbuilt: dict[Standard, Outcome] = {}
        self._bench, self._builder, self._link = bench, builder, link
        self._objectives, self._selection = objectives, selection
        self._levels = _FOR_SIZE if objectives[0].exact else _FOR_SPEED
        graph = builder.graph
        lto = graph.wants_lto and graph.modules is graph.files  # or every level has it already
        pgo = bool(graph.command and sampled(objectives)) if graph.pgo is None else graph.pgo
        pgo &= not builder.commands.is_firmware
        offered = (e for e in Enhanced if lto >= has_lto(e) and pgo >= has_pgo(e))
        self._due: list[ByClang] = (
            [*Level, *offered] if selection.only is None else [*selection.only]
        )
        self._values: dict[Level, float] = {}
        self._works = {"LTO": any(map(has_lto, self._due)), "PGO": any(map(has_pgo, self._due))}

    def begin(self) -> None:
        """What it takes to learn the right output."""
        if not self._builder.graph.recording:
            self._build([each for each in self._due if isinstance(each, Level)])
            return
        if self._due:
            self._bench.progress.stage("compiling with clang")
            self._leave_what_clang_cannot_do()
        self._build([OWN])

    def climb(self, sampler: Sampler) -> None:
        if not self._builder.graph.tunable:
            self._leave_out([e for e in self._due if isinstance(e, Enhanced)], "nothing is tuned")
        longest = 0.0
        for rung in self._rungs(sampler):
            began, wanted = time.monotonic(), [each for each in rung if each in self._due]
            if began + longest > self._selection.until:
                self._prepare([each for each in wanted if each is self._favourite], sampler)
                needed = self._favourite, self._levels[0], *self._selection.needed
                wanted = [each for each in wanted if each in self._due]
                self._leave_out([each for each in wanted if each not in needed], OUT_OF_TIME)
            if wanted := [each for each in wanted if each in self._due]:
                self._bench.progress.stage(f"building {', '.join(each.flag for each in wanted)}")
                self._prepare(wanted, sampler)
                self._build([each for each in wanted if each in self._due])
                longest = time.monotonic() - began

    @property
    def _favourite(self) -> ByClang:
        return enhanced(self._levels[0], self._works["LTO"], self._works["PGO"])

    def _rungs(self, sampler: Sampler) -> Iterator[Sequence[ByClang]]:
        """Two at a time, so that a program of one large file keeps two cores busy."""
        favourites, others = self._levels[:_FAVOURITES], self._levels[_FAVOURITES:]
        for level in favourites:
            yield [level]
            yield [enhanced(level, True, True), enhanced(level, False, True)]
        yield [enhanced(level, True, False) for level in favourites]
        yield from (others[:2], others[2:])
        for level in (each for each in others if each is not Level.O0):
            variants = [each for each in self._due if isinstance(each, Enhanced) and level in each]
            if variants and (why := self._why_it_loses(level, sampler)):
                self._leave_out(variants, why)
            yield variants

    def _why_it_loses(self, level: Level, sampler: Sampler) -> str:
        """With several objectives, it may still be wanted."""
        if self._selection.only is not None or len(self._objectives) > 1:
            return ""
        if level not in self.binaries:
            return self.unbuilt[level].message
        self._values = self._values or self._glance(sampler)
        best = min(self._values, key=lambda each: self._values[each])
        is_close = self._values[level] <= _CLOSE * self._values[best]
        return "" if is_close else f"without LTO or PGO, its level is well behind {best.flag}"

    def _glance(self, sampler: Sampler) -> dict[Level, float]:
        """Roughly, the objective at each level that has been built."""
        objective, built = self._objectives[0], [e for e in self._levels[:-1] if e in self.binaries]
        if not objective.raced:
            sizes = {level: self.binaries[level].sizes() for level in built}
            return {level: each.get(objective, 1) for level, each in sizes.items()}
        paths = [self.binaries[level].path for level in built]

        def least(own: Sampler) -> list[float]:
            rounds = [own.sample(paths, turn) for turn in range(_GLANCES)]
            each = zip(*rounds, strict=True)
            return [min(inf if isinstance(v, Failure) else v for v in some) for some in each]

        values = replace(sampler, metric=objective).on(self._bench.target, least, timed=True)
        return dict(zip(built, values, strict=True))

    def _leave_what_clang_cannot_do(self) -> None:
        level, builder = self._first_level, self._builder
        self._compile([level])
        builder.leave_what_clang_cannot_do(level)

    @property
    def _first_level(self) -> Level:
        """One that is compiled in any case, if there is one."""
        known = (e for e in self._levels if e in self._due or e in self.binaries)
        return next(known, self._levels[0])

    def _prepare(self, wanted: Sequence[ByClang], sampler: Sampler) -> None:
        """Find the joins and the profiles that they lack. What fails takes its builds with it."""
        bench, builder = self._bench, self._builder
        if any(map(has_lto, wanted)) and builder.graph.recording and not builder.graph.joins:
            try:
                builder.extend(joins=find_joins(bench, builder, self._first_level))
            except Failure as failure:
                self._do_without("LTO", builder.graph.lto, filter(has_lto, self._due), failure)
        for level in {level_of(each) for each in wanted if has_pgo(each) and each in self._due}:
            try:
                if level not in (known := builder.graph.profiles):
                    bench.map(lambda work: work(), counting_compiles(builder, level))
                    builder.extend(
                        profiles={**known, level: profile_at(bench, builder, sampler, level)}
                    )
            except Failure as failure:
                self._do_without("PGO", builder.graph.pgo, filter(has_pgo, self._due), failure)

    def _do_without(
        self, what: str, asked: bool | None, lost: Iterable[ByClang], failure: Failure
    ) -> None:
        cause = f"{what} cannot be used: {failure}"
        if asked or self._selection.only is not None:
            raise InputError(cause)
        log.warning("%s", cause)
        self._works[what] = False
        self._leave_out(list(lost), cause)

    def _leave_out(self, standards: Sequence[ByClang], why: str) -> None:
        self.unbuilt |= dict.fromkeys(standards, Outcome(Status.SKIPPED, message=why))
        self._due = [each for each in self._due if each not in standards]

    def _compile(self, standards: Sequence[Standard]) -> None:
        """With the counting code of those levels whose profiles come next, if it can run."""
        builder, works = self._builder, self._builder.compiles_for(standards)
        for level in (each for each in standards if isinstance(each, Level)):
            is_next = level in self._levels[:_FAVOURITES] and level not in builder.graph.profiles
            if is_next and enhanced(level, False, True) in self._due and self._can_count:
                works += counting_compiles(builder, level)
        if len(standards) == 1 and has_pgo(standards[0]) and len(works) <= self._bench.cores:
            works += self._compiles_for_a_search(standards[0])  # or a core would be idle
        self._bench.map(lambda work: work(), works)

    def _compiles_for_a_search(self, standard: Standard) -> list[Callable[[], object]]:
        builder, level = self._builder, self._levels[0]
        modules = (m for m in builder.graph.modules_in(Assignment(standard)) if m.step.tunable)
        return builder.maker.compiles_in(
            partial(builder.commands.untouched, m, level) for m in modules
        )

    @property
    def _can_count(self) -> bool:
        [found] = self._bench.map(lambda _: check_can_count(self._bench, self._builder), [None])
        return not isinstance(found, Failure)

    def _build(self, standards: Sequence[Standard]) -> None:
        self._compile(standards)
        built = self._bench.map(self._link, map(Assignment, standards))
        for standard, result in zip(standards, built, strict=True):
            if isinstance(result, Binary):
                self.binaries[standard] = result
            else:
                self.unbuilt[standard] = result.outcome()
        self._due = [each for each in self._due if each not in standards]
