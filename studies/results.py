"""What a study found."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from statistics import geometric_mean, median
from typing import Any

from ..evaluator.outcome import Objective, Outcome
from ..evaluator.running.confirm import CONFIDENCE, Confirmation
from ..graphs import Candidate, Level


class Verdict(StrEnum):
    IMPROVED = "improved"
    NO_IMPROVEMENT = "no-improvement"


@dataclass(frozen=True, slots=True)
class Trial:
    candidate: Candidate
    outcome: Outcome


@dataclass(frozen=True, slots=True)
class Build:
    """A build that a study delivers: a candidate, or the genome of the level that it stands for."""

    candidate: Candidate
    pipeline: str
    replay: Sequence[str]
    metrics: Mapping[str, float]
    code: str | None

    def to_json(self) -> dict[str, Any]:
        return self.candidate.to_json() | {
            "pipeline": self.pipeline,
            "replay": list(self.replay),
            "metrics": dict(self.metrics),
            "code": self.code,
        }


@dataclass(frozen=True, slots=True)
class Tally:
    """How a search spent its trials. `binaries` counts the distinct ones that it ran."""

    trials: int
    binaries: int
    statuses: Mapping[str, int]
    seconds: float

    @classmethod
    def of(cls, trials: Sequence[Trial], seconds: float) -> "Tally":
        outcomes = [trial.outcome for trial in trials]
        binaries = sum(1 for outcome in outcomes if outcome.code and not outcome.duplicate)
        return cls(len(trials), binaries, dict(Counter(str(o.status) for o in outcomes)), seconds)


@dataclass(frozen=True, slots=True)
class Result:
    """`build` is the winner if `confirmation` says that it is better, and else the baseline."""

    program: str
    objective: Objective
    baseline: Level
    baselines: Mapping[Level, Outcome]
    build: Build
    confirmation: Confirmation | None
    tally: Tally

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
            "baseline": str(self.baseline),
            "verdict": str(self.verdict),
            "speedup": self.speedup,
            "interval": list(self.interval),
            "confidence": CONFIDENCE,
            **self.build.to_json(),
            **asdict(self.tally),
            "baselines": levels_json(self.baselines),
            "confirmation": asdict(self.confirmation) if self.confirmation else None,
        }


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
    """`results` has the programs that were finished. `name` is None if nothing was stored."""

    name: str | None
    results: Sequence[Result]
    trials: int
    seconds: float
    interrupted: bool = False
    best_so_far: Unconfirmed | None = None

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
            "seconds": self.seconds,
            **self.averages(),
            "interrupted": self.interrupted,
            "best_so_far": self.best_so_far.to_json() if self.best_so_far else None,
            "results": [result.to_json() for result in self.results],
        }


def levels_json(outcomes: Mapping[Level, Outcome]) -> dict[str, dict[str, Any]]:
    return {str(level): outcome.to_json() for level, outcome in outcomes.items()}
