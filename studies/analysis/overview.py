"""One line about each stored study."""

from collections.abc import Sequence
from contextlib import closing
from statistics import geometric_mean
from typing import Any

from ...evaluator.errors import InputError
from ..storage import Entry, Storage
from ..storage.storage import readable

OVERVIEW = (
    "study",
    "programs",
    "objectives",
    "strategy",
    "target",
    "trials",
    "state",
    "speedup",
    "started",
)


def is_finished(entries: Sequence[Entry], storage: Storage) -> bool:
    done = sum(storage.is_finished(entry, entries[0].settings.budget) for entry in entries)
    return done == len(entries[0].header.programs)


def study_rows(location: str) -> list[dict[str, Any]]:
    with closing(Storage(location)) as storage:
        return [_row(name, entries, storage) for name, entries in storage.entries().items()]


def _row(name: str, entries: Sequence[Entry], storage: Storage) -> dict[str, Any]:
    try:
        header = readable(name, list(entries))[0].header
    except InputError as error:
        state = "newer format" if "newer Phasewright" in str(error) else "damaged"
        return dict.fromkeys(OVERVIEW) | {"study": name, "state": state}
    finished, imported = is_finished(entries, storage), entries[0].header.imported
    local = imported["target"] if imported else "local"
    results = [result for entry in entries if (result := entry.result)]
    return {
        "study": name,
        "programs": list(header.members),
        "objectives": list(map(str, entries[0].settings.objectives)),
        "strategy": header.strategy.name,
        "target": str(header.board) if header.board else local,
        "trials": sum(map(storage.count_trials, entries)),
        "state": "imported" if imported else "finished" if finished else "unfinished",
        "speedup": geometric_mean(result.speedup for result in results) if finished else None,
        "started": header.started,
    }
