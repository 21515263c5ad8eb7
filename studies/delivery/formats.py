"""A stored study in other formats."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from ...evaluator.errors import InputError, suggestion
from ...evaluator.files import user_path
from ...evaluator.llvm.toolchain import Llvm
from ...evaluator.settings.mistakes import SettingError
from ..analysis.searches import trial_frame
from ..inputs.recipe_file import Recipe
from ..outputs import FileKind, write_text
from ..records.defaults import DEFAULT_STORAGE
from ..records.settings import without_secrets
from ..storage import Storage
from ..tables import csv_text
from ..thesis.csv_writer import RESULTS_CSV, orders_of, results_csv
from ..thesis.engine import ORDERS, engine_text
from .build_files import KINDS, RECIPE, SCRIPTS, delivered_text
from .recipe import recipe_of

_ENDINGS = {
    "recipe.json": RECIPE,
    ".json": "json",
    ".csv": "csv",
    ".sh": "sh",
    ".mk": "make",
    ".cmake": "cmake",
}
_KINDS = KINDS | {
    "csv": FileKind.starting("a CSV of trials", "program,number,batch,elapsed,"),
    "json": FileKind.starting("an exported study", r'\{"study": "(\\.|[^"])*", "settings": '),
    "thesis-csv": RESULTS_CSV,
    "thesis-orders": ORDERS,
}


def export(
    name: str | Path,
    output: str | Path,
    *,
    format: str | None = None,
    program: str | None = None,
    pick: str | int | None = None,
    storage: str | Path = DEFAULT_STORAGE,
    llvm: Llvm = None,
    risky: bool = False,
) -> None:
    """`name` is a study, or a recipe's file. By default, the format follows from `output`."""
    path = user_path(str(output))
    write_text(path, *exported(str(name), format, str(storage), path, program, pick, llvm, risky))


def exported(
    name: str,
    form: str | None,
    location: str,
    output: Path | None,
    program: str | None,
    pick: str | int | None,
    llvm: Llvm,
    risky: bool,
) -> tuple[FileKind, str]:
    form = form.lower() if form else _format_for(output)
    if form not in (known := [*_WRITERS, RECIPE, *SCRIPTS]):
        problem = f"takes {', '.join(known)}, not '{form}'.{suggestion(form, known)}"
        raise SettingError(["format"], problem)
    home = user_path(str(output)).parent if output else Path.cwd()
    is_recipe = name.lower().endswith(".json") and user_path(name).is_file()
    if is_recipe and form in _WRITERS:
        raise SettingError(["format"], f"a recipe has no trials: take {', '.join(SCRIPTS)}")
    for key in (k for k, v in (("program", program), ("pick", pick)) if v and form in _WRITERS):
        raise SettingError([key], f"is for a recipe or a build's script: {form} has all trials")
    if is_recipe:
        recipe = Recipe.read(user_path(name))
        return _KINDS[form], delivered_text(recipe, form, home, llvm, risky)
    with closing(Storage(location)) as storage:
        if form in _WRITERS:
            return _KINDS[form], _WRITERS[form](storage, name)
        recipe = recipe_of(storage, name, program, pick)
        header = storage.find(name)[0].header
    return _KINDS[form], delivered_text(recipe, form, home, llvm or header.llvm.choice, risky)


def _format_for(output: Path | None) -> str:
    if not output:
        return "csv"
    for ending, form in _ENDINGS.items():
        if output.name.lower().endswith(ending):
            return form
    raise InputError(f"cannot write {output}: end it in {', '.join(_ENDINGS)}, or give --format")


def _csv(storage: Storage, name: str) -> str:
    trials = pd.concat([trial_frame(storage, entry) for entry in storage.find(name)])
    return csv_text([list(trials.columns), *(map(_cell, row) for row in trials.to_numpy())])


def _cell(value: Any) -> Any:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return " ".join(value)
    if isinstance(value, dict | list):
        return json.dumps(value) if value else None
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return None if pd.isna(value) else value


def _json(storage: Storage, name: str) -> str:
    entries = storage.find(name)
    searches = [
        {
            "program": entry.program,
            "result": entry.result and entry.result.to_json(),
            "trials": storage.trial_records(entry),
        }
        for entry in entries
    ]
    head = {"study": name, "settings": without_secrets(entries[0].settings.to_json())}
    return json.dumps(head | {"searches": searches}) + "\n"


_WRITERS: Mapping[str, Callable[[Storage, str], str]] = {
    "csv": _csv,
    "json": _json,
    "thesis-csv": results_csv,
    "thesis-orders": lambda storage, name: engine_text(orders_of(storage, name)),
}
