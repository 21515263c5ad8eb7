"""What a study found."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple, Self

from ..evaluator.errors import InputError, suggestion
from ..evaluator.outcome import Objective, Outcome, sampled
from ..evaluator.program import Buildable, Mix, Program, shown_path
from ..evaluator.running.confirm import CONFIDENCE, Confirmation
from ..graphs import Candidate, Level
from ..search import Proposal
from .inputs.settings import Budget


class Verdict(StrEnum):
    IMPROVED = "improved"
    NO_IMPROVEMENT = "no-improvement"


class Stop(StrEnum):
    """Why a search ended."""

    TRIALS = "trials"
    BINARIES = "binaries"
    TIME = "time"
    PATIENCE = "patience"
    EXHAUSTED = "exhausted"


@dataclass(frozen=True, slots=True)
class Trial:
    """`candidate` is the proposal's, with any genes spelt out. `elapsed` is search time so far.

    With a `file`, only that one got the order.
    """

    proposal: Proposal
    candidate: Candidate
    outcome: Outcome
    batch: int
    elapsed: float
    file: str | None = None


class Gain(NamedTuple):
    speedup: float
    interval: tuple[float, float]


@dataclass(frozen=True, slots=True)
class Part:
    """What a shared order does for one of its programs. It has a `speedup` once confirmed."""

    metrics: Mapping[str, float]
    code: str | None
    speedup: float | None = None
    interval: Sequence[float] | None = None


@dataclass(frozen=True, slots=True)
class Build:
    """A build that a study delivers: a candidate, or the genome of the `level` that it is.

    With `files`, each of those has its own order, the first being `candidate`, and the others are
    built at `rest`. `held_out` has the gain in time on each such workload that was timed.
    """

    candidate: Candidate
    pipeline: str
    replay: Sequence[str]
    metrics: Mapping[str, float]
    code: str | None
    level: Level | None = None
    parts: Mapping[str, Part] = field(default_factory=dict)
    files: Mapping[str, Candidate] = field(default_factory=dict)
    rest: Level | None = None
    held_out: Mapping[str, Gain | None] = field(default_factory=dict)

    def of(self, program: Program) -> Buildable:
        return mix_of(program, self.files, self.rest) if self.rest else self.level or self.candidate

    def to_json(self) -> dict[str, Any]:
        return self.candidate.to_json() | {
            "pipeline": self.pipeline,
            "replay": list(self.replay),
            "metrics": dict(self.metrics),
            "code": self.code,
            "level": self.level and str(self.level),
            "parts": {program: asdict(part) for program, part in self.parts.items()},
            "files": {file: each.to_json() for file, each in self.files.items()},
            "rest": self.rest and str(self.rest),
            "held_out": gains_json(self.held_out),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            Candidate.from_json(data),
            *(data["pipeline"], data["replay"], data["metrics"], data["code"]),
            level=data["level"] and Level(data["level"]),
            parts={program: Part(**part) for program, part in data["parts"].items()},
            files={file: Candidate.from_json(each) for file, each in data["files"].items()},
            rest=data["rest"] and Level(data["rest"]),
            held_out={
                name: gain and Gain(gain["speedup"], tuple(gain["interval"]))
                for name, gain in data["held_out"].items()
            },
        )


@dataclass(frozen=True, slots=True)
class Point:
    """A confirmed build, with its speedup over each objective's best level."""

    build: Build
    confirmations: Mapping[Objective, Confirmation]

    @property
    def pace(self) -> Confirmation:
        """Of the objective that is not size."""
        return self.confirmations[sampled(self.confirmations) or Objective.SIZE]

    def to_json(self) -> dict[str, Any]:
        found = {str(objective): asdict(each) for objective, each in self.confirmations.items()}
        return self.build.to_json() | {"confirmations": found}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        found = data["confirmations"].items()
        return cls(
            Build.from_json(data), {Objective(k): Confirmation.from_json(v) for k, v in found}
        )


@dataclass(frozen=True, slots=True)
class Contribution:
    """A phase of a winner. `ratio` is the objective without it over that with it, if `ok`."""

    phase: str
    status: str
    ratio: float | None


@dataclass(frozen=True, slots=True)
class Tally:
    """How a search spent its `budget`. `binaries` counts the distinct ones that it ran."""

    trials: int
    binaries: int
    statuses: Mapping[str, int]
    seconds: float
    budget: Budget
    stopped: Stop

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"budget": self.budget.to_json(), "stopped": str(self.stopped)}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        counts = data["trials"], data["binaries"], data["statuses"], data["seconds"]
        return cls(*counts, budget=Budget.read(data["budget"]), stopped=Stop(data["stopped"]))


@dataclass(frozen=True, slots=True)
class Result:
    """`build` is the winner if `confirmation` says that it is better, and else the baseline.

    All that is about the first of `objectives`. With several, `front` runs from fast to small.
    `board` describes the boards that it was measured on. `refusal` says why a finalist that
    seemed better was not delivered. `shares` is the profile, if files were tuned one by one.
    """

    program: str
    objectives: Sequence[Objective]
    baseline: Level
    baselines: Mapping[Level, Outcome]
    build: Build
    confirmation: Confirmation | None
    tally: Tally
    front: Sequence[Point] = ()
    board: Mapping[str, Any] | None = None
    contributions: Sequence[Contribution] = ()
    refusal: str | None = None
    shares: Mapping[str, float] = field(default_factory=dict)

    @property
    def objective(self) -> Objective:
        return self.objectives[0]

    @property
    def emulated(self) -> bool:
        return is_emulated(self.board)

    @property
    def gain(self) -> Confirmation | None:
        return self.confirmation if self.confirmation and self.confirmation.improved else None

    @property
    def verdict(self) -> Verdict:
        return Verdict.IMPROVED if self.gain else Verdict.NO_IMPROVEMENT

    @property
    def speedup(self) -> float:
        return self.gain.speedup if self.gain else 1.0

    @property
    def interval(self) -> tuple[float, float]:
        return self.gain.interval if self.gain else (1.0, 1.0)

    def to_json(self) -> dict[str, Any]:
        return {
            "program": self.program,
            "objective": str(self.objective),
            "objectives": list(map(str, self.objectives)),
            "baseline": str(self.baseline),
            "verdict": str(self.verdict),
            "speedup": self.speedup,
            "interval": list(self.interval),
            "confidence": CONFIDENCE,
            **self.build.to_json(),
            **self.tally.to_json(),
            "baselines": levels_json(self.baselines),
            "confirmation": asdict(self.confirmation) if self.confirmation else None,
            "front": [point.to_json() for point in self.front],
            "contributions": [asdict(each) for each in self.contributions],
            "refusal": self.refusal,
            "shares": dict(self.shares),
            "board": self.board,
            "emulated": self.emulated,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            data["program"],
            tuple(map(Objective, data["objectives"])),
            Level(data["baseline"]),
            levels_from_json(data["baselines"]),
            Build.from_json(data),
            data["confirmation"] and Confirmation.from_json(data["confirmation"]),
            Tally.from_json(data),
            [Point.from_json(point) for point in data["front"]],
            data["board"],
            [Contribution(**each) for each in data["contributions"]],
            data["refusal"],
            data["shares"],
        )


@dataclass(frozen=True, slots=True)
class Unconfirmed:
    """The best trial of a search that was interrupted. Its `estimate` may be noise."""

    program: str
    baseline: Level
    estimate: float
    build: Build

    def to_json(self) -> dict[str, Any]:
        head = {"program": self.program, "baseline": str(self.baseline), "estimate": self.estimate}
        return head | self.build.to_json()


@dataclass(frozen=True, slots=True)
class StudyResult:
    """`results` has the programs that were finished. `name` is None if nothing was stored.

    `seconds` and `new_trials` are of this run alone.
    """

    name: str | None
    results: Sequence[Result]
    trials: int
    new_trials: int = 0
    seconds: float = 0.0
    interrupted: bool = False
    best_so_far: Unconfirmed | None = None
    emulated: bool = False

    def averages(self) -> dict[str, float | None]:
        speedups = [result.speedup for result in self.results]
        return {
            "geometric_mean": geometric_mean(speedups) if speedups else None,
            "median": median(speedups) if speedups else None,
        }

    def to_json(self) -> dict[str, Any]:
        return {
            "study": self.name,
            "trials": self.trials,
            "new_trials": self.new_trials,
            "seconds": self.seconds,
            **self.averages(),
            "interrupted": self.interrupted,
            "emulated": self.emulated,
            "best_so_far": self.best_so_far.to_json() if self.best_so_far else None,
            "results": [result.to_json() for result in self.results],
        }


def source_of(program: Program, file: str) -> Path:
    """The source that is stored under this name."""
    sources = {shown_path(source, program.folder): source for source in program.tunable}
    if file not in sources:
        raise InputError(f"{file} is not a source of {program.name}.{suggestion(file, sources)}")
    return sources[file]


def mix_of(program: Program, orders: Mapping[str, Candidate], rest: Level) -> Mix:
    return Mix({source_of(program, file): each for file, each in orders.items()}, rest)


def gains_json(gains: Mapping[str, Gain | None]) -> dict[str, Any]:
    return {name: gain and gain._asdict() for name, gain in gains.items()}


def is_emulated(board: Mapping[str, Any] | None) -> bool:
    return bool(board and board["emulated"])


def levels_json(outcomes: Mapping[Level, Outcome]) -> dict[str, dict[str, Any]]:
    return {str(level): outcome.to_json() for level, outcome in outcomes.items()}


def levels_from_json(data: Mapping[str, Any]) -> dict[Level, Outcome]:
    return {Level(level): Outcome.from_json(outcome) for level, outcome in data.items()}
