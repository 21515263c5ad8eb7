"""The runs that a report is about, in the arrangements that its sections need."""

from collections.abc import Sequence
from functools import cached_property

from ...evaluator.errors import InputError, suggestion
from ...evaluator.metrics import Metric
from ...evaluator.settings import spelling
from ...evaluator.settings.mistakes import SettingError
from ..analysis.contenders import contenders_of
from ..analysis.searches import StoredSearch, StoredStudy, read_studies
from ..analysis.summary import checked_metric
from .winners import Champion


class Subject:
    """`runs` goes by contender and program, and has the programs that all contenders have."""

    def __init__(self, names: Sequence[str], location: str, only: Sequence[str] = ()) -> None:
        named = read_studies(names, location)
        self.contenders = contenders_of(_narrowed(named, only) if only else named, names)
        self.studies = list(dict.fromkeys(s for each in self.contenders for s in each.studies))
        self.metric = checked_metric(None, self.studies)
        self.ranked = len(self.contenders) > 1 and all(each.finished for each in self.contenders)
        own = {c.name: c.finished if self.ranked else c.runs for c in self.contenders}
        first = next(iter(own.values()))
        self.programs = [name for name in first if all(name in runs for runs in own.values())]
        if not self.programs:
            raise InputError("these studies have no program in common: report on each alone")
        self.runs = {name: {p: runs[p] for p in self.programs} for name, runs in own.items()}
        if not any(run.level_value(self.metric) for runs in self.pooled.values() for run in runs):
            raise InputError(
                f"'{names[0]}' has no standard levels to go by: import their rows with it"
            )

    @cached_property
    def pooled(self) -> dict[str, list[StoredSearch]]:
        """By program."""
        return {p: [run for own in self.runs.values() for run in own[p]] for p in self.programs}

    @cached_property
    def shown(self) -> list[Metric]:
        """The metrics that get a panel: one of speed and one of size, where they were measured."""
        shared = [m for m in self.studies[0].metrics if all(m in s.metrics for s in self.studies)]
        kinds = ([m for m in shared if (m.exact) == exact] for exact in (False, True))
        return [metric for kind in kinds for metric in kind[:1]]

    @cached_property
    def winners(self) -> list[Champion]:
        """Of each program that was improved, the best over all its runs. The largest come first."""
        homes = {run: study for study in self.studies for run in study.runs}
        found = [
            Champion(run, homes[run], name, best, best.candidate)
            for name, own in self.runs.items()
            for runs in own.values()
            for run in runs
            if (best := run.best(self.metric)) and best.candidate and (best.speedup or 0) > 1
        ]
        first: dict[str, Champion] = {}
        for winner in sorted(found, key=lambda each: -(each.best.speedup or 0)):
            first.setdefault(winner.run.program, winner)
        return list(first.values())


def _narrowed(
    named: Sequence[Sequence[StoredStudy]], only: Sequence[str]
) -> list[list[StoredStudy]]:
    known = {run.program: None for studies in named for study in studies for run in study.runs}
    wanted = [word for each in only for word in ([each] if each in known else spelling.names(each))]
    for name in (name for name in wanted if name not in known):
        raise SettingError(["program"], f"these studies have no '{name}'.{suggestion(name, known)}")
    narrowed = {study: study.only(wanted) for studies in named for study in studies}
    return [[kept for study in studies if (kept := narrowed[study]).runs] for studies in named]
