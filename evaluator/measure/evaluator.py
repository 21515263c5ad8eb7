"""The one path from an assignment to its outcome: compile, deduplicate, link, check, measure."""

import shutil
import time
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import inf
from statistics import median
from threading import Lock
from typing import Self

from ..build.builder import Builder
from ..build.code import Binary, Code
from ..build.linker import FEW_LAYOUTS
from ..build.own_compiler import with_compiler_defaults
from ..build.workbench import Workbench
from ..capture.recorder import record
from ..errors import InputError
from ..host.interrupts import uninterrupted, wait_for
from ..metrics import COMPILE_TIME, TIME, Metric
from ..outcome import SOUND, Failure, Outcome, Status
from ..project.program import Program
from ..project.regions import Assignment
from ..project.standards import ByClang
from ..settings.constraints import Constraint, constrained
from ..settings.measurement import Limits
from ..targets.runner import Runner
from .baselines import Baselines
from .confirmation import MOST_SECONDS
from .environment import environment_of
from .firmware import check_emulable, on_its_chip
from .gauge import Gauge
from .ladder import Selection
from .leaders import Leaders
from .levels import Footing
from .profiler import Profiler
from .reference import FIRST_TIMEOUT

Outcomes = Iterator[Outcome | None]
"""Outcomes in order. A None says that the work goes on, and that nothing is being timed here."""


@dataclass(eq=False)
class _Waiting:
    """New code that is linked, or has failed to be. Once submitted, it has `outcomes` by code."""

    binary: Binary | Failure
    label: str
    outcomes: Future[dict[str, Outcome]] | None = None

    def delete(self) -> None:
        if isinstance(self.binary, Binary):
            self.binary.delete()


class Evaluator:
    """Making one checks the program and measures its baselines, or raises `InputError`.

    It may be told which standard builds alone to make. A project's own build may have so many
    `seconds` for all that follows it, of which the baselines have `spent` some. Whoever shares out
    the rest sets when it `ends`, by the monotonic clock. With `leaders`, it runs only those.
    """

    def __init__(
        self,
        bench: Workbench,
        program: Program,
        objectives: Sequence[Metric] = (TIME,),
        limits: Limits | None = None,
        earlier: Footing | None = None,
        constraints: Sequence[Constraint] = (),
        only: Collection[ByClang] | None = None,
        seconds: float | None = None,
    ) -> None:
        program.check_files()
        limits = limits or Limits()
        wanted = [*objectives, *(each.metric for each in constraints)]
        if program.graph.command:
            bench, program = on_its_chip(bench, _recorded(bench, program, limits, wanted))
        check_emulable(bench.target, program, wanted)
        self.bench, self.program, self.objectives = bench, program, tuple(objectives)
        self.builder = Builder(bench, program.graph, limits)
        recording = program.graph.recording
        self.seconds = seconds if recording else None
        began = recording.built_at if recording else time.monotonic()
        until, timing = began + self.part_of_the_time(0.15, inf), self.part_of_the_time(0.03, 12)
        selection = Selection(only, until=until, timing=timing)
        self.baselines = Baselines(
            bench, self.builder, program, objectives, limits, earlier, constraints, selection
        )
        self.spent, self.ends = time.monotonic() - began, inf
        self.profiler = Profiler(bench, self.builder, self.baselines.sampler)
        self._gauge = Gauge(self.baselines, objectives, self.part_of_the_time(0.02, 30))
        self.leaders: Leaders | None = None
        self._limits = self.baselines.limits
        self._seen: dict[str | None, Outcome] = {}
        self._compiling: set[Future[str | Failure]] = set()
        self._waiting: dict[str, _Waiting] = {}
        self._linking: dict[str, Lock] = {}
        self.remember(self.baselines.outcomes.values())

    @property
    def runs_are_dear(self) -> bool:
        """Whether a run, shared among the target's slots, takes longer than a compile."""
        return self.baselines.sampler.wall / self.bench.target.slots > self.builder.slowest_compile

    @property
    def confirming_seconds(self) -> float:
        """For one comparison on one workload. A front takes many."""
        return self.part_of_the_time(0.03 if len(self.objectives) == 1 else 0.01, MOST_SECONDS)

    def part_of_the_time(self, share: float, most: float) -> float:
        """Seconds for a step that takes what it is given."""
        return min(most, share * (self.seconds or inf))

    def remember(self, outcomes: Iterable[Outcome]) -> None:
        """Take these as measured, so that their code is not run again."""
        for outcome in (outcome for outcome in outcomes if outcome.code):
            self._seen[outcome.code] = _apart_from_compiling(outcome, self._limits)
            self.profiler.remember(outcome)
            self._gauge.remember(outcome)
            if self.leaders:
                self.leaders.remember(outcome)

    def run_all(self) -> None:
        """After a search that ran only its leaders."""
        self.leaders = None
        self._seen = {code: each for code, each in self._seen.items() if not each.not_run}

    def evaluate(self, assignments: Sequence[Assignment]) -> list[Outcome]:
        return list(filter(None, self.stream(assignments)))

    def stream(self, assignments: Sequence[Assignment]) -> Outcomes:
        """The first step starts the compiles, and gives None.

        Unless the target is local, several streams may be under way. Take them in their order.
        """
        compiles = self.bench.start(self._prepare, assignments)
        self._compiling.update(compiles)
        yield None
        if self.bench.target.local:
            wait_for(compiles)
            codes = (each.result() for each in compiles)  # to be measured in this order
            due = {c: self._waiting[c] for c in codes if isinstance(c, str) and c in self._waiting}
            self._waiting = due | self._waiting
        for assignment, compiled in zip(assignments, compiles, strict=True):
            outcome = yield from self._outcome(compiled)
            if not outcome.duplicate and self._only_rounds(assignment, outcome):
                del self._seen[outcome.code]
                outcome = yield from self._outcome(*self.bench.start(self._prepare, [assignment]))
            yield self._with_compile_time(assignment, outcome)

    def abandon(self) -> None:
        """Drop the work on outcomes that nobody will take."""
        with uninterrupted():
            begun = [each for each in self._compiling if not each.cancel()]
        wait_for(begun)
        for each in self._waiting.values():
            if each.outcomes:
                self.bench.target.cancel(each.outcomes)
            each.delete()
        self._compiling.clear()
        self._waiting.clear()

    def remeasure(self, assignments: Sequence[Assignment]) -> list[Outcome]:
        """Time these at length, and the levels with them: `baselines.best` may change."""
        built = self.bench.map(self.baselines.linked, assignments)
        linked = [(a, b) for a, b in zip(assignments, built, strict=True) if isinstance(b, Binary)]
        again = partial(self._gauge.measure_at_length, binaries=[binary for _, binary in linked])
        try:
            found = self.baselines.sampler.on(self.bench.target, again, timed=True)
            if [a for (a, _), o in zip(linked, found, strict=True) if self._only_rounds(a, o)]:
                found = self.baselines.sampler.on(self.bench.target, again, timed=True)
        finally:
            for _, binary in linked:
                binary.delete()
        outcomes = (b.outcome() if isinstance(b, Failure) else found.pop(0) for b in built)
        kept = (constrained(outcome, self._limits) for outcome in outcomes)
        return list(map(partial(self._with_compile_time, tries=3), assignments, kept))

    def rebuild(self, assignment: Assignment) -> Binary:
        """Build with the commands that users are shown, and check the output. Raises `Failure`."""
        return self.checked(self.bench.call(self.builder.replay, assignment), assignment)

    def checked(self, binary: Binary, assignment: Assignment) -> Binary:
        """Raises `Failure` unless its output is right."""
        check = partial(self._gauge.check, binaries=[binary])
        [outcome] = self.baselines.sampler.on(self.bench.target, check, timed=False)
        if not (outcome.ok or self._only_rounds(assignment, outcome)):
            raise Failure(outcome.status, outcome.message)
        return binary

    def check_unchanged(self) -> None:
        """Raise unless the sources still give the baseline, or a gain could be the user's edit."""
        if self.program.graph.recording:  # nobody edits the copy
            return
        [code] = self.bench.map(self.builder.compile_afresh, [self.baselines.best])
        if isinstance(code, Failure) or code.identity != self.baselines.binary.code.identity:
            raise InputError(
                f"{self.program.name} no longer compiles to the code that the study began with: "
                "a source or header changed meanwhile, or a header uses __TIME__"
            )

    def _prepare(self, assignment: Assignment) -> str:
        """Compile it, and link its code if that is new. This runs in a compiling thread."""
        code = self.builder.compile(assignment)
        with self._linking.setdefault(code.identity, Lock()):
            # In this order, since code is seen before it stops waiting.
            if code.identity not in self._waiting and code.identity not in self._seen:
                made = "; ".join(str(c.order) for c in assignment.orders.values())
                label = f"the binary {code.identity} of {self.program.name} ({made})"
                self._waiting[code.identity] = own = _Waiting(self._link(code), label)
                if not (self.bench.target.local or self.leaders):
                    self._submit([own])
        return code.identity

    def _link(self, code: Code) -> Binary | Failure:
        linker, layouts = self.builder.linker, FEW_LAYOUTS if self.baselines.raced else 1
        try:
            splices = self.baselines.splices and not self.leaders
            return linker.quickly(code, layouts) if splices else linker.link(code)
        except Failure as failure:
            return failure

    def _submit(self, some: Sequence[_Waiting]) -> None:
        """Those that go together share each run of the baseline."""
        binaries = [each.binary for each in some if isinstance(each.binary, Binary)]

        def measure(runner: Runner) -> dict[str, Outcome]:
            found = self._gauge.measure(replace(self.baselines.sampler, runner=runner), binaries)
            return {b.code.identity: outcome for b, outcome in zip(binaries, found, strict=True)}

        if binaries:
            future = self.bench.target.submit(measure, bool(self.baselines.raced), some[0].label)
            for each in some:
                each.outcomes = future

    def _outcome(self, compiled: Future[str | Failure]) -> Generator[None, None, Outcome]:
        """Taken in order, so that which one is the duplicate does not depend on timing."""
        wait_for([compiled])
        self._compiling.discard(compiled)
        if isinstance(code := compiled.result(), Failure):
            return code.outcome()
        if code in self._seen:
            return replace(self._seen[code], duplicate=True)
        own = self._waiting[code]
        if self.leaders and isinstance(own.binary, Binary):
            outcome = self.leaders.weighed(own.binary, self._limits)
            if outcome.ok:
                self._submit([own])
                outcome = replace((yield from self._await(own, code)), functions=outcome.functions)
            own.delete()
            self.remember([outcome])
            del self._waiting[code]
            return outcome
        if not own.outcomes and self.bench.target.local:
            others = (each for each in self._waiting.values() if not (each.outcomes or each is own))
            self._submit([own, *islice(others, 1)])
        outcome = yield from self._await(own, code)
        if isinstance(own.binary, Binary) and own.binary.spliced and outcome.status not in SOUND:
            # Only what the linker made can convict an order.
            [linked] = self.bench.map(self.builder.linker.link, [own.binary.code])
            self._waiting[code] = own = _Waiting(linked, own.label)
            self._submit([own])
            outcome = yield from self._await(own, code)
        self.remember([outcome])
        del self._waiting[code]
        return outcome

    def _await(self, own: _Waiting, code: str) -> Generator[None, None, Outcome]:
        if isinstance(own.binary, Failure):
            return own.binary.outcome(code)
        assert own.outcomes
        while not self.bench.target.ready(own.outcomes):
            yield None
        try:
            return self.bench.target.result(own.outcomes)[code]
        except Failure as failure:
            return failure.outcome(code)
        finally:
            own.delete()

    def _only_rounds(self, assignment: Assignment, outcome: Outcome) -> bool:
        wrong = outcome.status is Status.WRONG_OUTPUT
        return wrong and self.baselines.rounding.excuses(assignment, self.baselines.sampler)

    def _with_compile_time(
        self, assignment: Assignment, outcome: Outcome, tries: int = 1
    ) -> Outcome:
        """It belongs to the order, and differs between two that give the same code."""
        if not (outcome.ok and COMPILE_TIME in (*self.objectives, *self._limits)):
            return outcome
        try:
            with self.bench.quiet.timing():
                each = [self.builder.compile_seconds(assignment, tries > 1) for _ in range(tries)]
        except Failure as failure:
            return failure.outcome()
        return constrained(outcome.with_metrics({COMPILE_TIME: median(each)}), self._limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        if not (error and self.bench.target.local):  # or Ctrl-C would wait for the compiles
            self.abandon()
        shutil.rmtree(self.builder.folder, ignore_errors=True)
        if recording := self.program.graph.recording:
            shutil.rmtree(recording.top.parent, ignore_errors=True)


def _recorded(
    bench: Workbench, program: Program, limits: Limits, wanted: Sequence[Metric]
) -> Program:
    if COMPILE_TIME in wanted:
        raise InputError(
            f"{COMPILE_TIME} is not measured for a project's own build: list its sources"
        )
    runs_here = not bench.target.device or bench.toolchain.bare
    seconds = (limits.run_timeout or FIRST_TIMEOUT) if runs_here else None
    program = record(bench.workshop, bench.toolchain, program, environment_of, seconds)
    return with_compiler_defaults(program, bench)


def _apart_from_compiling(outcome: Outcome, limits: Mapping[Metric, float]) -> Outcome:
    """What holds for every order that gives its code."""
    if COMPILE_TIME not in outcome.metrics:
        return outcome
    metrics = {k: v for k, v in outcome.metrics.items() if k != COMPILE_TIME}
    plain = replace(outcome, status=Status.OK, metrics=metrics, message="", excess=None)
    return constrained(plain, limits)
