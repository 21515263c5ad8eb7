"""Stored studies as pandas frames."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import pandas as pd

from ..evaluator.outcome import COUNTERS, Objective
from .listing import is_finished
from .results import Build, Result
from .storage import Entry, Storage

_BUILD = ["time", "size", "text", "executable_size", "phases", "frontend", "codegen", "options"]
_RESULT = ["program", "objective", "baseline", "verdict", "speedup", "low", "high"]
_TALLY = ["trials", "binaries", "seconds", "stopped"]
_TRIAL = ["program", "number", "batch", "elapsed", "status", "speedup", "length"]
_DETAILS = ["code", "duplicate", "message", "note", "board", "emulated"]
_POINT = ["program", "point", "level", "time_speedup", "low", "high", "size_speedup"]


class Study:
    """A stored study, as it was when loaded. `trials` is read when first asked for.

    `settings` has the keys of a study file. `finished` says that every program has its result.
    """

    def __init__(self, name: str, storage: str) -> None:
        self.name = name
        with closing(Storage(storage)) as store:
            self._entries = store.find(name)
            self._location = store.location
            self.finished = is_finished(self._entries, store)
        self.settings: dict[str, Any] = dict(self._entries[0].header["settings"])
        measured = {
            *self._entries[0].settings.objectives,
            *self._entries[0].settings.method.counters,
        }
        self._build = [*_BUILD, *(str(counter) for counter in COUNTERS if counter in measured)]
        self._results = [result for entry in self._entries if (result := entry.result)]

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each finished program, with its confirmed speedup."""
        rows = [
            result.to_json() | _build(result.build) | _ends(result.interval)
            for result in self._results
        ]
        return pd.DataFrame(
            rows,
            columns=[*_RESULT, *self._build, *_TALLY, "pipeline", "replay", "parts", "emulated"],
        )

    @cached_property
    def front(self) -> pd.DataFrame:
        """A row for each confirmed point of each Pareto front. `build` picks by `point`."""
        rows = [row for result in self._results for row in _points(result)]
        return pd.DataFrame(rows, columns=[*_POINT, *self._build, "pipeline", "replay"])

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each trial. Its `speedup`, in the first objective, is unconfirmed."""
        with closing(Storage(self._location)) as store:
            rows = [row for entry in self._entries for row in _trials(store, entry)]
        return pd.DataFrame(rows, columns=[*_TRIAL, *self._build, *_DETAILS])

    def __repr__(self) -> str:
        state = "finished" if self.finished else "unfinished"
        return f"<Study {self.name!r}, {state}, {len(self._results)} result(s)>"


def _build(build: Build) -> dict[str, Any]:
    return build.to_json() | dict(build.metrics)


def _ends(interval: Sequence[float]) -> dict[str, float]:
    return {"low": interval[0], "high": interval[1]}


def _points(result: Result) -> list[dict[str, Any]]:
    return [
        {"program": result.program, "point": number}
        | {
            f"{'size' if objective is Objective.SIZE else 'time'}_speedup": each.speedup
            for objective, each in point.confirmations.items()
        }
        | _ends(point.pace.interval)
        | _build(point.build)
        for number, point in enumerate(result.front, 1)
    ]


def _trials(store: Storage, entry: Entry) -> list[dict[str, Any]]:
    objective, baseline = next(iter(entry.baselines.items()))
    return [
        {"program": entry.program, "number": number, "batch": trial.batch, "elapsed": trial.elapsed}
        | {"emulated": entry.emulated}
        | trial.candidate.to_json()
        | trial.outcome.to_json()
        | dict(trial.outcome.metrics)
        | {"length": len(trial.candidate.order), "note": dict(trial.proposal.note)}
        | ({"speedup": baseline / trial.outcome.metrics[objective]} if trial.outcome.ok else {})
        for number, trial in enumerate(store.trials(entry))
    ]
