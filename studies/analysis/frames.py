"""Stored studies as pandas frames."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from math import nan
from pathlib import Path
from typing import Any

import pandas as pd

from ...evaluator.metrics import axes_of
from ..records.defaults import DEFAULT_STORAGE
from ..records.results import Build, Result
from ..records.settings import without_secrets
from ..storage import Storage
from .overview import OVERVIEW, is_finished, study_rows
from .searches import StoredSearch, StoredStudy, build_columns, trial_frame

_RESULT = ["program", "objective", "baseline", "verdict", "speedup", "low", "high"]
_TALLY = ["trials", "binaries", "seconds", "stopped"]
_POINT = ["program", "point", "level", "time_speedup", "low", "high", "size_speedup"]
_DELIVERY = ["pipeline", "replay", "parts", "files", "held_out", "emulated"]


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
        self.settings: dict[str, Any] = without_secrets(self._entries[0].settings.to_json())
        self._build = build_columns(self._entries[0])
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
            columns=[*_RESULT, *self._build, *_TALLY, *_DELIVERY],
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
            return pd.concat([trial_frame(store, e) for e in self._entries], ignore_index=True)

    def __repr__(self) -> str:
        state = "finished" if self.finished else "unfinished"
        return f"<Study {self.name!r}, {state}, {len(self._results)} result(s)>"


def frames_of(studies: Sequence[StoredStudy]) -> dict[str, pd.DataFrame]:
    """The frames of `shell`. Each begins with the columns `study`, `strategy` and `seed`."""
    makers = {"trials": _trials, "speedups": _speedups, "results": _best, "levels": _levels}
    frames = {}
    for name, make in makers.items():
        frame = pd.concat(
            [make(run).assign(**_origin(run)) for study in studies for run in study.runs],
            ignore_index=True,
        )
        frames[name] = frame[list(dict.fromkeys(["study", "strategy", "seed", *frame.columns]))]
    return frames


def _origin(run: StoredSearch) -> dict[str, Any]:
    header = run.entry.header
    seed = None if run.entry.header.imported else run.entry.settings.seed
    return {"study": header.study, "strategy": header.strategy.name, "seed": seed}


def _trials(run: StoredSearch) -> pd.DataFrame:
    return run.trials


def _speedups(run: StoredSearch) -> pd.DataFrame:
    head = run.trials[["program", "number", "status", "length", "phases"]]
    return head.assign(**{metric: run.speedups(metric) for metric in run.metrics})


def _best(run: StoredSearch) -> pd.DataFrame:
    objective = run.entry.settings.objectives[0]
    if not (best := run.best(objective)):
        return pd.DataFrame({"program": [run.program], "objective": [str(objective)]})
    head = {"program": run.program, "objective": str(objective), "baseline": best.baseline}
    gain = {"verdict": str(best.verdict), "speedup": best.speedup}
    order = best.candidate.to_json() if best.candidate else {}
    ends = _ends(best.interval or (nan, nan))
    return pd.DataFrame([{**head, **gain, **ends, **best.metrics, **order}])


def _levels(run: StoredSearch) -> pd.DataFrame:
    return pd.DataFrame(
        {"program": run.program, "level": str(level), "status": str(o.status), **o.metrics}
        for level, o in run.levels.items()
    )


def _build(build: Build) -> dict[str, Any]:
    return {"touch_ups": []} | build.to_json() | dict(build.metrics)


def _ends(interval: Sequence[float]) -> dict[str, float]:
    return {"low": interval[0], "high": interval[1]}


def _points(result: Result) -> list[dict[str, Any]]:
    size = axes_of(result.objectives)[0]
    return [
        {"program": result.program, "point": number}
        | {
            f"{'size' if objective is size else 'time'}_speedup": each.speedup
            for objective, each in point.confirmations.items()
        }
        | _ends(point.pace.interval)
        | _build(point.build)
        for number, point in enumerate(result.front, 1)
    ]


def load(name: str, *, storage: str | Path = DEFAULT_STORAGE) -> Study:
    """Read a stored study. Nothing is compiled or run."""
    return Study(name, str(storage))


def list_studies(*, storage: str | Path = DEFAULT_STORAGE) -> pd.DataFrame:
    return pd.DataFrame(study_rows(str(storage)), columns=list(OVERVIEW))
