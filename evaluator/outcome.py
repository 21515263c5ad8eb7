"""What became of a candidate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any


class Status(StrEnum):
    OK = "ok"
    COMPILE_ERROR = "compile-error"
    COMPILER_CRASH = "compiler-crash"
    COMPILE_LIMIT = "compile-limit"
    LINK_ERROR = "link-error"
    RUN_CRASH = "run-crash"
    RUN_TIMEOUT = "run-timeout"
    WRONG_OUTPUT = "wrong-output"
    SKIPPED = "skipped"  # sound as far as is known, but not measured or not wanted


SOUND = (Status.OK, Status.SKIPPED)
NOT_RUN = "it is no smaller than an earlier trial, so it was not run"


@dataclass(frozen=True, slots=True)
class Outcome:
    """One build's status and, if that is `ok`, its metrics in seconds and bytes.

    `code` identifies the machine code, and `duplicate` says that it had been measured before.
    `samples` are raw seconds or counts, taken on `board`; `baseline_samples` were interleaved with
    them. The outcome of several programs has each one's in `parts`. That of an instrumented run
    has `features`, and its `code` identifies the IR. One that is `skipped` for a constraint keeps
    its metrics, and `excess` is its value over the limit. So does one that was `not_run`, since it
    was no smaller than an earlier one. A search for size gets the bytes of its `functions`.
    """

    status: Status
    metrics: Mapping[str, float] = field(default_factory=dict)
    message: str = ""
    code: str | None = None
    duplicate: bool = False
    samples: tuple[float, ...] = ()
    baseline_samples: tuple[float, ...] = ()
    parts: Mapping[str, Outcome] = field(default_factory=dict)
    board: str | None = None
    features: Mapping[str, float] = field(default_factory=dict)
    excess: float | None = None
    functions: Mapping[str, int] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def not_run(self) -> bool:
        return self.status is Status.SKIPPED and self.message == NOT_RUN

    @property
    def new_binary(self) -> bool:
        return bool(self.code) and not self.duplicate

    def with_metrics(self, more: Mapping[Any, float]) -> Outcome:
        return replace(self, metrics={**self.metrics, **{str(k): v for k, v in more.items()}})

    def to_json(self) -> dict[str, Any]:
        parts = {program: part.to_json() for program, part in self.parts.items()}
        return {
            "status": str(self.status),
            "metrics": dict(self.metrics),
            "message": self.message,
            "code": self.code,
            "duplicate": self.duplicate,
            "samples": list(self.samples),
            "baseline_samples": list(self.baseline_samples),
            **({"parts": parts} if parts else {}),
            **({"board": self.board} if self.board else {}),
            **({"features": dict(self.features)} if self.features else {}),
            **({"excess": self.excess} if self.excess else {}),
            **({"function_sizes": dict(self.functions)} if self.functions else {}),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Outcome:
        return cls(
            Status(data["status"]),
            data["metrics"],
            data["message"],
            data["code"],
            data["duplicate"],
            tuple(data["samples"]),
            tuple(data["baseline_samples"]),
            {program: cls.from_json(part) for program, part in data.get("parts", {}).items()},
            data.get("board"),
            data.get("features", {}),
            data.get("excess"),
            data.get("function_sizes", {}),
        )


class Failure(Exception):
    """Ends the work on one build, which gets this status."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status

    def __reduce__(self) -> tuple[type[Failure], tuple[Status, str]]:
        return Failure, (self.status, str(self))  # to travel from a Ray actor

    @property
    def explained(self) -> str:
        """With its status, unless it only breaks a constraint."""
        return str(self) if self.status is Status.SKIPPED else f"{self.status}: {self}"

    def outcome(self, code: str | None = None) -> Outcome:
        return Outcome(self.status, message=str(self), code=code)
