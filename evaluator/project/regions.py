"""Which part of a program gets which order."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any, Self

from ...graphs import Candidate, Level


class Own(StrEnum):
    """What the project's own compiler makes, with the project's own flags."""

    BUILD = "own"

    @property
    def flag(self) -> str:
        """Its name in a sentence, where a level has its flag."""
        return "your own build"


OWN = Own.BUILD
Standard = Level | Own
"""A build that no search made."""


def standard_named(name: str) -> Standard:
    return OWN if name == OWN else Level(name)


@dataclass(frozen=True, slots=True)
class Region:
    """What gets one order: a source `file`, by its path from the project's folder, or else all."""

    file: str | None = None


PROGRAM = Region()


@dataclass(frozen=True, slots=True)
class Assignment:
    """All that decides a program's code. It is what is built, stored, exported and verified.

    A region gets its own of the `orders`, or else the program's, or else the `standard` build.
    """

    standard: Standard
    orders: Mapping[Region, Candidate] = field(default_factory=dict)

    @classmethod
    def everywhere(cls, candidate: Candidate) -> Self:
        return cls(Level.O2, {PROGRAM: candidate})

    @property
    def level(self) -> Standard | None:
        """The standard build that it is, if it has no order."""
        return None if self.orders else self.standard

    @property
    def files(self) -> dict[str, Candidate]:
        return {region.file: each for region, each in self.orders.items() if region.file}

    def of(self, region: Region) -> Candidate | Standard:
        return self.orders.get(region) or self.orders.get(PROGRAM) or self.standard

    def with_order(self, region: Region, candidate: Candidate) -> Self:
        return replace(self, orders={**self.orders, region: candidate})

    def to_json(self) -> dict[str, Any]:
        orders = [{"region": asdict(r), **each.to_json()} for r, each in self.orders.items()]
        return {"standard": str(self.standard), "orders": orders}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        orders = {Region(**each["region"]): Candidate.from_json(each) for each in data["orders"]}
        return cls(standard_named(data["standard"]), orders)
