"""A recipe: the little that it takes to build a study's result again, fit to commit."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, FiniteFloat

from ...evaluator.errors import InputError
from ...evaluator.files import read_text, shown_path
from ...evaluator.llvm.cutting import SYMBOL
from ...evaluator.project.program import Program
from ...evaluator.project.regions import Assignment, Region
from ...evaluator.project.standards import OWN, Enhanced, Own, Standard, has_pgo, level_of
from ...evaluator.settings.measurement import Placement
from ...evaluator.settings.mistakes import plain_key
from ...evaluator.targets.target import Device
from ...graphs import Level
from ..records.codec import PackedProfile, decode, encode, stored_by
from ..records.footprint import Footprint
from ..records.header import Member
from ..records.results import Gain
from ..records.settings import Inputs, Measurement, Settings, without_secrets
from ..records.versions import (
    FIRMWARE,
    FUNCTION_SCOPE,
    LTO_AND_PGO,
    OWN_BUILD,
    TOUCH_UPS,
    assignment_of,
    check_format,
    renamed_numbers,
)
from .programs import recall
from .project_file import PROGRAM_NAME

FORMAT = 2
_MOST_MEGABYTES = 64  # it may have the profile of a large program
_KIND = "phasewright-recipe"


_Symbol = Annotated[str, Field(pattern=f"^{SYMBOL}$")]


@dataclass(frozen=True, slots=True)
class _TouchUp:
    phases: str
    options: dict[str, str]
    functions: tuple[_Symbol, ...]


@dataclass(frozen=True, slots=True)
class _Order:
    """As a recipe has it, with its phases on one line."""

    region: Region
    phases: str
    frontend: Level
    codegen: Annotated[int, Field(ge=0, le=3)]
    options: dict[str, str]
    callees: tuple[_Symbol, ...] = ()
    touch_ups: tuple[_TouchUp, ...] = ()

    def __post_init__(self) -> None:
        if (name := self.region.function) is not None and not re.fullmatch(SYMBOL, name):
            raise ValueError(f"{name!r} is not the name of a function")


@dataclass(frozen=True, slots=True)
class _Assignment:
    standard: Standard
    orders: list[_Order]


def _read_assignment(data: Any) -> Assignment:
    checked = encode(decode(_Assignment, data, "its assignment"))
    return Assignment.from_json(checked | {"orders": _with_phases(str.split, checked["orders"])})


def _write_assignment(assignment: Assignment) -> dict[str, Any]:
    data = assignment.to_json()
    return data | {"orders": _with_phases(" ".join, data["orders"])}


def _with_phases(spell: Callable[[Any], Any], orders: list[Any]) -> list[Any]:
    def spelt(order: dict[str, Any]) -> dict[str, Any]:
        later = {key: _with_phases(spell, order[key]) for key in order.keys() & {"touch_ups"}}
        return order | {"phases": spell(order["phases"])} | later

    return list(map(spelt, orders))


def _read_gain(data: Any) -> Gain:
    return decode(Gain, data, "its gain")


def _write_settings(settings: Measurement) -> dict[str, Any]:
    usual, given = (
        Measurement(programs=()).to_json(),
        without_secrets(kept_settings(settings.to_json())),
    )
    return {key: value for key, value in given.items() if value != usual[key]}


@dataclass(frozen=True, slots=True)
class Recipe:
    """`code` identifies the machine code that was confirmed, with `speedup` over `baseline`.

    One for a project's own build has its gain over that, and a `footprint`. One with PGO has its
    `profile`.
    """

    name: Annotated[str, Field(pattern=PROGRAM_NAME)]
    settings: Annotated[Measurement, stored_by(Measurement.read, _write_settings)]
    llvm: Annotated[str, Field(pattern=r"^\d+(\.\d+)*$")]
    target: str
    board: Device | None
    assignment: Annotated[Assignment, stored_by(_read_assignment, _write_assignment)]
    code: str
    baseline: Standard
    speedup: FiniteFloat
    interval: tuple[FiniteFloat, FiniteFloat]
    compiler_defaults: tuple[str, ...] = ()
    own: Annotated[Gain, stored_by(_read_gain, Gain._asdict)] | None = None
    footprint: Footprint | None = None
    profile: PackedProfile | None = None

    def __post_init__(self) -> None:
        footprint, assignment = self.footprint, self.assignment
        if self.settings.build and not footprint:
            raise ValueError("it has a build command, and no footprint")
        if has_pgo(assignment.standard) and not self.profile:
            raise ValueError(f"its standard is {assignment.standard}, and it has no profile")
        if assignment.functions and assignment.standard is OWN:
            raise ValueError("it has an order for a function, and no level for the rest")
        sources = {file.source for file in footprint.files} if footprint else set()
        if footprint and (missing := assignment.files.keys() - sources):
            raise ValueError(f"{min(missing)} has an order, and is not among its files")
        holders = sources | {join.output for join in footprint.joins} if footprint else None
        for region in (r for r in assignment.functions if holders and r.file not in holders):
            raise ValueError(f"{region} has an order, and {region.file} is not among its files")
        if assignment.standard is OWN and not footprint:
            raise ValueError("its standard is own, and it has no build command")
        if idle := [each for each in sources if assignment.of(Region(each)) is OWN]:
            raise ValueError(f"{min(idle)} is among its files, and has no order or level")
        if footprint and not sources and assignment.orders:
            raise ValueError("it has an order, and no files")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            data = json.loads(read_text(path, _MOST_MEGABYTES))
            if not isinstance(data, dict) or data.get("kind") != _KIND:
                raise InputError(f"{path} is no recipe: export one with --format recipe")
            check_format(str(path), data, FORMAT)
            if "assignment" in data and (retired := data.keys() & {"level", "order", "orders"}):
                raise ValueError(f"{min(retired)}: since format 2, that is part of assignment")
            if "assignment" not in data:  # format 1
                orders = data["orders"] or ({None: data["order"]} if data["order"] else {})
                data["assignment"] = assignment_of(data["level"], orders)
            if FIRMWARE not in (data.get("requires") or ()):
                data["settings"] = renamed_numbers(data["settings"])
            folder = (path.parent / str(data["folder"])).resolve()
            data["settings"] = kept_settings(data["settings"]) | {"folder": folder}
        except KeyError as error:
            raise InputError(f"{path}: the recipe is damaged: it lacks {error}") from None
        except (ValueError, RecursionError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: the recipe is damaged: {error}") from None
        return decode(cls, data, f"{path}: the recipe")

    def text(self, home: Path) -> str:
        """For a file in the folder `home`."""
        folder = shown_path(Path(self.settings.folder).resolve(), home.resolve())
        used = {
            OWN_BUILD: self.footprint,
            LTO_AND_PGO: {*Enhanced} & {self.assignment.standard, self.baseline},
            FUNCTION_SCOPE: self.assignment.functions,
            FIRMWARE: self.settings.is_for_firmware(self.board),
            TOUCH_UPS: any(each.touch_ups for each in self.assignment.orders.values()),
        }
        data = {"kind": _KIND, "format": FORMAT, "requires": [name for name in used if used[name]]}
        data |= {"folder": folder, **encode(self)}
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"

    @property
    def profiles(self) -> dict[Level, str]:
        """As a build graph has them."""
        standard, profile = self.assignment.standard, self.profile
        return {level_of(standard): profile} if profile and not isinstance(standard, Own) else {}

    def program(self) -> Program:
        """As its files are now. Raises InputError if it no longer has a region."""
        member = Member(Inputs.of(self.settings).to_json(), [], self.compiler_defaults)
        program = recall(self.name, member, self.settings.folder).program
        program = program.with_graph(profiles=self.profiles)
        if bool(program.graph.command) != bool(self.footprint):
            now, then = ("no", "with") if self.footprint else ("a", "without")
            raise InputError(
                f"the project file has {now} build command, and the recipe was tuned {then} one: "
                "tune it again, with --from"
            )
        program.graph.check_regions(self.assignment)
        return program


def kept_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The others are of one machine or of a search, and some of them name programs to start."""
    of_a_machine = *Placement.declared(), "llvm", "folder", "core", "fifo", "governor"
    others = {*of_a_machine, *Settings.declared().keys() - Measurement.declared().keys()} - {
        "target"
    }
    return {key: value for key, value in settings.items() if plain_key(key) not in others}
