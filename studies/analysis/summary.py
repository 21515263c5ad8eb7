"""What one study found in any metric, against the levels or against another study."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from math import log10
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...evaluator.errors import InputError, suggestion
from ...evaluator.metrics import METRICS, Metric
from ...evaluator.project.standards import Standard
from ...evaluator.settings.mistakes import SettingError
from ...graphs import Candidate, Level, Phase
from ..inputs.strategies import OF_MODELS
from ..records.defaults import DEFAULT_STORAGE
from ..tables import COUNT, RATIO, TEXT, Table
from .facts import caveats, listed, obstacles, shared_facts, spelt
from .failures import Failed, failures_of
from .searches import Best, StoredSearch, StoredStudy, read_study, verdict_of

_OF_A_CANDIDATE = "phases", "frontend", "codegen", "options"
LARGE_GAIN = 1.1
Against = StoredStudy | Standard | None


@dataclass(frozen=True, slots=True)
class Line:
    """A program's best, over `baseline`. `orders` has every trial's unconfirmed speedup."""

    program: str
    baseline: str
    speedup: float
    interval: tuple[float, float] | None
    best: Best
    orders: np.ndarray

    @property
    def verdict(self) -> str:
        return verdict_of(self.speedup, self.interval)

    def orders_above(self, speedup: float) -> int:
        return int((self.orders > speedup).sum())

    def to_json(self) -> dict[str, Any]:
        best = self.best
        return {
            "program": self.program,
            "baseline": self.baseline,
            "verdict": str(self.verdict),
            "speedup": self.speedup,
            "interval": self.interval and list(self.interval),
            "value": best.value,
            **(best.candidate.to_json() if best.candidate else dict.fromkeys(_OF_A_CANDIDATE)),
            "pipeline": best.pipeline,
            "files": {file: each.to_json() for file, each in best.files.items()},
            "note": dict(best.note),
            "orders_above_1": self.orders_above(1),
            "orders_above_1_1": self.orders_above(LARGE_GAIN),
        }


class Explored(NamedTuple):
    """Of the sequences of `phases` names, within the limits on length. Other rules shrink it."""

    orders: int
    phases: int
    log10_space: float

    @property
    def log10_share(self) -> float:
        return log10(max(self.orders, 1)) - self.log10_space

    def __str__(self) -> str:
        small = self.log10_space < 9
        space = f"{round(10**self.log10_space):,}" if small else f"10^{self.log10_space:.0f}"
        share = (
            f"{10**self.log10_share * 100:.3g}%" if small else f"1 in 10^{-self.log10_share:.0f}"
        )
        return f"{self.orders:,} of {space} orders of {self.phases} phases ({share})"


class Overall(NamedTuple):
    """The one order that is best by its geometric mean over all the programs."""

    speedup: float
    candidate: Candidate

    def to_json(self) -> dict[str, Any]:
        return {"speedup": self.speedup, **self.candidate.to_json()}


@dataclass(frozen=True, slots=True)
class Summary:
    study: StoredStudy
    metric: Metric
    against: str
    lines: Sequence[Line]
    overall: Overall | None
    failures: Sequence[Failed]
    explored: Explored
    obstacles: Sequence[str]
    caveats: Sequence[str]

    @property
    def trials(self) -> int:
        return sum(len(run.trials) for run in self.study.runs)

    @property
    def invalid(self) -> dict[str, int]:
        counts = Counter[str]()
        for failed in self.failures:
            counts[failed.status] += failed.count
        return dict(counts.most_common())

    @property
    def settings(self) -> dict[str, str]:
        first = self.study.first
        strategy = first.header.strategy
        own = {"strategy": strategy.name, "its settings": spelt(strategy.settings)}
        own |= {"model": spelt({key: getattr(first.settings, key) for key in OF_MODELS})}
        own |= {"seed": "" if first.header.imported else str(first.settings.seed)}
        return {key: text for key, text in own.items() if text} | shared_facts([self.study])

    def above(self, speedup: float) -> int:
        return sum(line.speedup > speedup for line in self.lines)

    def averages(self) -> dict[str, float]:
        speedups = [line.speedup for line in self.lines]
        return {"geometric_mean": geometric_mean(speedups), "median": median(speedups)}

    def sentences(self) -> list[str]:
        invalid = ", ".join(f"{count:,} {status}" for status, count in self.invalid.items())
        averages = "geometric mean {geometric_mean:.3f}x, median {median:.3f}x"
        unproven = any(not line.interval for line in self.lines)
        overall = self.overall and self.overall.speedup
        return [
            f"In {self.metric}, over {self.against}: {averages.format(**self.averages())}"
            f"{' (unconfirmed)' * unproven}.",
            f"Programs above 1: {self.above(1)} of {len(self.lines)}. "
            f"Above {LARGE_GAIN}: {self.above(LARGE_GAIN)}.",
            *(
                [f"The best single order for all: {overall:.3f}x, by the search's own samples."]
                if overall
                else []
            ),
            f"Invalid orders: {invalid or 'none'} in {self.trials:,} trials.",
            f"Explored for one program, at most: {self.explored}.",
        ]

    def table(self) -> Table:
        columns = {"program": TEXT, "over": TEXT, "verdict": TEXT}
        columns |= dict.fromkeys(("speedup", "low", "high"), RATIO)
        columns |= dict.fromkeys(("trials above 1", f"above {LARGE_GAIN}"), COUNT)
        rows = [
            (
                *(line.program, line.baseline, str(line.verdict), line.speedup),
                *(line.interval or (None, None)),
                *(line.orders_above(1), line.orders_above(LARGE_GAIN)),
            )
            for line in self.lines
        ]
        note = "The counts of trials are by the search's own samples, which were not confirmed."
        title = f"The best {self.metric} of each program"
        return Table("summary", title, columns, rows, note * (not self.metric.exact))

    def to_json(self) -> dict[str, Any]:
        return {
            "study": self.study.name,
            "trials": self.trials,
            "metric": self.metric,
            "against": self.against,
            **self.averages(),
            "above_1": self.above(1),
            "above_1_1": self.above(LARGE_GAIN),
            "overall": self.overall and self.overall.to_json(),
            "invalid": self.invalid,
            "failures": [asdict(failed) for failed in self.failures],
            "explored": self.explored._asdict() | {"log10_share": self.explored.log10_share},
            "settings": self.settings,
            "comparable": not self.obstacles,
            "warnings": [*self.obstacles, *self.caveats],
            "results": [line.to_json() for line in self.lines],
        }


def summary(
    name: str,
    against: str | None = None,
    *,
    metric: str | None = None,
    storage: str | Path = DEFAULT_STORAGE,
) -> Summary:
    """`against` is another study or a level, such as O3; by default, the best level."""
    study = read_study(name, location := str(storage))
    standards: list[Standard] = [*Level, *(each for run in study.runs for each in run.levels)]
    level = next(
        (lv for lv in standards if lv.lower() == (against or "").lstrip("-").lower()), None
    )
    return summary_of(study, level or (read_study(against, location) if against else None), metric)


def summary_of(study: StoredStudy, against: Against = None, typed: str | None = None) -> Summary:
    studies = [study, against] if isinstance(against, StoredStudy) else [study]
    metric = checked_metric(typed, studies)
    lines = {run: line for run in study.runs if (line := _line(run, metric, against))}
    over = against.name if isinstance(against, StoredStudy) else against and against.flag
    if not lines:
        advice = "Import the rows of its levels with it, or name a study to set it against."
        raise InputError(
            f"'{study.name}' has no program with a {metric} to set against {over or 'a level'}."
            + f" {advice}" * bool(study.first.header.imported and not against)
        )
    flagged, notes = obstacles(studies), caveats(studies)
    programs = dict.fromkeys(run.program for each in studies for run in each.runs)
    if left_out := [name for name in programs if name not in {run.program for run in lines}]:
        (flagged if studies[1:] else notes).append(
            f"Left out, for want of a figure on both sides: {listed(left_out)}."
        )
    if metric == "executable_size" and any(_lacks(run, metric) for run in lines):
        notes.append("Only winners and linked trials have this size. --full-links links them all.")
    overall = best_overall({run: line.orders for run, line in lines.items()})
    found = list(lines.values()), overall, failures_of(study.runs), _explored(study)
    return Summary(study, metric, over or "the best level", *found, flagged, notes)


def _lacks(run: StoredSearch, metric: Metric) -> bool:
    return bool((np.isnan(run.values(metric)) & (run.trials["status"] == "ok")).any())


def checked_metric(typed: str | None, studies: Sequence[StoredStudy]) -> Metric:
    """By default, the first study's objective."""
    shared = [m for m in studies[0].metrics if all(m in study.metrics for study in studies)]
    if not shared:
        raise InputError("these studies have no metric in common")
    spellings = {metric.replace("_", "-"): metric for metric in (*METRICS, *shared)}
    metric = spellings.get(typed.lower().replace("_", "-")) if typed else shared[0]
    if metric is None or metric not in shared:
        hint = suggestion(typed or "", shared)
        raise SettingError(
            ["metric"], f"'{typed}' was not measured. There are: {', '.join(shared)}.{hint}"
        )
    return metric


def means_of_orders(speedups: Mapping[StoredSearch, np.ndarray]) -> "pd.Series[float]":
    """The geometric mean of each order that worked on all, by its number in the first run."""
    keys = [order_keys(run) for run in speedups]
    own = (pd.Series(np.log(each), key) for key, each in zip(keys, speedups.values(), strict=True))
    logs = pd.concat(
        [each[~each.index.duplicated()] for each in own], axis=1, join="inner"
    ).dropna()
    numbers = {key: number for number, key in reversed(list(enumerate(keys[0])))}
    return pd.Series(np.exp(logs.mean(axis=1).to_numpy()), [numbers[key] for key in logs.index])


def best_overall(speedups: Mapping[StoredSearch, np.ndarray]) -> Overall | None:
    if len(speedups) < 2 or (means := means_of_orders(speedups)).empty:
        return None
    number = int(means.index[int(means.argmax())])
    return Overall(float(means.max()), next(iter(speedups)).candidate(number))


def order_keys(run: StoredSearch) -> list[int]:
    columns = (run.trials[name] for name in _OF_A_CANDIDATE)
    return [
        hash((tuple(phases), frontend, codegen, *options.items()))
        for phases, frontend, codegen, options in zip(*columns, strict=True)
    ]


def _line(run: StoredSearch, metric: Metric, against: Against) -> Line | None:
    best, interval = run.best_found(metric) if against else run.best(metric), None
    if isinstance(against, StoredStudy):
        rivals = (each.best_found(metric) for each in against.runs if each.program == run.program)
        if not (best and (rival := next(rivals, None))):
            return None
        # Each is taken over its own level, since raw times drift from one study to the next.
        level, name = run.level_value(metric), against.name
        reference: float | None = level / rival.speedup if level and rival.speedup else rival.value
        if best.interval and rival.interval:
            interval = best.interval[0] / rival.interval[1], best.interval[1] / rival.interval[0]
    else:
        reference, name = run.level_value(metric, against), str(against or run.best_level(metric))
        interval = best.interval if best and against in (None, best.baseline) else None
    if not (best and reference):
        return None
    speedup = best.speedup if best.speedup and not against else reference / best.value
    interval = (speedup, speedup) if metric.exact else interval
    return Line(run.program, name, speedup, interval, best, reference / run.values(metric))


def _explored(study: StoredStudy) -> Explored:
    """Parameters are left out of the count."""
    space, tried, names = study.first.space, [0], set[str]()
    for run in study.runs:
        orders = run.trials["phases"]
        plain = {phase: Phase.parse(phase).name for phase in set[str]().union(*orders)}
        tried.append(len({hash(tuple(map(plain.__getitem__, order))) for order in orders}))
        names.update(plain.values())
    if space:
        phases, shortest, longest = (
            len(space.graph.phases),
            space.rules.min_length,
            space.rules.max_length,
        )
    else:
        asked = (note.get("max_length", 0) for run in study.runs for note in run.trials["note"])
        lengths = (length for run in study.runs for length in run.trials["length"])
        phases, shortest, longest = len(names), 0, max([*asked, *lengths], default=0)
    size = sum(phases**length for length in range(shortest, longest + 1))
    return Explored(min(max(tried), size), phases, log10(size))
