"""Find, claim and create studies.

A study of one search is the Optuna study of the same name. A study that tunes each of several
programs is one Optuna study for each, called NAME/PROGRAM. The plan of a comparison is an Optuna
study without trials.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from optuna.exceptions import StorageInternalError
from optuna.storages import BaseStorage
from optuna.study import StudyDirection
from sqlalchemy.exc import SQLAlchemyError

from ...evaluator.errors import InputError, MachineError, suggestion
from ...evaluator.files import user_path
from ...evaluator.host.interrupts import uninterrupted
from ...evaluator.settings.urls import is_url, masked
from ...search.hush import hushed_optuna
from ..records.codec import encode
from ..records.header import Header
from ..records.names import OF_COMPARISON, numbered
from ..records.results import Trial
from ..records.settings import Budget
from ..records.versions import check_format
from .database import Database
from .entry import COMPARISON, HEADER, MODEL, SPACE, Entry
from .files import file_database
from .ledger import Ledger, ledger_for
from .migrations import STUDY_FORMAT, current_record
from .trials import frozen_trial, read_trial

_METRIC_NAMES = "study:metric_names"  # where Optuna's plots and dashboard look for labels


class Storage:
    """A PostgreSQL URL, or the path of a file, which is made when first written.

    `shown` is where it is, as typed but without the password; `location` holds from any folder.
    """

    def __init__(self, location: str) -> None:
        self.shown = masked(location)
        self._database = _database_for(location)
        self.location = self._database.location
        self.file = None if is_url(self.location) else Path(self.location)
        self._optuna: BaseStorage | None = None

    def check_writable(self) -> None:
        self._database.check_writable()

    def entries(self) -> dict[str, list[Entry]]:
        """The entries of each study, oldest first. Other tools' studies are left out."""
        studies: dict[str, list[Entry]] = {}
        for name, entry in self._all().items():
            if isinstance(entry.attributes.get(HEADER), dict):
                studies.setdefault(name.partition("/")[0], []).append(entry)
        return studies

    def find(self, name: str) -> list[Entry]:
        studies = self.entries()
        if name not in studies:
            if members := members_of(name, studies):
                raise InputError(f"'{name}' is several studies. Name one, such as {members[0]}")
            raise InputError(f"{self.shown} has no study '{name}'.{suggestion(name, studies)}")
        return readable(name, studies[name])

    def find_group(self, name: str) -> list[list[Entry]]:
        """That study, or those of that sweep or comparison."""
        studies = self.entries()
        if not (members := [name] if name in studies else members_of(name, studies)):
            known = {*studies, *(each.partition(",")[0] for each in studies)}
            raise InputError(f"{self.shown} has no study '{name}'.{suggestion(name, known)}")
        return [readable(member, studies[member]) for member in members]

    def comparison(self, name: str) -> Mapping[str, Any] | None:
        """The plan of the comparison of this name."""
        entry = self._named(name)
        plan: Mapping[str, Any] | None = entry.attributes.get(COMPARISON) if entry else None
        if plan:
            check_format(f"the comparison '{name}'", plan, STUDY_FORMAT)
        return plan

    def set_comparison(self, name: str, plan: Mapping[str, Any]) -> None:
        """The name must be claimed."""
        with self.access() as optuna:
            old = self._named(name)
            own = old.id if old else optuna.create_new_study([StudyDirection.MINIMIZE], name)
            optuna.set_study_user_attr(own, COMPARISON, {"format": STUDY_FORMAT, **plan})

    def names(self) -> frozenset[str]:
        """Of all Optuna studies, ours or not."""
        return frozenset(name.partition("/")[0] for name in self._all())

    def is_taken(self, name: str) -> bool:
        own = (entry for full, entry in self._all().items() if full.partition("/")[0] == name)
        return not all(map(self._blank, own))

    def is_finished(self, entry: Entry, budget: Budget) -> bool:
        """Whether it has a result for this budget, and for all its trials."""
        tally = entry.result and entry.result.tally
        return bool(tally and tally.budget == budget and tally.trials == self.count_trials(entry))

    def claim(self, name: str) -> None:
        """Become the one driver of a study, until `close` or the end of this process.

        A comparison's lock covers its studies.
        """
        head = name.rpartition(OF_COMPARISON)[0]
        if not self._lock(head if head and self.comparison(head) else name):
            raise InputError(f"the study '{name}' is already running: another driver has its lock")

    def claim_unused(self, wanted: str) -> str:
        """Another driver may be choosing a name at the same moment."""
        taken = self.names()
        free = (name for name in numbered(wanted) if name not in taken)
        return next(name for name in free if self._lock(name) and name not in self.names())

    def trials(self, entry: Entry) -> list[Trial]:
        return list(self.each_trial(entry))

    def each_trial(self, entry: Entry) -> Iterator[Trial]:
        """Few of them are in memory at once."""
        return map(read_trial, self._records(entry))

    def trial_records(self, entry: Entry) -> list[dict[str, Any]]:
        """As plain JSON, which is several times as quick."""
        return list(self._records(entry))

    def count_trials(self, entry: Entry) -> int:
        with self._guarded():
            return self._ledger.count(entry.id)

    def add(self, entry: Entry, trials: Sequence[Trial], since: float) -> None:
        """Append to an entry that was claimed. `since` is the `elapsed` of the trial before."""
        starts = zip([since, *(trial.elapsed for trial in trials)], trials, strict=False)
        frozen = [frozen_trial(each, each.elapsed - start, entry.header) for start, each in starts]
        with self._guarded():
            self._ledger.add(entry.id, frozen)

    def set(self, entry: Entry, key: str, value: Mapping[str, Any]) -> Entry:
        with self.access() as optuna:
            optuna.set_study_user_attr(entry.id, key, value)
        return replace(entry, attributes={**entry.attributes, key: value})

    def set_header(self, entry: Entry, header: Header) -> Entry:
        """In today's format, which an earlier release then refuses."""
        return self.set(entry, HEADER, {**entry.attributes[HEADER], **_stored(header)})

    def create(self, header: Header, shared: Mapping[str, Any]) -> Entry:
        """Start an entry of a study that was claimed. It counts once its header is written.

        `shared` are the attributes that only the study's first entry has.
        """
        name = header.study if len(header.programs) == 1 else f"{header.study}/{header.program}"
        attributes = {**shared, HEADER: _stored(header)}
        objectives = list(map(str, header.settings.objectives))
        with self.access() as optuna:
            directions, old = [StudyDirection.MINIMIZE] * len(objectives), self._named(name)
            if old and not (self._blank(old) and optuna.get_study_directions(old.id) == directions):
                raise InputError(f"{self.shown} already has an Optuna study '{name}'")
            created = old.id if old else optuna.create_new_study(directions, name)
            optuna.set_study_system_attr(created, _METRIC_NAMES, objectives)
            for key, value in attributes.items():
                optuna.set_study_user_attr(created, key, value)
        return Entry(created, attributes, self.file)

    @contextmanager
    def access(self) -> Iterator[BaseStorage]:
        with self._guarded():
            try:
                self._optuna = self._optuna or self._database.open()
            except RuntimeError as error:  # another Optuna's tables
                raise InputError(f"cannot open the storage {self.shown}: {error}") from None
            yield self._optuna

    def close(self) -> None:
        self._database.close()

    def _lock(self, name: str) -> bool:
        with self._guarded():
            return self._database.claim(name)

    @cached_property
    def _ledger(self) -> Ledger:
        with self.access() as optuna:
            return ledger_for(optuna)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        errors: tuple[type[Exception], ...] = (SQLAlchemyError, StorageInternalError, OSError)
        errors += self._database.errors
        try:
            with uninterrupted(), hushed_optuna():
                yield
        except errors as error:
            cause = error.__cause__ if isinstance(error, StorageInternalError) else error
            cause = getattr(cause, "orig", None) or getattr(cause, "strerror", None) or cause
            message = " ".join(str(cause).split())
            raise MachineError(f"cannot use the storage {self.shown}: {message}") from None

    def _records(self, entry: Entry) -> Iterator[dict[str, Any]]:
        pages = self._ledger.pages(entry.id)
        while True:
            with self._guarded():  # which holds Ctrl-C back, and so may not span a yield
                page = next(pages, None)
            if page is None:
                return
            for each in (each for each in page if "details" in each):
                head = {key: each[key] for key in ("phases", "status", "speedup") if key in each}
                yield current_record(head | each["details"], entry.attributes[HEADER])

    def _all(self) -> dict[str, Entry]:
        if not self._database.exists():
            return {}
        with self.access() as optuna:
            return {
                study.study_name: Entry(
                    optuna.get_study_id_from_name(study.study_name),
                    current_record(study.user_attrs, study.user_attrs.get(HEADER)),
                    self.file,
                )
                for study in optuna.get_all_studies()
            }

    def _named(self, name: str) -> Entry | None:
        if not self._database.exists():
            return None
        with self.access() as optuna:
            try:
                own = optuna.get_study_id_from_name(name)
            except KeyError:
                return None
            return Entry(own, optuna.get_study_user_attrs(own), self.file)

    def _blank(self, entry: Entry) -> bool:
        """A driver that is killed while it creates an entry leaves one, which can be filled."""
        return entry.attributes.keys() <= {SPACE, MODEL} and not self.count_trials(entry)


def members_of(group: str, names: Iterable[str]) -> list[str]:
    """The studies of a sweep or a comparison, or of a part of one."""
    return [name for name in names if name.startswith(f"{group},")]


def _stored(header: Header) -> dict[str, Any]:
    return {"format": STUDY_FORMAT, "requires": header.requires, **encode(header)}


def readable(name: str, entries: list[Entry]) -> list[Entry]:
    for entry in entries:
        check_format(f"the study '{name}'", entry.attributes[HEADER], STUDY_FORMAT)
    return entries


def _database_for(location: str) -> Database:
    if not is_url(location):
        return file_database(user_path(location or ":memory:"))
    if match := re.fullmatch(r"sqlite(?:\+\w+)?://(?:/([^?]*)(?:\?.*)?)?", location):
        return file_database(user_path(match[1] or ":memory:"))
    if re.match(r"postgres(ql)?(\+\w+)?://", location, re.IGNORECASE):
        from .postgres import Postgres

        return Postgres(location)
    raise InputError(
        f"cannot open the storage {masked(location)}: give the path of an SQLite or journal file, "
        "or a postgresql:// URL"
    )
