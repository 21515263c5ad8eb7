"""Write a study as ghopper's results CSV, or its orders as dervin's output."""

import fcntl
import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zlib import crc32

from ...evaluator.errors import InputError
from ...evaluator.files import read_text
from ...evaluator.metrics import CYCLES, sampled
from ...evaluator.outcome import Outcome, Status
from ...graphs import Level
from ..outputs import FileKind, check_output, write_text
from ..records.results import Trial
from ..storage import Entry, Storage
from ..tables import no_formula, printable
from .columns import COLUMNS, EXPERIMENT, THEIR_CYCLES, THEIR_METRICS, THEIR_SIZE
from .engine import UNIFORM, engine_output, sequence_of

log = logging.getLogger(__name__)

_HEADING = ",".join(COLUMNS)
_ASKED = {
    "length": "lengths",
    "cardinality": "cardinalities",
    "strategy": "strategy",
    "seed": "seed orders",
}
_ALWAYS_QUOTED = ("lengths", "cardinalities")


def _is_results(path: Path) -> bool:
    """Also as a spreadsheet saves it."""
    try:
        return read_text(path).strip().partition("\n")[0].strip() in ("", _HEADING)
    except InputError:
        return False


RESULTS_CSV = FileKind("a results CSV of the thesis's", _is_results)


def results_csv(storage: Storage, name: str) -> str:
    return "".join(f"{line}\n" for line in (_HEADING, *_lines(storage, name, {})))


def check_appendable(path: Path) -> None:
    check_output(path, RESULTS_CSV)


def append_results(storage: Storage, name: str, path: Path, labels: Mapping[str, str]) -> None:
    """They take the place of any that this study added before."""
    check_appendable(path)
    lines = list(_lines(storage, name, labels))
    own = {line.partition(",")[0] for line in lines}
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)  # another study may be adding its own
        earlier = read_text(path).split("\n")[1:] if path.exists() else []
        kept = (line for line in earlier if line and line.partition(",")[0] not in own)
        write_text(path, RESULTS_CSV, "".join(f"{line}\n" for line in (_HEADING, *kept, *lines)))
    finally:
        os.close(folder)
    log.info("Wrote %d rows to %s", len(lines), path)


def orders_of(storage: Storage, name: str) -> dict[str, Any]:
    """Every order that the study tried, once."""
    entries, batches = storage.find(name), dict[tuple[int, int], dict[str, None]]()
    labels = _labels(entries[0], storage)
    for entry in entries:
        trials = storage.trials(entry)
        for trial, batch in zip(trials, _batches(entry, trials), strict=True):
            batches.setdefault(batch, {})[_sequence(trial)] = None
    length, cardinality, strategy, seed = (labels[key] for key in _ASKED.values())
    listed = ((*batch, list(sequences)) for batch, sequences in batches.items())
    return engine_output(length, cardinality, strategy, seed, listed)


def _lines(storage: Storage, name: str, given: Mapping[str, str]) -> Iterator[str]:
    entries = storage.find(name)
    labels = _labels(entries[0], storage) | {k.replace("_", " "): v for k, v in given.items()}
    raw = sampled(entries[0].settings.objectives) is CYCLES
    measured = False
    for entry in entries:
        stored = entry.levels
        for level, outcome in ((lv, o) for lv, o in stored.items() if isinstance(lv, Level)):
            own = labels | {"strategy": level.flag, "experiment": _moment(labels, level)}
            yield from _rows(own, (1, 1), entry.program, [level.flag] * 2, outcome, raw)
        trials = [trial for trial in storage.trials(entry) if "level" not in trial.proposal.note]
        trials = [trial for trial in trials if trial.outcome.status is not Status.SKIPPED]
        for trial, batch in zip(trials, _batches(entry, trials), strict=True):
            sequences = trial.proposal.note.get("requested", _sequence(trial)), _sequence(trial)
            yield from _rows(labels, batch, entry.program, sequences, trial.outcome, raw)
        outcomes = (*stored.values(), *(trial.outcome for trial in trials))
        measured |= any(CYCLES in outcome.metrics for outcome in outcomes)
    if not measured:
        log.warning("'%s' counted no cycles, and this form has no column for seconds", name)


def _rows(
    labels: Mapping[str, str],
    batch: tuple[int, int],
    program: str,
    sequences: Sequence[str],
    outcome: Outcome,
    raw: bool,
) -> Iterator[str]:
    """One for each sample of cycles. A shared order has rows for each of its programs."""
    for name, part in (outcome.parts or {program: outcome}).items():
        head = [_label(labels[key], key) for key in EXPERIMENT.values()]
        error = "" if part.ok else f"{part.status}: {part.message}".replace("\n", "\\n")
        head += (*map(str, batch), _label(name), *map(_cell, sequences), str(not part.ok))
        head.append(_cell(printable(error), quoted=True))
        for cycles in part.samples if raw and part.samples else [None]:
            metrics = (
                {**part.metrics, THEIR_METRICS[THEIR_CYCLES]: cycles} if cycles else part.metrics
            )
            numbers = (
                str(round(metrics[ours]))
                if ours in metrics
                else "-1"
                if theirs in (THEIR_CYCLES, THEIR_SIZE)
                else "None"
                for theirs, ours in THEIR_METRICS.items()
            )
            yield ",".join([*head, *numbers])


def _label(text: str, key: str = "") -> str:
    """Flags keep their dash, which amidala needs. Free text must not become a formula."""
    is_flag = key == "strategy" and re.fullmatch(r"-O\w", text)
    return _cell(text if is_flag else no_formula(text), quoted=key in _ALWAYS_QUOTED)


def _cell(text: str, quoted: bool = False) -> str:
    return '"{}"'.format(text.replace('"', '""')) if quoted or re.search('[,";]', text) else text


def _sequence(trial: Trial) -> str:
    return sequence_of(trial.candidate.order.to_json())


def _moment(labels: Mapping[str, str], level: Level) -> str:
    """Each level is an experiment of its own, and those are told apart by their start."""
    try:
        start = datetime.fromisoformat(labels["experiment"])
    except ValueError:
        return f"{labels['experiment']} {level.flag}"
    later = start + timedelta(microseconds=list(Level).index(level) + 1)
    return later.isoformat(" ", "microseconds")


def _labels(entry: Entry, storage: Storage) -> dict[str, str]:
    if entry.header.imported:
        return dict(entry.header.imported)
    header, settings = entry.header, entry.settings
    strategy, board = header.strategy, header.board
    name = strategy.settings.get("root", strategy.name)
    # Studies that began in the same second must not merge.
    apart = timedelta(microseconds=crc32(header.study.encode()) % 999_000)
    start = datetime.fromisoformat(header.started).astimezone().replace(tzinfo=None) + apart
    found = {
        "experiment": start.isoformat(" ", "microseconds"),
        "toolchain": f"LLVM {header.llvm.version}",
        "target": str(board) if board else header.machine["architecture"],
        "dataset size": str(settings.dataset),
        "suite": Path(settings.programs[0]).name if len(settings.programs) == 1 else header.study,
        "lengths": str(entry.space and entry.space.rules.max_length),
        "cardinalities": str(storage.count_trials(entry)),
        "strategy": {"random": UNIFORM}.get(name, name),
        "seed orders": settings.graph,
    }
    asked = header.orders["parameters"] if settings.lists_orders and header.orders else {}
    found |= {ours: str(asked[key] or "N/A") for key, ours in _ASKED.items() if key in asked}
    return found | {key.replace("_", " "): text for key, text in settings.labels.items()}


def _batches(entry: Entry, trials: Sequence[Trial]) -> list[tuple[int, int]]:
    """The maximum length and the cardinality of each one's batch."""
    longest = max((len(trial.candidate.order) for trial in trials), default=0)
    most, notes = entry.settings.max_length or longest, (trial.proposal.note for trial in trials)
    return [(n.get("max_length", most), n.get("cardinality", len(trials))) for n in notes]
