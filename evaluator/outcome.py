"""What became of a candidate."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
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


class Objective(StrEnum):
    """A metric to minimise."""

    TIME = "time"
    SIZE = "size"


@dataclass(frozen=True, slots=True)
class Outcome:
    """One build's status and, if that is `ok`, its metrics in seconds and bytes.

    `code` identifies the machine code, and `duplicate` says that it had been measured before.
    `samples` are raw seconds; `baseline_samples` were interleaved with them. The outcome of
    several programs has each one's in `parts`.
    """

    status: Status
    metrics: Mapping[str, float] = field(default_factory=dict)
    message: str = ""
    code: str | None = None
    duplicate: bool = False
    samples: tuple[float, ...] = ()
    baseline_samples: tuple[float, ...] = ()
    parts: Mapping[str, Outcome] = field(default_factory=dict)

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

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
        )


class Failure(Exception):
    """Ends the work on one build, which gets this status."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status

    def outcome(self, code: str | None = None) -> Outcome:
        return Outcome(self.status, message=str(self), code=code)
