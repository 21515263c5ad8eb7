"""A stored study in other formats."""

import json
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

import pandas as pd

from ..evaluator.errors import suggestion
from .analysis.runs import trial_frame
from .analysis.tables import csv_text
from .mistakes import SettingError
from .storage import Storage
from .thesis.csv_writing import orders_of, results_csv
from .thesis.engine import engine_text


def export_text(name: str, form: str, location: str) -> str:
    if (writer := _WRITERS.get(form.lower())) is None:
        problem = f"takes {', '.join(_WRITERS)}, not '{form}'.{suggestion(form, _WRITERS)}"
        raise SettingError(["format"], problem)
    with closing(Storage(location)) as storage:
        return writer(storage, name)


def _csv(storage: Storage, name: str) -> str:
    trials = pd.concat([trial_frame(storage, entry) for entry in storage.find(name)])
    return csv_text([list(trials.columns), *(map(_cell, row) for row in trials.to_numpy())])


def _cell(value: Any) -> Any:
    if isinstance(value, list):
        return " ".join(value)
    if isinstance(value, dict):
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
    head = {"study": name, "settings": entries[0].header["settings"]}
    return json.dumps(head | {"searches": searches}) + "\n"


_WRITERS: Mapping[str, Callable[[Storage, str], str]] = {
    "csv": _csv,
    "json": _json,
    "thesis-csv": results_csv,
    "thesis-orders": lambda storage, name: engine_text(orders_of(storage, name)),
}
