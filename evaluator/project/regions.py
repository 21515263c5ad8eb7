"""Which part of a program gets which order."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from ...graphs import Candidate, Level
from .standards import Standard, standard_named


@dataclass(frozen=True, slots=True)
class Region:
    """What gets one order: a source `file`, by its path from the project's folder, or else all.

    Or it is one `function` of that file. After LTO, its file is the binary.
    """

    file: str | None = None
    function: str | None = None

    def __str__(self) -> str:
        return self.function or self.file or "the program"

    def to_json(self) -> dict[str, str | None]:
        return asdict(self) if self.function else {"file": self.file}


PROGRAM = Region()


@dataclass(frozen=True, slots=True)
class Assignment:
    """All that decides a program's code. It is what is built, stored, exported and verified.

    A region gets its own of the `orders`, or else the program's, or else the `standard` build.
    A function with an order is cut out, with copies of its `callees` to inline.
    """

    standard: Standard
    orders: Mapping[Region, Candidate] = field(default_factory=dict)
    callees: Mapping[Region, tuple[str, ...]] = field(default_factory=dict)

    @classmethod
    def everywhere(cls, candidate: Candidate) -> Self:
        return cls(Level.O2, {PROGRAM: candidate})

    @property
    def level(self) -> Standard | None:
        """The standard build that it is, if it has no order."""
        return None if self.orders else self.standard

    @property
    def files(self) -> dict[str, Candidate]:
        return {r.file: each for r, each in self.orders.items() if r.file and not r.function}

    @property
    def functions(self) -> dict[Region, Candidate]:
        return {region: each for region, each in self.orders.items() if region.function}

    @property
    def parts(self) -> dict[str, Candidate]:
        """The orders of files and functions, by their names."""
        return {str(region): each for region, each in self.orders.items() if region != PROGRAM}

    def of(self, region: Region) -> Candidate | Standard:
        return self.orders.get(region) or self.orders.get(PROGRAM) or self.standard

    def with_order(self, region: Region, candidate: Candidate) -> Self:
        return replace(self, orders={**self.orders, region: candidate})

    def without(self, region: Region) -> Self:
        return replace(self, orders={r: each for r, each in self.orders.items() if r != region})

    def to_json(self) -> dict[str, Any]:
        orders = [
            {"region": region.to_json(), **each.to_json()}
            | ({"callees": list(self.callees.get(region, ()))} if region.function else {})
            for region, each in self.orders.items()
        ]
        return {"standard": str(self.standard), "orders": orders}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> Self:
        listed = {Region(**each["region"]): each for each in data["orders"]}
        orders = {region: Candidate.from_json(each) for region, each in listed.items()}
        callees = {r: tuple(each["callees"]) for r, each in listed.items() if r.function}
        return cls(standard_named(data["standard"]), orders, callees)
