"""The standard levels of one program: real clang builds, checked and measured."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import file_digest
from math import inf
from statistics import median

from ..graphs import Level
from .builder import Binary, Builder
from .errors import InputError
from .outcome import COUNTERS, SIZES, Failure, Objective, Outcome, Status, sampled
from .program import Limits
from .reference import REFERENCE_LEVELS, calibrate, establish
from .running.race import Entrant, race
from .running.sampler import Sampler
from .running.target import Target
from .workbench import Workbench

log = logging.getLogger(__name__)

# Of levels that tie, the first is named: the one that a user would most likely pick.
_PREFERENCE = {
    Objective.TIME: (Level.O3, Level.O2, Level.O1, Level.Os, Level.Oz, Level.O0),
    Objective.SIZE: (Level.Oz, Level.Os, Level.O2, Level.O1, Level.O3, Level.O0),
}
_CONTENDER = 1.25  # a level this much slower than the best is not raced again
_START_UP_DOMINATES = 0.002
_LEAST_TIMEOUT, _TIMEOUT_OVER_BEST, _TIMEOUT_OVER_WORST = 1.0, 10, 2


@dataclass(frozen=True, slots=True)
class Footing:
    """What a program's trials are measured against. `reference` is a hash of its right output."""

    levels: Mapping[Level, Outcome]
    reference: str


def ranked_levels(outcomes: Mapping[Level, Outcome], metric: str) -> list[Level]:
    """Those that have this metric, the best first."""
    preferred = _PREFERENCE[Objective.SIZE if metric in SIZES else Objective.TIME]
    usable = (lv for lv in preferred if lv in outcomes and metric in outcomes[lv].metrics)
    return sorted(
        (lv for lv in usable if outcomes[lv].ok), key=lambda lv: outcomes[lv].metrics[metric]
    )


def best_level(outcomes: Mapping[Level, Outcome], objective: Objective) -> Level:
    return ranked_levels(outcomes, objective)[0]


class Baselines:
    """`outcomes` has every level, and `best` is the one to beat in the first objective.

    Given an `earlier` footing, it checks that this still holds and keeps its times, so that old
    and new trials share one scale.
    """

    def __init__(
        self,
        bench: Workbench,
        builder: Builder,
        objectives: Sequence[Objective],
        limits: Limits,
        earlier: Footing | None = None,
    ) -> None:
        self._objectives = objectives
        self._metric = sampled(objectives)
        self._program = program = builder.recipe.program
        self.outcomes: dict[Level, Outcome] = {}
        self.binaries = self._build(bench, builder)
        if earlier:
            self._check_same_code(earlier)
        unbuilt = dict(self.outcomes)

        def measure(target: Target) -> None:
            self.outcomes = dict(unbuilt)
            reference = builder.folder / "reference"
            source, self.sampler = establish(
                target, bench.method, program, limits, self.binaries, reference
            )
            fastest = self._check(source)
            self._choose_counters(fastest)
            if self._metric and not earlier:
                self._time(fastest)
            for level in (
                level for level, outcome in self.outcomes.items() if outcome.ok and not earlier
            ):
                self.outcomes[level] = counted(
                    self.sampler, self.binaries[level], self.outcomes[level]
                )

        bench.measure(measure, timed=bool(self._metric))
        with self.sampler.reference.open("rb") as output:
            reference = file_digest(output, "sha256").hexdigest()
        if earlier:
            self._adopt(earlier, reference)
        self.outcomes = {level: self.outcomes[level] for level in Level}
        self.footing = Footing(dict(self.outcomes), reference)

    @property
    def best(self) -> Level:
        return best_level(self.outcomes, self._objectives[0])

    @property
    def binary(self) -> Binary:
        return self.binaries[self.best]

    @property
    def pacer(self) -> tuple[Binary, float]:
        """The level that candidates are sampled beside, and its value."""
        level = best_level(self.outcomes, self.sampler.metric)
        return self.binaries[level], self._sampled(level)

    def rerace(self, sampler: Sampler, others: Sequence[Binary], rounds: int) -> list[Outcome]:
        """Time the levels that might be best again, along with `others`, whose outcomes return."""
        anchor, seconds = self.pacer
        close = [level for level, o in self.outcomes.items() if o.ok]
        close = [level for level in close if self._sampled(level) <= self._slowest * seconds]
        return self._race(sampler, anchor, close, others, rounds, seconds)

    @property
    def _slowest(self) -> float:
        """With another objective too, a slow build may still be wanted."""
        return _CONTENDER if len(self._objectives) == 1 else inf

    def _sampled(self, level: Level) -> float:
        return self.outcomes[level].metrics[self.sampler.metric]

    def _check_same_code(self, earlier: Footing) -> None:
        for level, before in earlier.levels.items():
            now = self.binaries.get(level)
            if before.ok and not (now and now.code.identity == before.code):
                raise InputError(
                    f"{self._program.name} compiles to other code with {level.flag} than when the "
                    "study began: a header or its folder changed, or for -march=native the CPU"
                )

    def _adopt(self, earlier: Footing, reference: str) -> None:
        failing = (lv for lv, o in earlier.levels.items() if o.ok and not self.outcomes[lv].ok)
        if reference != earlier.reference or any(failing):
            raise InputError(
                f"{self._program.name} behaves otherwise than when the study began: "
                "a file that it reads has changed, or a library, or the environment"
            )
        self.outcomes = dict(earlier.levels)

    def _build(self, bench: Workbench, builder: Builder) -> dict[Level, Binary]:
        name, first = self._program.name, REFERENCE_LEVELS[0]
        for failure in bench.map(lambda step: step(), builder.harness_steps()):
            if isinstance(failure, Failure):
                raise InputError(f"the harness of {name} does not compile:\n{failure}")
        built = bench.map(lambda level: builder.link(builder.compile_level(level)), Level)
        binaries = {}
        for level, result in zip(Level, built, strict=True):
            if isinstance(result, Binary):
                binaries[level] = result
            elif level is first:
                step = "link" if result.status is Status.LINK_ERROR else "compile"
                raise InputError(f"{name} does not {step}:\n{result}")
            else:
                self.outcomes[level] = result.outcome()
        return binaries

    def _check(self, source: Level) -> Binary:
        """Run each level once, set the time cap for candidates, and return the fastest."""
        sampler = self.sampler
        runs = sampler.run([binary.path for binary in self.binaries.values()])
        passed = {}
        for (level, binary), ran in zip(self.binaries.items(), runs, strict=True):
            code = binary.code.identity
            if fault := sampler.fault(ran):
                self.outcomes[level] = fault.outcome(code)
            else:
                self.outcomes[level] = Outcome(Status.OK, binary.sizes(), code=code)
                passed[level] = ran
        if source not in passed:
            cause = self.outcomes[source].message
            raise InputError(f"{self._program.name} does not behave the same on every run: {cause}")
        self._warn(source)
        fastest = self.binaries[min(passed, key=lambda level: sampler.seconds(passed[level]))]
        if self._metric:
            sampler = calibrate(sampler, fastest.path)
        slowest = max(ran.wall for ran in passed.values())
        caps = _LEAST_TIMEOUT, _TIMEOUT_OVER_BEST * sampler.wall, _TIMEOUT_OVER_WORST * slowest
        self.sampler = replace(sampler, timeout=sampler.limits.run_timeout or max(caps))
        return fastest

    def _choose_counters(self, binary: Binary) -> None:
        """Keep those that this target has. The objective must be one."""
        sampler, metric = self.sampler, self._metric or Objective.TIME
        wanted = [
            each for each in dict.fromkeys((metric, *sampler.method.counters)) if each in COUNTERS
        ]
        present = sampler.count(binary.path, wanted)
        where = sampler.target.name or "this machine"
        printed = self._program.printed_metrics
        if metric in wanted and metric not in present:
            lack = f"{self._program.name} prints no" if printed else f"{where} has no counter for"
            raise InputError(f"{lack} {metric}, so that cannot be the objective")
        if not printed and (missing := [each for each in wanted if each not in present]):
            log.warning("These counters are missing on %s: %s", where, ", ".join(missing))
        others = tuple(each for each in wanted if each in present and each is not metric)
        self.sampler = replace(
            sampler, metric=metric, method=replace(sampler.method, counters=others)
        )

    def _warn(self, source: Level) -> None:
        name = self._program.name
        wrong = [lv.flag for lv, o in self.outcomes.items() if o.status is Status.WRONG_OUTPUT]
        if wrong:
            log.warning(
                "%s gives another output with %s than with %s, which candidates must match. "
                "That points to undefined behaviour or relaxed floating point.",
                *(name, ", ".join(wrong), source.flag),
            )

    def _time(self, fastest: Binary) -> None:
        if not self._program.harness and self.sampler.wall < _START_UP_DOMINATES:
            log.warning(
                "%s runs for only %.1f ms, most of it start-up. Give it more work to time.",
                *(self._program.name, self.sampler.wall * 1e3),
            )
        usable = [level for level, outcome in self.outcomes.items() if outcome.ok]
        rounds = self.sampler.affordable(2 * len(usable), least=3, most=9, seconds=10)
        self._race(self.sampler, fastest, usable, [], rounds, None)

    def _race(
        self,
        sampler: Sampler,
        anchor: Binary,
        levels: Sequence[Level],
        others: Sequence[Binary],
        rounds: int,
        seconds: float | None,
    ) -> list[Outcome]:
        """`seconds` is the anchor's time, kept once known so that all times share one scale."""
        binaries = [*(self.binaries[level] for level in levels), *others]
        distinct = {binary.code.identity: binary.path for binary in binaries}
        # Raced against itself, the anchor has samples even if there is no other code.
        entrants = race(sampler, anchor.path, list(distinct.values()), rounds, self._slowest)
        own = [sample for entrant in entrants for sample in entrant.baseline_samples]
        seconds = seconds or median(own)
        by_code = dict(zip(distinct, entrants, strict=True))
        by_code[anchor.code.identity] = Entrant(anchor.path, own, own)
        outcomes = [timed_outcome(sampler, b, by_code[b.code.identity], seconds) for b in binaries]
        for level, outcome in zip(levels, outcomes, strict=False):
            kept = self.outcomes[level].metrics if outcome.ok else {}  # its counters
            self.outcomes[level] = replace(
                outcome, metrics={**outcome.metrics, **kept, **outcome.metrics}
            )
        return outcomes[len(levels) :]


def timed_outcome(sampler: Sampler, binary: Binary, entrant: Entrant, baseline: float) -> Outcome:
    if entrant.failure:
        return entrant.failure.outcome(binary.code.identity)
    return Outcome(
        Status.OK,
        {str(sampler.metric): entrant.ratio * baseline, **binary.sizes()},
        code=binary.code.identity,
        samples=tuple(entrant.samples),
        baseline_samples=tuple(entrant.baseline_samples),
    )


def counted(sampler: Sampler, binary: Binary, outcome: Outcome) -> Outcome:
    """With the counters that were asked for, and the name of the board."""
    counts = sampler.count(binary.path, sampler.method.counters) if outcome.ok else {}
    return replace(outcome, metrics={**outcome.metrics, **counts}, board=sampler.target.name)
