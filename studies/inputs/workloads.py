"""From the settings that say how to run a program, to a workload."""

import glob
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...evaluator.errors import InputError
from ...evaluator.files import user_path
from ...evaluator.project.program import Workload
from ...evaluator.settings.mistakes import SettingError, about
from ..records.settings import RunSettings

_SHELL = re.compile(r"[|&;<>()$`*?\[~#\n]")


def given_fields(running: RunSettings, folder: Path) -> dict[str, Any]:
    """Those of a `Workload` that were set. Paths start at `folder`."""
    usual = vars(RunSettings())
    given = {
        key: value for key, value in vars(RunSettings.of(running)).items() if value != usual[key]
    }
    if "run" in given and "args" in given:
        raise SettingError(["args"], "goes into run, which is the whole command")
    if "run" in given or "args" in given:  # either replaces both
        given |= {"command": given.pop("run", None), "args": running.args}
    if running.working_folder:
        given["folder"] = _path(given.pop("working_folder"), folder)
    if running.stdin:
        given["stdin"] = user_path(running.stdin, str(folder))
    if running.outputs:
        given["outputs"] = tuple(_path(each, folder) for each in running.outputs)
    if running.ignore_files:
        given["ignore_files"] = tuple(map(os.path.normpath, running.ignore_files))
    if running.inputs:
        with about("inputs"):
            given["inputs"] = tuple(p for each in running.inputs for p in matching(each, folder))
    return given


def workload_of(name: str, fields: Mapping[str, Any], folder: Path, place: Path) -> Workload:
    """A command that only starts the program runs without a shell, whose start would be timed."""
    command, working = fields.get("command"), fields.get("folder", folder)
    if command and not _SHELL.search(command):
        with about("run"):
            first, *args = shlex.split(command)
        if _path(first, working) == place or first == place.name:
            fields = {**fields, "command": None, "args": tuple(args)}
    return Workload(name, **fields)


def matching(pattern: str, folder: Path) -> list[Path]:
    """A path, or a pattern such as src/**/*.c."""
    if (path := _path(pattern, folder)).exists():
        return [path]
    found = sorted(glob.glob(os.path.expanduser(pattern), root_dir=folder, recursive=True))  # noqa: PTH111, PTH207
    if not found:
        raise InputError(f"{pattern}: no such file in {folder}")
    return [_path(each, folder) for each in found]


def _path(text: str, folder: Path) -> Path:
    return Path(os.path.normpath(user_path(text, str(folder))))
