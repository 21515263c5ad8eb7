"""A recipe: the little that it takes to build a study's result again, fit to commit."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, FiniteFloat

from ...evaluator.errors import InputError
from ...evaluator.files import SETTINGS_MEGABYTES, read_text, shown_path
from ...evaluator.project.program import Program
from ...evaluator.project.regions import Assignment, Region
from ...evaluator.settings.measurement import Placement
from ...evaluator.settings.mistakes import plain_key
from ...evaluator.targets.target import Device
from ...graphs import Level
from ..inputs.programs import recall
from ..inputs.project_file import PROGRAM_NAME
from ..records.codec import decode, encode, stored_by
from ..records.header import Member
from ..records.settings import Inputs, Measurement, Settings, without_secrets
from ..records.versions import check_format
from ..storage import Storage
from ..storage.migrations import assignment_of
from .executable import chosen_entry, picked
from .portable import portable

FORMAT = 2
_KIND = "phasewright-recipe"


@dataclass(frozen=True, slots=True)
class _Order:
    """As a recipe has it, with its phases on one line."""

    region: Region
    phases: str
    frontend: Level
    codegen: Annotated[int, Field(ge=0, le=3)]
    options: dict[str, str]


@dataclass(frozen=True, slots=True)
class _Assignment:
    standard: Level
    orders: list[_Order]


def _read_assignment(data: Any) -> Assignment:
    checked = encode(decode(_Assignment, data, "its assignment"))
    orders = [each | {"phases": each["phases"].split()} for each in checked["orders"]]
    return Assignment.from_json(checked | {"orders": orders})


def _write_assignment(assignment: Assignment) -> dict[str, Any]:
    data = assignment.to_json()
    return data | {"orders": [o | {"phases": " ".join(o["phases"])} for o in data["orders"]]}


def _write_settings(settings: Measurement) -> dict[str, Any]:
    usual, given = Measurement(programs=()).to_json(), without_secrets(_kept(settings.to_json()))
    return {key: value for key, value in given.items() if value != usual[key]}


@dataclass(frozen=True, slots=True)
class Recipe:
    """`code` identifies the machine code that was confirmed, with `speedup` over `baseline`."""

    name: Annotated[str, Field(pattern=PROGRAM_NAME)]
    settings: Annotated[Measurement, stored_by(Measurement.read, _write_settings)]
    llvm: Annotated[str, Field(pattern=r"^\d+(\.\d+)*$")]
    target: str
    board: Device | None
    assignment: Annotated[Assignment, stored_by(_read_assignment, _write_assignment)]
    code: str
    baseline: Level
    speedup: FiniteFloat
    interval: tuple[FiniteFloat, FiniteFloat]
    compiler_defaults: tuple[str, ...] = ()

    @classmethod
    def of_study(
        cls, storage: Storage, name: str, member: str | None, pick: str | int | None
    ) -> Self:
        member, entry = chosen_entry(storage.find(name), name, member, "exported")
        header, result = entry.header, entry.result
        if not result:
            raise InputError(f"'{name}' has no confirmed result yet: resume it first")
        build, gain = result.build, result.gain
        if pick is not None:
            point = result.front[picked(result, pick) - 1]
            build, gain = point.build, point.confirmations[result.objective]
        given = _kept(entry.settings.to_json()) | {"objective": result.objectives}
        given |= portable(recall(member, header.members[member], entry.folder))
        speedup, low, high = (
            round(n, 4) for n in ((gain.speedup, *gain.interval) if gain else (1.0,) * 3)
        )
        return cls(
            member,
            Measurement.read(given),
            *(header.llvm.version, header.llvm.triple, header.board),
            build.assignment,
            build.parts.get(member, build).code or "",
            *(result.baseline, speedup, (low, high)),
            header.members[member].compiler_defaults,
        )

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            data = json.loads(read_text(path, SETTINGS_MEGABYTES))
            if not isinstance(data, dict) or data.get("kind") != _KIND:
                raise InputError(f"{path} is no recipe: export one with --format recipe")
            check_format(str(path), data, FORMAT)
            if "assignment" in data and (retired := data.keys() & {"level", "order", "orders"}):
                raise ValueError(f"{min(retired)}: since format 2, that is part of assignment")
            if "assignment" not in data:  # format 1
                orders = data["orders"] or ({None: data["order"]} if data["order"] else {})
                data["assignment"] = assignment_of(data["level"], orders)
            folder = (path.parent / str(data["folder"])).resolve()
            data["settings"] = _kept(data["settings"]) | {"folder": folder}
        except KeyError as error:
            raise InputError(f"{path}: the recipe is damaged: it lacks {error}") from None
        except (ValueError, RecursionError, TypeError, AttributeError) as error:
            raise InputError(f"{path}: the recipe is damaged: {error}") from None
        return decode(cls, data, f"{path}: the recipe")

    def text(self, home: Path) -> str:
        """For a file in the folder `home`."""
        folder = shown_path(Path(self.settings.folder).resolve(), home.resolve())
        data = {"kind": _KIND, "format": FORMAT, "folder": folder, **encode(self)}
        return json.dumps(data, indent=2, ensure_ascii=False) + "\n"

    def program(self) -> Program:
        """As its files are now. Raises InputError if it no longer has a region."""
        member = Member(Inputs.of(self.settings).to_json(), [], self.compiler_defaults)
        program = recall(self.name, member, self.settings.folder).program
        program.graph.check_regions(self.assignment)
        return program


def _kept(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The others are of one machine or of a search, and some of them name programs to start."""
    of_a_machine = *Placement.declared(), "llvm", "folder", "core", "fifo", "governor"
    others = {*of_a_machine, *Settings.declared().keys() - Measurement.declared().keys()}
    return {key: value for key, value in settings.items() if plain_key(key) not in others}
