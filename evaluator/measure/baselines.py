"""The standard builds of one program, checked and measured: clang's levels, and its own."""

import logging
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from math import inf
from statistics import median

from ...graphs import Level
from ..build.advice import advice_on
from ..build.builder import Builder
from ..build.code import Binary
from ..build.workbench import Workbench
from ..errors import InputError
from ..llvm.wrappers import check_wrappers
from ..metrics import COMPILE_TIME, COUNTERS, OF_AN_IMAGE, TIME, Metric
from ..outcome import Failure, Outcome, Status
from ..project.graph import Scope
from ..project.program import Program
from ..project.regions import Assignment
from ..project.standards import OWN, STANDARDS, Enhanced, Standard
from ..settings.constraints import Constraint, constrained
from ..settings.measurement import Limits
from ..targets.connection import WORK
from ..targets.runner import Runner
from .job import Job
from .knockout import knockout
from .ladder import OUT_OF_TIME, Ladder, Selection
from .levels import Footing, best_level
from .race import Entrant, race, timed_outcome, with_counters
from .reference import calibrate, establish, jobs_of, references_of
from .rounding import Rounding
from .sampler import Sampler
from .together import with_together

log = logging.getLogger(__name__)

_CONTENDER = 1.25  # a level this much slower than the best is not raced again
_START_UP_DOMINATES = 0.002
_LEAST_TIMEOUT, _TIMEOUT_OVER_BEST, _TIMEOUT_OVER_WORST = 1.0, 10, 2
_LEAST_FOR_FIRMWARE, _TIMEOUT_OVER_REFERENCE = 5.0, 50


class Baselines:
    """`outcomes` has every standard build, and `best` is the one to beat in the first objective.

    A level that breaks a constraint is `skipped`. `limits` has the limit of each such metric, and
    `held_out` a sampler for each such workload. Given an `earlier` footing, it checks that this
    still holds and keeps its times, so that old and new trials share one scale. `raced` are the
    wanted metrics that take samples, and `splices` says whether a search may spare the linker.
    """

    def __init__(
        self,
        bench: Workbench,
        builder: Builder,
        program: Program,
        objectives: Sequence[Metric],
        limits: Limits,
        earlier: Footing | None = None,
        constraints: Sequence[Constraint] = (),
        selection: Selection | None = None,
    ) -> None:
        self._reference = references_of(program)[0]
        self._bench, self._builder, self._program = bench, builder, program
        self._objectives = objectives
        wanted = dict.fromkeys([*objectives, *(each.metric for each in constraints)])
        self.raced = [metric for metric in wanted if metric.raced]
        self.splices = _may_splice(bench, program, wanted)
        builder.linker.weighs |= any(metric in wanted for metric in OF_AN_IMAGE)
        self.rounding = Rounding(bench, builder)
        named = [Level(each.level) for each in constraints if each.level not in (None, OWN)]
        selection = replace(selection or Selection(), needed=named)
        self._seconds = selection.timing
        if earlier:
            if any(each.message == OUT_OF_TIME for each in earlier.levels.values()):
                log.warning(
                    "This study had no time for some standard builds, and keeps its baseline. To "
                    "beat those too, tune again with more --time."
                )
            builder.extend(profiles=earlier.profiles)
            selection = Selection([e for e, o in earlier.levels.items() if o.code and e is not OWN])
        ladder = Ladder(bench, builder, objectives, selection, self.linked)
        self.binaries = ladder.binaries
        self._begin(ladder)
        work = bench.scratch / WORK if bench.target.local else None
        jobs = jobs_of(program, self.binaries[self._reference], builder.folder, work)
        if earlier and not program.graph.recording:  # an edit explains any other output
            self._check_same_code(earlier, Level)
        source = bench.target.run(partial(self._establish, jobs, limits), timed=bool(self.raced))
        ladder.climb(self.sampler)
        if program.graph.recording:
            bench.progress.stage("measuring the standard builds")
        self.outcomes: dict[Standard, Outcome] = ladder.unbuilt
        if earlier:
            self._check_same_code(earlier, STANDARDS)
        reference = _digest(job for s in (self.sampler, *self.held_out.values()) for job in s.jobs)
        self._measure(source, only_check=bool(earlier))
        if earlier:
            # Format 1 may have hashed only the output and the files that were listed.
            self._adopt(earlier, earlier.reference in (reference, _digest(jobs)))
        elif COMPILE_TIME in wanted:
            self._time_compiles()
        self._skip_unchecked()
        self.limits = self._apply(constraints)
        self.footing = Footing(dict(self.outcomes), reference, builder.graph.profiles)

    def linked(self, assignment: Assignment) -> Binary:
        """Built as the levels are, to be raced with them. Call it through `Workbench.map`."""
        linker = self._builder.linker
        binary = linker.link(self._builder.compile(assignment))
        return linker.spread(binary, self.splices) if self.raced else binary

    @property
    def best(self) -> Standard:
        return best_level(self.outcomes, self._objectives[0])

    @property
    def binary(self) -> Binary:
        return self.binaries[self.best]

    def pacer(self, metric: Metric) -> tuple[Binary, float]:
        """The level that candidates are sampled beside, and its value."""
        level = best_level(self.outcomes, metric)
        return self.binaries[level], self.outcomes[level].metrics[metric]

    def rerace(self, sampler: Sampler, others: Sequence[Binary], rounds: int) -> list[Outcome]:
        """Time the levels that might be best again, along with `others`, whose outcomes return."""
        anchor, seconds = self.pacer(sampler.metric)
        values = {level: self.outcomes[level].metrics[sampler.metric] for level in self._usable}
        close = [level for level, value in values.items() if value <= self._slowest * seconds]
        return self._race(sampler, anchor, close, others, rounds, seconds)

    @property
    def _usable(self) -> list[Standard]:
        return [level for level, outcome in self.outcomes.items() if outcome.ok]

    @property
    def _wrong(self) -> list[Standard]:
        return [level for level, o in self.outcomes.items() if o.status is Status.WRONG_OUTPUT]

    @property
    def _slowest(self) -> float:
        """With another metric too, a slow build may still be wanted."""
        return _CONTENDER if list(self._objectives) == self.raced else inf

    def _check_same_code(self, earlier: Footing, standards: Iterable[Standard]) -> None:
        for level in standards:
            before, now = earlier.levels.get(level), self.binaries.get(level)
            if before and before.ok and not (now and now.code.identity == before.code):
                raise InputError(
                    f"{self._program.name} compiles to other code with {level.flag} than when the "
                    "study began: a source, a header or its folder changed, or for -march=native "
                    "the CPU"
                )

    def _adopt(self, earlier: Footing, same_output: bool) -> None:
        cause = f"{self._program.name} behaves otherwise than when the study began"
        if not same_output:
            raise InputError(
                f"{cause}: a file that it reads has changed, or a library, or the environment"
            )
        for level, before in earlier.levels.items():
            if before.ok and not (now := self.outcomes[level]).ok:
                raise InputError(f"{cause}: with {level.flag}, {now.message}")
        self.outcomes = dict(earlier.levels)

    def _skip_unchecked(self) -> None:
        """-O0 is quick to compile, and could win on that."""
        unoptimised, optimised = self.outcomes.get(Level.O0), self.binaries.get(Level.O2)
        needs = optimised.code.needs if optimised else ()
        if (
            unoptimised
            and unoptimised.ok
            and any(re.fullmatch(r"__\w+_chk", name) for name in needs)
        ):
            why = "_FORTIFY_SOURCE checks nothing at this level"
            self.outcomes[Level.O0] = replace(unoptimised, status=Status.SKIPPED, message=why)

    def _begin(self, ladder: Ladder) -> None:
        name, first = self._builder.graph.name, self._reference
        for failure in self._bench.map(lambda step: step(), self._builder.linker.first_steps()):
            if isinstance(failure, Failure):
                raise InputError(f"the harness of {name} does not compile:\n{failure}")
        ladder.begin()
        graph = self._builder.graph
        if failed := ladder.unbuilt.get(first):
            step = "link" if failed.status is Status.LINK_ERROR else "compile"
            advice = advice_on(failed.message, graph)
            raise InputError(f"{name} does not {step}:\n{failed.message}{advice}")
        if not graph.recording:
            check_wrappers(graph, self.binaries[first].code.defines)

    def _establish(self, jobs: Sequence[Job], limits: Limits, runner: Runner) -> Standard:
        """Learn the right output, and return the level that gave it."""
        bench = self._bench
        lanes = bench.target.lanes if TIME in self.raced else None

        def known(some: Sequence[Job]) -> tuple[Standard, Sampler]:
            given = runner, bench.method, self._program, limits, self.binaries
            level, sampler = establish(*given, some)
            sampler = replace(sampler, counts_exactly=bench.target.counts_exactly)
            return level, with_together(sampler, lanes, self.binaries[level].path)

        source, self.sampler = known([job for job in jobs if not job.workload.held_out])
        self.held_out = {
            job.workload.name: known([job])[1] for job in jobs if job.workload.held_out
        }
        return source

    def _measure(self, source: Standard, only_check: bool) -> None:
        target, unbuilt, established = self._bench.target, dict(self.outcomes), self.sampler

        def from_the_start(sampler: Sampler) -> None:
            self.outcomes, self.sampler = dict(unbuilt), sampler
            fastest = self._check(source)
            if self.splices and self.raced and self._fails_when_spliced():
                self.splices, spread = False, self._builder.linker.spread
                self.binaries = {lv: spread(b, splice=False) for lv, b in self.binaries.items()}
            self._choose_metrics(self.binaries[fastest])
            for metric in () if only_check else self.raced:
                self._time(replace(self.sampler, metric=metric), self.binaries[fastest])
            for level in () if only_check else self._usable:
                outcome = self.outcomes[level]
                self.outcomes[level] = with_counters(self.sampler, self.binaries[level], outcome)

        established.on(target, from_the_start, timed=bool(self.raced))
        if [lv for lv in self._wrong if self.rounding.excuses(Assignment(lv), established)]:
            established.on(target, from_the_start, timed=bool(self.raced))
        if self._usable == [OWN] and not self._wrong and (cause := self.outcomes.get(Level.O2)):
            log.warning("No build by clang works. With -O2: %s: %s", cause.status, cause.message)
        if wrong := [level.flag for level in self._wrong]:
            log.warning(
                "%s gives another output with %s than with %s, which candidates must match. "
                "That points to undefined behaviour or relaxed floating point.%s",
                *(self._program.name, ", ".join(wrong), source.flag),
                " Or the build changes a binary after its link, which is not repeated."
                * (source is OWN),
            )

    def _apply(self, constraints: Sequence[Constraint]) -> dict[Metric, float]:
        """Skip the levels that break one, and return each metric's tightest limit."""
        loosest_first = sorted(constraints, key=lambda each: -each.limit(self.outcomes))
        limits = {each.metric: each.limit(self.outcomes) for each in loosest_first}
        known = (each for each in STANDARDS if each in self.outcomes)
        self.outcomes = {each: constrained(self.outcomes[each], limits) for each in known}
        if not self._usable:
            causes = (f"\n  {lv.flag}: {outcome.message}" for lv, outcome in self.outcomes.items())
            raise InputError(
                f"no standard level of {self._program.name} keeps the constraints, so there is "
                f"nothing to beat. To get under a limit, make it the objective.{''.join(causes)}"
            )
        return limits

    def _check(self, source: Standard) -> Standard:
        """Run each level once, set the time cap for candidates, and return the fastest."""
        sampler = self.sampler
        if self._builder.commands.is_firmware and not sampler.limits.run_timeout:
            # Wrong firmware seldom exits: it spins in its fault handler.
            most = max(_LEAST_FOR_FIRMWARE, _TIMEOUT_OVER_REFERENCE * sampler.wall)
            sampler = replace(sampler, timeout=min(sampler.timeout, most))
        samples = sampler.run([binary.path for binary in self.binaries.values()])
        passed = {}
        for (level, binary), sample in zip(self.binaries.items(), samples, strict=True):
            code = binary.code.identity
            if sample.fault:
                self.outcomes[level] = sample.fault.outcome(code)
            else:
                self.outcomes[level] = binary.outcome()
                passed[level] = sample
        if source not in passed:
            cause = self.outcomes[source].message
            raise InputError(f"{self._program.name} does not behave the same on every run: {cause}")
        fastest = min(passed, key=lambda level: passed[level].seconds)
        if self.raced:
            sampler = calibrate(sampler, self.binaries[fastest].path)
        slowest = max(sample.wall for sample in passed.values())
        caps = _LEAST_TIMEOUT, _TIMEOUT_OVER_BEST * sampler.wall, _TIMEOUT_OVER_WORST * slowest
        self.sampler = replace(sampler, timeout=sampler.limits.run_timeout or max(caps))
        return fastest

    def _fails_when_spliced(self) -> bool:
        """A program may look at its own executable."""
        binaries = (self.binaries[level] for level in self._usable)
        spliced = {b.code.identity: b.layouts[0] for b in binaries if b.path not in b.layouts}
        return any(sample.fault for sample in self.sampler.run(list(spliced.values())))

    def _choose_metrics(self, binary: Binary) -> None:
        """Keep the counters that this target has. Those that are raced must be there."""
        sampler, name = self.sampler, self._program.name
        asked = dict.fromkeys((*self.raced, *sampler.method.counters))
        wanted = [each for each in asked if each in COUNTERS]
        present = sampler.count(binary.path, wanted)
        where = sampler.runner.name or "this machine"
        printed = self._program.printed_metrics
        for metric in self.raced:
            if metric in wanted and metric not in present:
                lack = f"{name} prints no" if printed else f"{where} has no counter for"
                raise InputError(f"{lack} {metric}, so that cannot be the objective")
            own = replace(sampler, metric=metric)
            if metric.printed and (fault := own.run([binary.path])[0].fault):
                raise InputError(f"{name} {fault}")
        if not printed and (missing := [each for each in wanted if each not in present]):
            log.warning("These counters are missing on %s: %s", where, ", ".join(missing))
        others = tuple(each for each in wanted if each in present and each not in self.raced)
        first = next((each for each in self._objectives if each.raced), TIME)
        self.sampler = replace(
            sampler, metric=first, method=replace(sampler.method, counters=others)
        )

    def _time(self, sampler: Sampler, fastest: Binary) -> None:
        brief = (
            not (self._program.is_kernel or sampler.is_exact) and sampler.wall < _START_UP_DOMINATES
        )
        if brief and sampler.metric in (TIME, *COUNTERS):
            log.warning(
                "%s runs for only %.1f ms, most of it start-up. Give it more work to time.",
                *(self._program.name, sampler.wall * 1e3),
            )
        many = any(isinstance(each, Enhanced) for each in self._usable)
        if many and self._slowest < inf and not (sampler.method.samples or sampler.is_exact):
            self._knock_out(sampler)
        else:
            rounds = sampler.affordable(2 * len(self._usable), least=3, most=9, seconds=10)
            self._race(sampler, fastest, self._usable, [], rounds, None)

    def _knock_out(self, sampler: Sampler) -> None:
        """Those that come close need more runs than all could get."""
        binaries = {level: self.binaries[level] for level in self._usable}
        layouts = {binary.code.identity: binary.layouts for binary in binaries.values()}
        entrants, left = knockout(sampler, layouts, self._seconds)
        if not left:
            cause = next(each.failure for each in entrants.values())
            raise InputError(f"{self._program.name} does not behave the same on every run: {cause}")
        usual = median(entrants[left[0]].baseline_samples)
        for level, binary in binaries.items():
            self._update(
                level, timed_outcome(sampler, binary, entrants[binary.code.identity], usual)
            )

    def _update(self, level: Standard, outcome: Outcome) -> None:
        kept = self.outcomes[level].metrics if outcome.ok else {}  # its other metrics
        metrics = {**outcome.metrics, **kept, **outcome.metrics}
        self.outcomes[level] = replace(outcome, metrics=metrics)

    def _time_compiles(self) -> None:
        for level in self._usable:
            with self._bench.quiet.timing():
                seconds = self._builder.compile_seconds(Assignment(level))
            self.outcomes[level] = self.outcomes[level].with_metrics({COMPILE_TIME: seconds})

    def _race(
        self,
        sampler: Sampler,
        anchor: Binary,
        levels: Sequence[Standard],
        others: Sequence[Binary],
        rounds: int,
        seconds: float | None,
    ) -> list[Outcome]:
        """`seconds` is the anchor's time, kept once known so that all times share one scale."""
        binaries = [*(self.binaries[level] for level in levels), *others]
        distinct = {binary.code.identity: binary.layouts for binary in binaries}
        # Raced against itself, the anchor has samples even if there is no other code.
        entrants = race(sampler, anchor.layouts, list(distinct.values()), rounds, self._slowest)
        own = [sample for entrant in entrants for sample in entrant.baseline_samples]
        seconds = seconds or median(own)
        by_code = dict(zip(distinct, entrants, strict=True))
        by_code[anchor.code.identity] = Entrant(anchor.layouts, own, own)
        outcomes = [timed_outcome(sampler, b, by_code[b.code.identity], seconds) for b in binaries]
        for level, outcome in zip(levels, outcomes, strict=False):
            self._update(level, outcome)
        return outcomes[len(levels) :]


def _digest(jobs: Iterable[Job]) -> str:
    return sha256(" ".join(job.judge.digest(job.right) for job in jobs).encode()).hexdigest()


def _may_splice(bench: Workbench, program: Program, metrics: Iterable[Metric]) -> bool:
    """A spliced executable has its own size, pages and start-up, and cannot unwind."""
    method, graph = bench.method, program.graph
    wanted_whole = method.full_links or method.counters or any(m.needs_link for m in metrics)
    is_plain = not (graph.recording or graph.pgo or graph.scope in (Scope.AUTO, Scope.FUNCTION))
    return not bench.target.device and is_plain and not (wanted_whole or graph.has_cxx)
