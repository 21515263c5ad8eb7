"""Everything that a search may choose about one build."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from .phase import PhaseOrder


class Level(StrEnum):
    """One of clang's standard optimisation levels."""

    O0 = "O0"
    O1 = "O1"
    O2 = "O2"
    O3 = "O3"
    Os = "Os"
    Oz = "Oz"

    @property
    def flag(self) -> str:
        return f"-{self}"

    @property
    def codegen(self) -> int:
        """The code generator's level that clang pairs with this one."""
        return int(self[1]) if self[1].isdigit() else 2


OPTIMISING_LEVELS = tuple(level for level in Level if level is not Level.O0)


@dataclass(frozen=True, slots=True)
class TouchUp:
    """A short order and its options, for only these `functions`, or for all if none is named.

    An option such as `attribute:minsize` is set on those functions, for the code generator.
    """

    order: PhaseOrder
    options: Mapping[str, str] = field(default_factory=dict)
    functions: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash((self.order, frozenset(self.options.items()), self.functions))

    def __str__(self) -> str:
        return " ".join([*map(str, self.order), *(f"{k}={v}" for k, v in self.options.items())])

    def to_json(self) -> dict[str, Any]:
        phases, functions = self.order.to_json(), list(self.functions)
        return {"phases": phases, "options": dict(self.options), "functions": functions}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> TouchUp:
        return cls(PhaseOrder(data["phases"]), data["options"], tuple(data["functions"]))


@dataclass(frozen=True, slots=True)
class Candidate:
    """An order, and the three settings around it that also decide the machine code.

    `frontend` is the level at which clang emits the IR (`-Os` marks functions `optsize`),
    `codegen` is llc's level, and `options` are LLVM options such as `unroll-threshold`.
    An option whose name has colons is a hint for one call or loop, as in `unroll:main:bb4`.
    The `touch_ups` follow the order, one after the other.
    """

    order: PhaseOrder
    frontend: Level = Level.O3
    codegen: int = 3
    options: Mapping[str, str] = field(default_factory=dict)
    touch_ups: tuple[TouchUp, ...] = ()

    def __post_init__(self) -> None:
        if self.codegen not in range(4):
            raise ValueError(f"the code-generation level must be 0 to 3, not {self.codegen!r}")
        object.__setattr__(self, "options", dict(sorted(self.options.items())))

    def __hash__(self) -> int:
        options = tuple(self.options.items())
        return hash((self.order, self.frontend, self.codegen, options, self.touch_ups))

    @property
    def stages(self) -> list[Candidate]:
        """Its order and each touch-up, as candidates that one run of `opt` would take."""
        later = (Candidate(each.order, options=each.options) for each in self.touch_ups)
        return [replace(self, touch_ups=()), *later]

    @property
    def option_flags(self) -> list[str]:
        return [f"-{name}={value}" for name, value in self.options.items() if ":" not in name]

    @property
    def hints(self) -> list[str]:
        return [f"{name}={value}" for name, value in self.options.items() if ":" in name]

    def with_order(self, order: PhaseOrder) -> Candidate:
        return replace(self, order=order)

    def with_options(self, more: Mapping[str, str]) -> Candidate:
        """Beside those that it has, or in place of one with the same name."""
        return replace(self, options={**self.options, **more})

    def to_json(self) -> dict[str, Any]:
        return {
            "phases": self.order.to_json(),
            "frontend": str(self.frontend),
            "codegen": self.codegen,
            "options": dict(self.options),
            **({"touch_ups": [t.to_json() for t in self.touch_ups]} if self.touch_ups else {}),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Candidate:
        settings = Level(data["frontend"]), data["codegen"], data["options"]
        touch_ups = tuple(map(TouchUp.from_json, data.get("touch_ups", ())))
        return cls(PhaseOrder(data["phases"]), *settings, touch_ups)
