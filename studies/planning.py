"""All that can be settled and checked before anything is compiled, for a new study or an old."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..evaluator.errors import InputError
from ..evaluator.llvm.catalogue import load_catalogue
from ..evaluator.llvm.toolchain import Toolchain, find_toolchain
from ..operators import SearchSpace
from .mistakes import about
from .programs import Resolved, recall, resolve
from .provenance import changed_files, changed_setting, changed_toolchain, stored_llvm
from .settings import Budget, Inputs, Settings
from .spaces import build_space
from .storage import Entry
from .storage.records import SPACE, space_from_json, space_to_json
from .strategies import Choice, Objects

# A study file may change these between runs: they are checked by what they lead to, or are free.
_FREE = {*Budget.model_fields, "folder", "llvm"}


@dataclass(frozen=True, slots=True)
class Plan:
    """`entries` are those stored so far. A new study's `programs` are yet to be combined."""

    settings: Settings
    strategy: Choice
    programs: Sequence[Resolved]
    toolchain: Toolchain
    space: SearchSpace
    entries: Sequence[Entry] = ()


def plan_new(settings: Settings, objects: Objects) -> Plan:
    strategy = Choice.of(settings, objects)
    programs = resolve(Inputs.of(settings))
    with about("llvm"):
        toolchain = find_toolchain(settings.llvm)
    # Through its stored form, so that a resumed study has the very same.
    space = build_space(settings, load_catalogue(toolchain), objects.graph)
    space = space_from_json(space_to_json(space))
    strategy.make(space, settings)
    return Plan(settings, strategy, programs, toolchain, space)


def plan_resumed(entries: Sequence[Entry], given: Mapping[str, Any], objects: Objects) -> Plan:
    """`given` has the name, and may have `llvm`, `jobs` and a budget to replace the stored one."""
    header = entries[0].header
    stored = dict(header["settings"])
    if any(given.get(key) is not None for key in Budget.model_fields):
        stored |= dict.fromkeys(Budget.model_fields)
    if not Path(stored["folder"]).is_dir():
        del stored["folder"]  # it has moved, perhaps to here
    new = {key: value for key, value in given.items() if value is not None}
    settings = Settings.read(stored | new)
    strategy = Choice.from_json(header["strategy"], objects)
    toolchain = find_toolchain((new.get("llvm") and settings.llvm) or stored_llvm(header))
    programs = [recall(name, each, settings.folder) for name, each in header["members"].items()]
    changes = [change for each in programs for change in changed_files(header, each.program)]
    changes += [*changed_toolchain(header, toolchain), *changed_setting(header, settings)]
    if changes:
        raise InputError(f"cannot resume '{header['study']}': {'; '.join(changes)}")
    space = space_from_json(entries[0].attributes[SPACE])
    strategy.make(space, settings)
    return Plan(settings, strategy, programs, toolchain, space, entries)


def plan_again(entries: Sequence[Entry], settings: Settings) -> Plan:
    """Resume a study from the settings that it was started with, but for their budget."""
    before, now = _meaning(entries[0].settings), _meaning(settings)
    if differing := [key for key in now if key not in _FREE and before[key] != now[key]]:
        how = "; ".join(f"{key} was {before[key]!r}, not {now[key]!r}" for key in differing)
        raise InputError(
            f"the stored study '{settings.name}' has other settings ({how}): choose another name"
        )
    place = {key: getattr(settings, key) for key in ("name", "jobs", "llvm", "folder")}
    return plan_resumed(entries, place | settings.budget.to_json(), Objects())


def _meaning(settings: Settings) -> dict[str, Any]:
    """As JSON, the same however the strategy and the objective were spelt."""
    strategy = Choice.of(settings, Objects())
    meant = {"strategy": settings.strategy.lower(), "strategy_settings": strategy.settings}
    return settings.to_json() | meant | {"objective": ",".join(settings.objectives)}
