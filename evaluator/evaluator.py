"""Candidates in, outcomes out, for one program."""

import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import Self

from ..graphs import Candidate, Level
from .baselines import Baselines, Footing, timed_outcome
from .builder import Binary, Builder, Code
from .errors import InputError
from .llvm.recipe import shell
from .outcome import Failure, Objective, Outcome, Status
from .program import Limits, Program
from .running.confirm import Confirmation, affordable_pairs, confirm
from .running.race import Entrant, heat, race
from .workbench import Workbench


class Evaluator:
    """Building one checks the program and measures its baselines, or raises `InputError`.

    Compiling and timing take turns: every compile of a batch ends before its first run.
    """

    def __init__(
        self,
        bench: Workbench,
        program: Program,
        objectives: Objective | Sequence[Objective] = Objective.TIME,
        limits: Limits | None = None,
        earlier: Footing | None = None,
    ) -> None:
        self.program = program
        self.objectives = (objectives,) if isinstance(objectives, Objective) else tuple(objectives)
        self.bench = bench
        self.builder = Builder(bench, program, limits or Limits())
        self.baselines = Baselines(
            bench, self.builder, self.objectives, limits or Limits(), earlier
        )
        self._sampler = self.baselines.sampler
        self._seen: dict[str | None, Outcome] = {}
        self._best_times: dict[float, float] = {}
        self.remember(self.baselines.outcomes.values())

    def remember(self, outcomes: Iterable[Outcome]) -> None:
        """Take these as measured, so that their code is not run again."""
        for outcome in (outcome for outcome in outcomes if outcome.code):
            self._seen[outcome.code] = outcome
            if (seconds := outcome.metrics.get(Objective.TIME)) is not None:
                size = self._rank(outcome.metrics[Objective.SIZE])
                self._best_times[size] = min(seconds, self._best_times.get(size, seconds))

    def evaluate(
        self, candidates: Sequence[Candidate], while_compiling: Callable[[], None] | None = None
    ) -> Iterator[Outcome]:
        """Build them all, and then yield each outcome, in order, as soon as it is known."""
        new: dict[str, Code] = {}
        linked: dict[str, Binary] = {}

        def build(candidate: Candidate) -> Code:
            code = self.builder.compile(candidate)
            # Of the threads that reach one new code, setdefault lets just one through.
            if code.identity not in self._seen and new.setdefault(code.identity, code) is code:
                try:
                    linked[code.identity] = self.builder.link(code)
                except Failure as failure:
                    self._seen[code.identity] = failure.outcome(code.identity)
            return code

        return self._outcomes(self.bench.map(build, candidates, while_compiling), set(new), linked)

    def remeasure(self, candidates: Sequence[Candidate]) -> list[Outcome]:
        """Time these at length, and the levels with them: `baselines.best` may change."""
        built = self.bench.map(lambda c: self.builder.link(self.builder.compile(c)), candidates)
        binaries = [binary for binary in built if isinstance(binary, Binary)]
        rounds = self._sampler.affordable(2 * len(binaries) + 4, least=3, most=12, seconds=30)
        with self.bench.quiet.timing():
            timed = iter(self.baselines.rerace(binaries, rounds))
        return [b.outcome() if isinstance(b, Failure) else next(timed) for b in built]

    def rebuild(self, build: Candidate | Level) -> Binary:
        """Build with the replay commands, and check the output. Raises `Failure`."""
        [binary] = self.bench.map(self.builder.replay, [build])
        if isinstance(binary, Failure):
            raise binary
        [result] = self._run_once([binary])
        if isinstance(result, Failure):
            raise result
        return binary

    def check_unchanged(self) -> None:
        """Raise unless the sources still give the baseline, or a gain could be the user's edit."""
        [code] = self.bench.map(self.builder.compile_level, [self.baselines.best])
        if isinstance(code, Failure) or code.identity != self.baselines.binary.code.identity:
            raise InputError(
                f"{self.program.name} no longer compiles to the code that the study began with: "
                "a source or header changed meanwhile, or a header uses __TIME__"
            )

    def confirm(
        self, winner: Binary, level: Level | None = None, pairs: int | None = None
    ) -> Confirmation:
        """Time it against a level (the best), on runs that chose neither. Raises `Failure`."""
        pairs = pairs or affordable_pairs(self._sampler)
        baseline = self.baselines.binaries[level or self.baselines.best].path
        with self.bench.quiet.timing():
            return confirm(self._time_pair, baseline, winner.path, pairs, self.builder.folder)

    def replay(self, build: Candidate | Level) -> list[str]:
        """Shell commands that rebuild it, when run in the program's folder."""
        return shell(self.builder.recipe.replay(build))

    def _outcomes(
        self, codes: Sequence[Code | Failure], new: set[str], linked: dict[str, Binary]
    ) -> Iterator[Outcome]:
        in_order = dict.fromkeys(code.identity for code in codes if isinstance(code, Code))
        waiting = [linked[identity] for identity in in_order if identity in linked]
        for code in codes:
            if isinstance(code, Failure):
                yield code.outcome()
                continue
            if code.identity not in self._seen:
                self._measure(waiting[:2])  # two share each run of the baseline
                del waiting[:2]
            yield replace(self._seen[code.identity], duplicate=code.identity not in new)
            new.discard(code.identity)

    def _time_pair(
        self, baseline: Path, winner: Path, turn: int, first: bool
    ) -> tuple[float, float]:
        entrant = Entrant(winner)
        heat(self._sampler, baseline, [entrant], turn, first)
        if entrant.failure:
            raise entrant.failure
        return entrant.baseline_samples[0], entrant.samples[0]

    def _measure(self, binaries: Sequence[Binary]) -> None:
        measure = self._time if Objective.TIME in self.objectives else self._check
        self.remember(measure(binaries))
        for binary in binaries:
            binary.path.unlink()

    def _time(self, binaries: Sequence[Binary]) -> list[Outcome]:
        pacer, seconds = self.baselines.pacer
        best = max(self._time_to_beat(binary) for binary in binaries) / seconds
        rounds = self._sampler.affordable(3, least=3, most=9, seconds=3)
        with self.bench.quiet.timing():
            entrants = race(self._sampler, pacer.path, [b.path for b in binaries], rounds, best)
        pairs = zip(binaries, entrants, strict=True)
        return [timed_outcome(binary, entrant, seconds) for binary, entrant in pairs]

    def _time_to_beat(self, binary: Binary) -> float:
        """Where size counts too, a binary competes only with those that are no larger."""
        own = self._rank(binary.code.size)
        return min((time for size, time in self._best_times.items() if size <= own), default=inf)

    def _rank(self, size: float) -> float:
        return size if Objective.SIZE in self.objectives else 0

    def _check(self, binaries: Sequence[Binary]) -> list[Outcome]:
        results = self._run_once(binaries)
        return [
            result.outcome(binary.code.identity)
            if isinstance(result, Failure)
            else Outcome(Status.OK, binary.sizes(), code=binary.code.identity)
            for binary, result in zip(binaries, results, strict=True)
        ]

    def _run_once(self, binaries: Sequence[Binary]) -> list[float | Failure]:
        with self.bench.quiet.busy():
            results = self._sampler.sample([binary.path for binary in binaries])
            if any(isinstance(result, Failure) for result in results):
                # This raises if the baseline fails too, as when an input file has changed.
                heat(self._sampler, self.baselines.binary.path, [], turn=0, first=False)
        return results

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.builder.folder, ignore_errors=True)
