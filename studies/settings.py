"""What the user asked for. All of it is stored with the study."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..evaluator.outcome import Objective
from ..evaluator.program import Limits
from ..polybench import Dataset

DEFAULT_TRIALS = 300


@dataclass(frozen=True, slots=True)
class Inputs:
    """`programs` are kernel names and paths, as on the command line. Paths start at `folder`."""

    programs: tuple[str, ...]
    dataset: Dataset = Dataset.SMALL
    cflags: tuple[str, ...] = ()
    ldflags: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    stdin: str | None = None
    exit_status: int = 0
    strip_optnone: bool = False
    folder: str = field(default_factory=lambda: str(Path.cwd()))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Inputs":
        fields: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in data.items()
        }
        fields["dataset"] = Dataset(data["dataset"])
        return cls(**fields)


@dataclass(frozen=True, slots=True)
class Settings:
    """`trials` and `seconds` are budgets for each program; the first to run out ends its search.

    `batch` proposals are outstanding at a time, so that a search does not depend on the cores.
    """

    strategy: str = "auto"
    objective: Objective = Objective.TIME
    trials: int | None = DEFAULT_TRIALS
    seconds: float | None = None
    seed: int = 0
    batch: int = 16
    risky: bool = False
    limits: Limits = field(default_factory=Limits)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "Settings":
        parsed = {"objective": Objective(data["objective"]), "limits": Limits(**data["limits"])}
        fields: dict[str, Any] = {**data, **parsed}
        return cls(**fields)
