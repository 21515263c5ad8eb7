"""A phase with its parameters, and a flat order of phases."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import overload

_PHASE = re.compile(r"((?:require|invalidate)<[\w-]+>|\w[\w.-]*)(?:<([^<>(),\s]*)>)?")


@dataclass(frozen=True, slots=True)
class Phase:
    """One LLVM pass. The analysis in `require<...>` or `invalidate<...>` is part of its name."""

    name: str
    parameters: tuple[str, ...] = ()

    @staticmethod
    @lru_cache(maxsize=4096)  # a stored study has a million uses of a hundred phases
    def parse(text: str) -> Phase:
        """Read `name` or `name<parameter;parameter>`."""
        match = _PHASE.fullmatch(text)
        if not match:
            raise ValueError(f"{text!r} is not a phase: write name or name<parameter;parameter>")
        return Phase(match[1], tuple(filter(None, (match[2] or "").split(";"))))

    def __str__(self) -> str:
        return f"{self.name}<{';'.join(self.parameters)}>" if self.parameters else self.name


@dataclass(frozen=True, slots=True, init=False)
class PhaseOrder(Sequence[Phase]):
    """An immutable flat sequence of phases. Only the renderer knows how they nest."""

    phases: tuple[Phase, ...]

    def __init__(self, phases: Iterable[Phase | str] = ()) -> None:
        parsed = tuple(Phase.parse(p) if isinstance(p, str) else p for p in phases)
        object.__setattr__(self, "phases", parsed)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(phase.name for phase in self.phases)

    def splice(self, start: int, stop: int, phases: Iterable[Phase] = ()) -> PhaseOrder:
        """This order with `phases` in place of `[start:stop]`."""
        return PhaseOrder((*self.phases[:start], *phases, *self.phases[stop:]))

    def to_json(self) -> list[str]:
        return [str(phase) for phase in self.phases]

    @overload
    def __getitem__(self, index: int) -> Phase: ...
    @overload
    def __getitem__(self, index: slice) -> PhaseOrder: ...
    def __getitem__(self, index: int | slice) -> Phase | PhaseOrder:
        return PhaseOrder(self.phases[index]) if isinstance(index, slice) else self.phases[index]

    def __iter__(self) -> Iterator[Phase]:
        return iter(self.phases)

    def __len__(self) -> int:
        return len(self.phases)

    def __add__(self, other: PhaseOrder) -> PhaseOrder:
        return PhaseOrder(self.phases + other.phases)

    def __str__(self) -> str:
        return " ".join(self.to_json())


# A pipeline is one argument of opt, and Linux allows an argument 128 KB.
MOST_PHASES = 2000
