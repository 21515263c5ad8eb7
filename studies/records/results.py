"""What a study found."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from statistics import geometric_mean, median
from typing import Any, NamedTuple, Self

from ...evaluator.measure.confirmation import LEAST_GAIN, Confirmation
from ...evaluator.measure.intervals import COVERAGE
from ...evaluator.metrics import Metric, axes_of, metric_named
from ...evaluator.outcome import Outcome
from ...evaluator.project.regions import PROGRAM, Assignment, Region
from ...evaluator.project.standards import Standard, standard_named
from ...evaluator.targets.target import Device, is_emulated
from ...graphs import Candidate
from ...search import Proposal
from .codec import StoredBudget, decode, encode
from .footprint import Footprint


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

    Only its `region` got the order.
    """

    proposal: Proposal
    candidate: Candidate
    outcome: Outcome
    batch: int
    elapsed: float
    region: Region = PROGRAM


class Gain(NamedTuple):
    speedup: float
    interval: tuple[float, float]


@dataclass(frozen=True, slots=True)
class OwnGain:
    """The `metrics` of the project's own build, and the `speedup` over it of what is delivered."""

    metrics: Mapping[str, float]
    speedup: float
    interval: tuple[float, float]


@dataclass(frozen=True, slots=True)
class ProgramPart:
    """What a shared order does for one of its programs. It has a `speedup` once confirmed."""

    metrics: Mapping[str, float]
    code: str | None
    speedup: float | None = None
    interval: Sequence[float] | None = None


@dataclass(frozen=True, slots=True)
class Build:
    """An assignment, and what is known of it.

    `candidate` is its first order, or else its level's genome. `held_out` has the gain in time on
    each such workload that was timed. `footprints` has each program whose own build was recorded.
    """

    assignment: Assignment
    candidate: Candidate
    pipeline: str
    replay: Sequence[str]
    metrics: Mapping[str, float]
    code: str | None
    parts: Mapping[str, ProgramPart] = field(default_factory=dict)
    held_out: Mapping[str, Gain | None] = field(default_factory=dict)
    footprints: Mapping[str, Footprint] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        assignment = self.assignment
        return self.candidate.to_json() | {
            "assignment": assignment.to_json(),
            "pipeline": self.pipeline,
            "replay": list(self.replay),
            "metrics": dict(self.metrics),
            "code": self.code,
            "level": assignment.level and str(assignment.level),
            "parts": {program: asdict(part) for program, part in self.parts.items()},
            "files": {file: each.to_json() for file, each in assignment.files.items()},
            "functions": {str(r): each.to_json() for r, each in assignment.functions.items()},
            "rest": str(assignment.standard) if assignment.parts else None,
            "held_out": gains_json(self.held_out),
            "footprints": {name: encode(each) for name, each in self.footprints.items()},
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            Assignment.from_json(data["assignment"]),
            Candidate.from_json(data),
            *(data["pipeline"], data["replay"], data["metrics"], data["code"]),
            parts={program: ProgramPart(**part) for program, part in data["parts"].items()},
            held_out={
                name: gain and Gain(gain["speedup"], tuple(gain["interval"]))
                for name, gain in data["held_out"].items()
            },
            footprints={
                name: decode(Footprint, each, "the study")
                for name, each in data.get("footprints", {}).items()
            },
        )


@dataclass(frozen=True, slots=True)
class Point:
    """A confirmed build, with its speedup over each objective's best level."""

    build: Build
    confirmations: Mapping[Metric, Confirmation]

    @property
    def pace(self) -> Confirmation:
        """Of the objective that is not its first size."""
        return self.confirmations[axes_of(self.confirmations)[1]]

    @property
    def bytes(self) -> float:
        return self.build.metrics[axes_of(self.confirmations)[0]]

    def to_json(self) -> dict[str, Any]:
        found = {str(objective): asdict(each) for objective, each in self.confirmations.items()}
        return self.build.to_json() | {"confirmations": found}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        found = data["confirmations"].items()
        return cls(
            Build.from_json(data), {metric_named(k): Confirmation.from_json(v) for k, v in found}
        )


@dataclass(frozen=True, slots=True)
class Contribution:
    """A phase of a winner. `ratio` is the objective without it over that with it, if `ok`."""

    phase: str
    status: str
    ratio: float | None


@dataclass(frozen=True, slots=True)
class Frame:
    bytes: int
    function: str


@dataclass(frozen=True, slots=True)
class Breakdown:
    """The bytes of each function and constant before and after, with the largest saving first.

    They add up to the linked binaries. `frames` has the largest stack frame of both.
    """

    symbols: Mapping[str, tuple[int, int]]
    frames: tuple[Frame, Frame]


@dataclass(frozen=True, slots=True)
class Tally:
    """How a search spent its `budget`. `binaries` counts the distinct ones that it ran."""

    trials: int
    binaries: int
    statuses: Mapping[str, int]
    seconds: float
    budget: StoredBudget
    stopped: Stop


@dataclass(frozen=True, slots=True)
class Result:
    """`build` is the winner if `confirmation` says that it is better, and else the baseline.

    All that is about the first of `objectives`. With several, `front` runs from fast to small.
    `board` describes the boards that it was measured on. `refusal` says why a finalist that
    seemed better was not delivered. `shares` is the profile, if files or functions were
    tuned one by one. `changes` says how each such function's order differs from its level's.
    A smaller binary has a `breakdown`, beside the project's own build or else the baseline.
    """

    program: str
    objectives: Sequence[Metric]
    baseline: Standard
    baselines: Mapping[Standard, Outcome]
    build: Build
    confirmation: Confirmation | None
    tally: Tally
    front: Sequence[Point] = ()
    board: Device | None = None
    contributions: Sequence[Contribution] = ()
    refusal: str | None = None
    shares: Mapping[str, float] = field(default_factory=dict)
    own: OwnGain | None = None
    changes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    confidence: float = COVERAGE  # as its intervals were labelled when they were measured
    breakdown: Breakdown | None = None

    @property
    def by_function(self) -> bool:
        return bool(self.changes)

    @property
    def objective(self) -> Metric:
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
            "confidence": self.confidence,
            "own": self.own and encode(self.own),
            **self.build.to_json(),
            **encode(self.tally),
            "baselines": levels_json(self.baselines),
            "confirmation": asdict(self.confirmation) if self.confirmation else None,
            "front": [point.to_json() for point in self.front],
            "contributions": [asdict(each) for each in self.contributions],
            "refusal": self.refusal,
            "shares": dict(self.shares),
            "changes": {name: list(own) for name, own in self.changes.items()},
            "breakdown": self.breakdown and encode(self.breakdown),
            "board": self.board and encode(self.board),
            "emulated": self.emulated,
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            data["program"],
            tuple(map(metric_named, data["objectives"])),
            standard_named(data["baseline"]),
            {
                standard_named(level): Outcome.from_json(each)
                for level, each in data["baselines"].items()
            },
            Build.from_json(data),
            data["confirmation"] and Confirmation.from_json(data["confirmation"]),
            decode(Tally, data, "the study"),
            [Point.from_json(point) for point in data["front"]],
            data["board"] and decode(Device, data["board"], "the study"),
            [Contribution(**each) for each in data["contributions"]],
            data["refusal"],
            data["shares"],
            decode(OwnGain, data["own"], "the study") if data.get("own") else None,
            data.get("changes", {}),
            data["confidence"],
            decode(Breakdown, data["breakdown"], "the study") if data.get("breakdown") else None,
        )


@dataclass(frozen=True, slots=True)
class Unconfirmed:
    """The best trial of a search that was interrupted. Its `estimate` may be noise."""

    program: str
    baseline: Standard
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


def slower_on(held_out: Mapping[str, Gain | None]) -> tuple[str, Gain] | None:
    """A held-out workload on which time is surely lost, if there is one."""
    lost = ((n, gain) for n, gain in held_out.items() if gain and gain.interval[1] * LEAST_GAIN < 1)
    return next(lost, None)


def gains_json(gains: Mapping[str, Gain | None]) -> dict[str, Any]:
    return {name: gain and gain._asdict() for name, gain in gains.items()}


def levels_json(outcomes: Mapping[Standard, Outcome]) -> dict[str, dict[str, Any]]:
    return {str(level): outcome.to_json() for level, outcome in outcomes.items()}
