"""Store the experiments of results CSVs as studies."""

import logging
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from hashlib import sha1, sha256
from pathlib import Path
from statistics import median

from ...evaluator.errors import InputError
from ...evaluator.metrics import COUNTERS, CYCLES
from ...evaluator.outcome import SOUND, Outcome, Status
from ...evaluator.settings.spelling import several
from ...graphs import Candidate, Level, PhaseOrder
from ...graphs.phase import MOST_PHASES
from ...search import Proposal
from ..records.defaults import DEFAULT_STORAGE
from ..records.header import Header, Member, StrategyRecord
from ..records.results import Trial
from ..records.settings import Settings
from ..storage import Entry, Storage
from .csv_reader import Row, read_rows

log = logging.getLogger(__name__)

STANDARD = "standard"
_LEVELS = {level.flag.lower(): level for level in Level}
_SETTING = ("toolchain", "target", "dataset size", "suite")
_LLC_DEFAULT = 2
_CAUSES = {
    r"time[d ]*out": Status.RUN_TIMEOUT,
    r"\b(opt|llc)\b|optimi[sz]|compil": Status.COMPILE_ERROR,
    r"\b(clang|ld)\b|link": Status.LINK_ERROR,
}

_ByProgram = dict[str, dict[str, list[Row]]]


@dataclass(frozen=True, slots=True)
class Imported:
    """`levels` are those that it can be set against. It is not `new` if it was imported before."""

    study: str
    strategy: str
    programs: int
    trials: int
    levels: Sequence[str]
    new: bool


def import_results(
    files: str | Path | Sequence[str | Path],
    *,
    name: str | None = None,
    recover: bool = False,
    storage: str | Path = DEFAULT_STORAGE,
) -> list[Imported]:
    """Store each experiment of the thesis's results CSVs as a study."""
    with closing(Storage(str(storage))) as store:
        return _import(several(files), store, name, recover)


def _import(
    files: Sequence[str], storage: Storage, name: str | None, recover: bool
) -> list[Imported]:
    """Each experiment gets the levels that were measured in the same setting as its baselines."""
    stem = str(Settings.read({"programs": "-", "name": name or Path(files[0]).stem}).name)
    rows = [row for file in files for row in _checked_errors(file, read_rows(file), recover)]
    experiments: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        labels = row.experiment
        own = (STANDARD,) if _level(row) else (labels["strategy"], labels["experiment"])
        experiments.setdefault((*(labels[key] for key in _SETTING), *own), []).append(row)
    studies = [
        _Study(stem, own, experiments.get((*key[: len(_SETTING)], STANDARD), []))
        for key, own in experiments.items()
    ]
    storage.check_writable()
    stored = storage.entries()
    for study in studies:
        storage.claim(study.name)
        if sum(other.name == study.name for other in studies) > 1:
            raise InputError(f"{study.place}: the rows of this experiment differ in their labels")
        before = [entry.header.imported for entry in stored.get(study.name, [])]
        if any(labels != study.labels for labels in before):
            raise InputError(f"'{study.name}' was imported from other rows: give another --name")
    return [study.store(storage, stored.get(study.name, [])) for study in studies]


class _Study:
    def __init__(self, stem: str, rows: Sequence[Row], of_levels: Sequence[Row]) -> None:
        labels, self.place = dict(rows[0].experiment), rows[0].place
        self._strategy = labels["strategy"] = STANDARD if _level(rows[0]) else labels["strategy"]
        content = repr([replace(row, place="") for row in (*rows, *of_levels)])
        self.labels = labels | {"rows": sha256(content.encode(errors="replace")).hexdigest()}
        selector = sha1(labels["experiment"].encode()).hexdigest()[:8]  # as in amidala
        self.name = (
            f"{stem},strategy={re.sub(r'[^0-9A-Za-z.+-]', '_', self._strategy)[:40]},id={selector}"
        )
        self._levels = _grouped(of_levels)
        self._trials = {program: _trials(each) for program, each in _grouped(rows).items()}
        measured = {metric for row in (*rows, *of_levels) for metric in row.metrics}
        self._counters = [str(counter) for counter in COUNTERS if counter in measured]

    def store(self, storage: Storage, entries: Sequence[Entry]) -> Imported:
        """It carries on from an import that was cut short."""
        begun, new = {entry.program: entry for entry in entries}, False
        for program, trials in self._trials.items():
            entry = begun.get(program) or storage.create(self._header(program), {})
            if left := trials[storage.count_trials(entry) :]:
                storage.add(entry, left, 0.0)
                new = True
        levels = {level for program in self._trials for level in self._levels.get(program, ())}
        counts = len(self._trials), sum(map(len, self._trials.values()))
        return Imported(self.name, self._strategy, *counts, sorted(levels), new)

    def _header(self, program: str) -> Header:
        given = {"programs": list(self._trials), "objective": CYCLES, "folder": "/"}
        levels = self._levels.get(program, {})
        return Header(
            study=self.name,
            program=program,
            programs=list(self._trials),
            members=dict.fromkeys(self._trials, Member()),
            settings=Settings.read(given | {"counters": self._counters}),
            strategy=StrategyRecord(self._strategy, {}),
            started=self.labels["experiment"],
            baselines={Level(key): _outcome(rows) for key, rows in levels.items()},
            imported=self.labels,
        )


def _level(row: Row) -> Level | None:
    return _LEVELS.get(row.experiment["strategy"].lower())


def _grouped(rows: Iterable[Row]) -> _ByProgram:
    """The rows of each program and sequence, or level."""
    found: _ByProgram = {}
    for row in rows:
        key = str(_level(row) or row.sequence)
        found.setdefault(row.program, {}).setdefault(key, []).append(row)
    return found


def _trials(by_sequence: Mapping[str, Sequence[Row]]) -> list[Trial]:
    trials = []
    for number, rows in enumerate(by_sequence.values()):
        candidate, level = _candidate(rows[0]), _level(rows[0])
        note = {**rows[0].batch, **({"level": str(level)} if level else {})}
        trials.append(Trial(Proposal(number, candidate, note), candidate, _outcome(rows), 0, 0.0))
    return trials


def _candidate(row: Row) -> Candidate:
    """In LLVM 12's names, since that is what ran."""
    words = [word.lstrip("-") for word in row.sequence.split()]
    options = dict(word.split("=", 1) for word in words if re.match(r"[\w-]+=", word))
    try:
        order = PhaseOrder(word for word in words if not re.match(r"[\w-]+=", word))
    except ValueError as error:
        raise InputError(f"{row.place}: sequence_requested: {error}") from None
    if len(order) > MOST_PHASES:
        raise InputError(f"{row.place}: an order may have at most {MOST_PHASES} phases")
    return Candidate(order, codegen=_LLC_DEFAULT, options=options)


def _outcome(rows: Sequence[Row]) -> Outcome:
    """As in amidala: the median of each metric, over the rows without an error."""
    if not (sound := [row.metrics for row in rows if row.error is None]):
        name, _, rest = (message := rows[0].error or "").partition(": ")
        if name in Status.__members__.values() and name not in SOUND:
            return Outcome(Status(name), message=rest)
        causes = (status for sign, status in _CAUSES.items() if re.search(sign, message, re.I))
        return Outcome(next(causes, Status.RUN_CRASH), message=message)
    names = dict.fromkeys(name for metrics in sound for name in metrics)
    values = {name: [metrics[name] for metrics in sound if name in metrics] for name in names}
    medians = {name: median(each) for name, each in values.items()}
    return Outcome(Status.OK, medians, samples=tuple(values.get(CYCLES, ())))


def _checked_errors(file: str, rows: Iterable[Row], recover: bool) -> Iterator[Row]:
    """After one failure, ghopper marks every later row of that benchmark as failed.

    A run that did fail repeats the cycles of the row before, so one with new cycles did not.
    """
    last: dict[tuple[str, str], Row] = {}
    stale = 0
    for row in rows:
        before = last.get(key := (row.experiment["experiment"], row.program))
        last[key], cycles = row, row.metrics.get(CYCLES)
        repeated = before and row.error is not None and row.error == before.error
        ran = bool(repeated and before and cycles and cycles != before.metrics.get(CYCLES))
        stale += ran
        yield replace(row, error=None) if ran and recover else row
    if stale and not recover:
        log.warning(
            "%s: %d rows repeat an earlier error though they have new cycles, which is a defect of "
            "ghopper. They count as failed; --recover counts them as valid.",
            *(file, stale),
        )
