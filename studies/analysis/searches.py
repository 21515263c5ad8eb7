"""Stored studies, read once: with the trials of each search as a frame."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from ...evaluator.measure.levels import ranked_levels
from ...evaluator.metrics import FLASH, METRICS, OF_AN_IMAGE, TIME, Metric, Quantity, gain_of
from ...evaluator.outcome import Outcome
from ...evaluator.project.standards import Standard
from ...graphs import Candidate
from ..records.results import Result, Verdict
from ..records.versions import TOUCH_UPS
from ..storage import Entry, Storage

UNCONFIRMED = "unconfirmed"
_HEAD = ["program", "number", "batch", "elapsed", "status", "speedup", "length"]
_DETAILS = ["code", "duplicate", "message", "note", "board", "emulated"]


@dataclass(frozen=True, slots=True)
class Best:
    """The best that a run has for one metric. It has an `interval` if it is confirmed or exact.

    `speedup` is over `baseline`, the best level. With no level it is None. `files` has the order of
    each file or function, if they were tuned one by one.
    """

    value: float
    metrics: Mapping[str, float]
    baseline: Standard | None
    speedup: float | None
    interval: tuple[float, float] | None = None
    candidate: Candidate | None = None
    pipeline: str | None = None
    note: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, Candidate] = field(default_factory=dict)

    @property
    def orders(self) -> dict[str, Candidate]:
        """By the words that say whose it is."""
        named = {f" in {file}": each for file, each in self.files.items()}
        return named or ({"": self.candidate} if self.candidate else {})

    @property
    def verdict(self) -> str:
        return verdict_of(self.speedup, self.interval)


def verdict_of(speedup: float | None, interval: tuple[float, float] | None) -> str:
    if interval:
        return Verdict.IMPROVED if interval[0] > 1 else Verdict.NO_IMPROVEMENT
    return Verdict.NO_IMPROVEMENT if speedup and speedup <= 1 else UNCONFIRMED


@dataclass(frozen=True, eq=False)
class StoredSearch:
    entry: Entry
    trials: pd.DataFrame

    @property
    def program(self) -> str:
        return self.entry.program

    @cached_property
    def result(self) -> Result | None:
        """None unless it is for all the trials."""
        result = self.entry.result
        return result if result and result.tally.trials == len(self.trials) else None

    @property
    def levels(self) -> Mapping[Standard, Outcome]:
        return self.entry.levels

    @cached_property
    def metrics(self) -> list[Metric]:
        """Those that were measured."""
        of_levels = {metric for outcome in self.levels.values() for metric in outcome.metrics}
        of_trials = self.trials.columns[self.trials.notna().any()]
        known = *METRICS, *printed_metrics(self.entry)
        return [metric for metric in known if metric in of_levels or metric in of_trials]

    def best_level(self, metric: Metric) -> Standard | None:
        return next(iter(ranked_levels(self.levels, metric)), None)

    def level_value(self, metric: Metric, level: Standard | None = None) -> float | None:
        """Of the best level, unless another is named."""
        level = level or self.best_level(metric)
        outcome = self.levels.get(level) if level else None
        value = outcome.metrics.get(metric) if outcome and outcome.ok else None
        return None if value is None else _divisor(value, metric)

    def values(self, metric: Metric) -> np.ndarray:
        """For each trial; NaN for one that failed or broke a constraint."""
        if metric not in self.trials:
            return np.full(len(self.trials), np.nan)
        values = self.trials[metric].where(self.trials["status"] == "ok").to_numpy(float)
        return np.where(values == 0, _divisor(0, metric), values)

    def speedups(self, metric: Metric) -> np.ndarray:
        """Over the best level, as the search saw them."""
        return np.asarray((self.level_value(metric) or np.nan) / self.values(metric))

    def candidate(self, number: int) -> Candidate:
        return Candidate.from_json(self.trials.iloc[number].to_dict())  # type: ignore[arg-type]

    def best(self, metric: Metric) -> Best | None:
        """What the run delivers. A level stays unless something beats it."""
        if confirmed := self._confirmed(metric):
            return confirmed
        trial, level = self.best_found(metric), self.best_level(metric)
        value = self.level_value(metric)
        if not (level and value) or (trial and trial.value < value):
            return trial
        return Best(value, self.levels[level].metrics, level, 1.0, (1.0, 1.0))

    def best_found(self, metric: Metric) -> Best | None:
        """Without a confirmed result, the best trial even if a level beats it."""
        found = filter(None, (self.best_trial(metric), self._delivered(metric)))
        return self._confirmed(metric) or min(found, key=lambda best: best.value, default=None)

    def best_trial(self, metric: Metric) -> Best | None:
        """The shortest of the best. Only a size can be trusted."""
        values = self.values(metric)
        if np.isnan(values).all():
            return None
        number = int(np.lexsort((self.trials["length"], values))[0])
        row, value, level = (
            self.trials.iloc[number],
            float(values[number]),
            self.level_value(metric),
        )
        speedup = level and gain_of(level, value)
        interval = (speedup, speedup) if speedup and metric.exact else None
        metrics = {str(name): float(row[name]) for name in self.metrics if pd.notna(row.get(name))}
        found = self.best_level(metric), speedup, interval, self.candidate(number)
        files = {row["file"]: self.candidate(number)} if "file" in row else {}
        return Best(value, metrics, *found, note={"trial": number, **row["note"]}, files=files)

    def _delivered(self, metric: Metric) -> Best | None:
        """A size of the winner, which its spliced trial may lack."""
        build, level = self.result and self.result.build, self.level_value(metric)
        if not (build and level and metric.exact and (value := build.metrics.get(metric))):
            return None
        exact = level / value, (level / value, level / value), build.candidate, build.pipeline
        best = Best(
            value, build.metrics, self.best_level(metric), *exact, files=build.assignment.parts
        )
        return None if build.assignment.level else best

    def _confirmed(self, metric: Metric) -> Best | None:
        result, level = self.result, self.level_value(metric)
        if not (result and level and metric in result.objectives):
            return None
        build, gain = result.build, result.gain
        if metric != result.objective:
            point = max(result.front, key=lambda p: p.confirmations[metric].speedup)
            if not (gain := point.confirmations[metric]).improved:
                baseline = self.best_level(metric)
                return Best(
                    level, self.levels[baseline or result.baseline].metrics, baseline, 1, (1, 1)
                )
            build = point.build
        speedup, interval = (gain.speedup, gain.interval) if gain else (1.0, (1.0, 1.0))
        found = self.best_level(metric), speedup, interval, build.candidate, build.pipeline
        return Best(level / speedup, build.metrics, *found, files=build.assignment.parts)


@dataclass(frozen=True, eq=False)
class StoredStudy:
    """A study. `runs` has the programs that it has reached."""

    name: str
    first: Entry
    programs: Sequence[str]
    runs: Sequence[StoredSearch]

    @classmethod
    def read(cls, storage: Storage, entries: Sequence[Entry]) -> Self:
        runs, header = (
            [StoredSearch(e, trial_frame(storage, e)) for e in entries],
            entries[0].header,
        )
        return cls(header.study, entries[0], header.programs, runs)

    def only(self, programs: Collection[str]) -> Self:
        runs = [run for run in self.runs if run.program in programs]
        return replace(self, programs=[p for p in self.programs if p in programs], runs=runs)

    @cached_property
    def metrics(self) -> list[Metric]:
        """Those that were measured, the objective first."""
        known = *METRICS, *printed_metrics(self.first)
        measured = [m for m in known if any(m in run.metrics for run in self.runs)]
        return sorted(measured, key=lambda metric: metric != self.first.settings.objectives[0])

    @cached_property
    def unfinished(self) -> list[str]:
        """The programs that have no result for the study's budget."""
        budget = self.first.settings.budget
        done = {
            run.program for run in self.runs if run.result and run.result.tally.budget == budget
        }
        return [program for program in self.programs if program not in done]


def read_studies(names: Sequence[str], location: str) -> list[list[StoredStudy]]:
    """For each name, that study, or those of that sweep or comparison."""
    with closing(Storage(location)) as storage:
        groups = [storage.find_group(name) for name in names]
        distinct = {entries[0].id: entries for group in groups for entries in group}
        read = {key: StoredStudy.read(storage, entries) for key, entries in distinct.items()}
    return [[read[entries[0].id] for entries in group] for group in groups]


def read_study(name: str, location: str) -> StoredStudy:
    with closing(Storage(location)) as storage:
        return StoredStudy.read(storage, storage.find(name))


def printed_metrics(entry: Entry) -> list[Metric]:
    return [metric for metric in _asked(entry) if metric not in METRICS]


def build_columns(entry: Entry) -> list[str]:
    always = [metric for metric in METRICS if metric is TIME or metric.exact]
    measured = (outcome.metrics for outcome in entry.levels.values())
    always = (
        always
        if any(FLASH in each for each in measured)
        else [m for m in always if m not in OF_AN_IMAGE]
    )
    more = [metric for metric in METRICS if metric in _asked(entry) and metric not in always]
    touch_ups = ["touch_ups"] * (TOUCH_UPS in entry.header.requires)
    columns = (
        *always,
        "phases",
        "frontend",
        "codegen",
        "options",
        *touch_ups,
        *more,
        *printed_metrics(entry),
    )
    return list(map(str, columns))


def _asked(entry: Entry) -> list[Metric]:
    return list(dict.fromkeys([*entry.settings.wanted, *entry.settings.method.counters]))


def trial_frame(storage: Storage, entry: Entry) -> pd.DataFrame:
    """A row for each trial. Its `speedup`, in the first objective, is unconfirmed."""
    own = {"program": entry.program, "emulated": entry.header.emulated}
    rows = [
        {"note": {}, "touch_ups": [], "speedup": np.nan, **own, **record, **record["metrics"]}
        | {"number": number, "length": len(record["phases"])}
        for number, record in enumerate(storage.trial_records(entry))
    ]
    turns = entry.turns
    file = ["file", *["function"] * bool(turns.functions)] if turns and turns.shares else []
    return pd.DataFrame(rows, columns=[*_HEAD, *build_columns(entry), *_DETAILS, *file])


def _divisor(value: float, metric: Metric) -> float:
    """A count of 0 stands as 1 in a ratio."""
    return value or (1e-9 if metric.quantity is Quantity.SECONDS else 1.0)
