"""Studies in Optuna storage. Everything is JSON, and reading it runs nothing.

A study of one program is the Optuna study of the same name. A study of several is one Optuna
study for each, called NAME/PROGRAM.
"""

import os
import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import optuna
from optuna.exceptions import DuplicatedStudyError, StorageInternalError
from optuna.storages import RDBStorage
from optuna.trial import TrialState, create_trial
from sqlalchemy import URL, event
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from ..evaluator.errors import InputError, MachineError, suggestion
from ..evaluator.outcome import Objective, Outcome
from ..evaluator.program import user_path
from ..graphs import Candidate
from .interrupts import uninterrupted
from .results import Trial

FORMAT = 1
_HEADER = "phasewright"
_SQLITE = "sqlite:///"
_SQLITE_MAGIC = b"SQLite format 3\0"


@dataclass(frozen=True, slots=True)
class Entry:
    """What is stored of one program of a study, without its trials."""

    optuna_name: str
    header: Mapping[str, Any]
    result: Mapping[str, Any] | None


class Record:
    """The Optuna study of one program, open for writing."""

    def __init__(self, storage: "Storage", study: optuna.Study, objective: Objective) -> None:
        self._storage = storage
        self._study = study
        self._objective = objective

    def add(self, trial: Trial) -> None:
        outcome = trial.outcome
        # Each attribute costs a millisecond, so all but two share one.
        details = trial.candidate.to_json() | outcome.to_json()
        shown = {key: details.pop(key) for key in ("phases", "status")}
        frozen = create_trial(
            state=TrialState.COMPLETE if outcome.ok else TrialState.FAIL,
            value=outcome.metrics.get(self._objective),
            user_attrs={**shown, "details": details},
        )
        with self._storage.access():
            self._study.add_trial(frozen)

    def set(self, key: str, value: Mapping[str, Any]) -> None:
        with self._storage.access():
            self._study.set_user_attr(key, value)


class Storage:
    """A database URL, or the path of an SQLite file, which is made when first written."""

    def __init__(self, location: str) -> None:
        self._backend: RDBStorage | None = None
        self._path: Path | None = None
        self._url = location
        self._secrets = re.findall(r"://[^:/@]*:(.+)@", location)
        self._secrets += re.findall(r"password=([^&]+)", location)
        if "://" not in location or (location.startswith(_SQLITE) and "?" not in location):
            self._path = user_path(location.removeprefix(_SQLITE))
            _check_file(self._path)
            self._url = _sqlite_url(self._path).render_as_string()
        self.shown = self._masked(location)

    def check_writable(self) -> None:
        if self._path and not _writable(self._path):
            raise InputError(f"cannot write the storage {self._path}: choose another --storage")

    def entries(self) -> dict[str, list[Entry]]:
        """The programs of each study, oldest first. Other tools' studies are left out."""
        studies: dict[str, list[Entry]] = {}
        for name, attributes in self._attributes().items():
            if isinstance(header := attributes.get(_HEADER), dict):
                entry = Entry(name, header, attributes.get("result"))
                studies.setdefault(header["study"], []).append(entry)
        return studies

    def find(self, name: str) -> list[Entry]:
        studies = self.entries()
        if name not in studies:
            raise InputError(f"{self.shown} has no study '{name}'.{suggestion(name, studies)}")
        if any(entry.header["format"] > FORMAT for entry in studies[name]):
            raise InputError(f"the study '{name}' was stored by a newer Phasewright")
        return studies[name]

    def taken(self) -> list[str]:
        """Names that a new study cannot have."""
        return [name.partition("/")[0] for name in self._attributes()]

    def trials(self, entry: Entry) -> list[Trial]:
        with self.access() as backend:
            study = optuna.load_study(study_name=entry.optuna_name, storage=backend)
            stored = [trial.user_attrs for trial in study.get_trials(deepcopy=False)]
        attributes = [each | each["details"] for each in stored]
        return [Trial(Candidate.from_json(each), Outcome.from_json(each)) for each in attributes]

    def count_trials(self, entry: Entry) -> int:
        with self.access() as backend:
            return backend.get_n_trials(backend.get_study_id_from_name(entry.optuna_name))

    def create(
        self, name: str, program: str, programs: Sequence[str], header: Mapping[str, Any]
    ) -> Record:
        """Start the record of `program`, one of the study's `programs`."""
        objective = Objective(header["settings"]["objective"])
        identity = {"format": FORMAT, "study": name, "program": program, "programs": programs}
        with self.access() as backend:
            if self._path and not event.contains(backend.engine, "connect", _log_ahead):
                event.listen(backend.engine, "connect", _log_ahead)
                self.close()  # the connections made so far
            try:
                study = optuna.create_study(
                    storage=backend,
                    study_name=name if len(programs) == 1 else f"{name}/{program}",
                    direction="minimize",
                )
            except DuplicatedStudyError:
                raise InputError(f"{self.shown} already has a study '{name}'") from None
            study.set_user_attr(_HEADER, {**identity, **header})
        return Record(self, study, objective)

    @contextmanager
    def access(self) -> Iterator[RDBStorage]:
        try:
            with uninterrupted(), _hushed():
                yield self._backend or self._connect()
        except (SQLAlchemyError, StorageInternalError) as error:
            cause = getattr(error.__cause__ or error, "orig", None) or error.__cause__ or error
            message = self._masked(str(cause).strip())
            raise MachineError(f"cannot use the storage {self.shown}: {message}") from None

    def close(self) -> None:
        if self._backend:
            self._backend.remove_session()
            self._backend.engine.dispose()

    def _connect(self) -> RDBStorage:
        try:
            self._backend = RDBStorage(self._url)
        except (ImportError, ArgumentError, ValueError, RuntimeError) as error:
            cause = self._masked(str(error.__cause__ or error))
            raise InputError(f"cannot open the storage {self.shown}: {cause}") from None
        return self._backend

    def _attributes(self) -> dict[str, dict[str, Any]]:
        if self._path and not self._path.exists():
            return {}
        with self.access() as backend:
            return {study.study_name: study.user_attrs for study in backend.get_all_studies()}

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text


def _log_ahead(connection: sqlite3.Connection, _: object) -> None:
    """Spares each trial a wait for the disk. A crash still cannot damage the file."""
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=NORMAL")


@contextmanager
def _hushed() -> Iterator[None]:
    """Optuna announces each new study on standard error."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)


def _writable(path: Path) -> bool:
    return all(os.access(each, os.W_OK) for each in (path, path.parent) if each.exists())


def _sqlite_url(path: Path) -> URL:
    if _writable(path):
        return URL.create("sqlite", database=str(path))
    # Even a reader makes files beside the database, unless it is promised that none writes.
    how = {"mode": "ro"} if Path(f"{path}-wal").exists() else {"immutable": "1"}
    return URL.create("sqlite", database=path.as_uri(), query={"uri": "true", **how})


def _check_file(path: Path) -> None:
    if path.name == ":memory:":
        raise InputError("a study in memory would be lost: name a file as the storage")
    if path.is_dir():
        raise InputError(f"the storage {path} is a folder: name a file")
    if not path.parent.is_dir():
        raise InputError(f"the storage's folder {path.parent} does not exist")
    if not path.exists():
        return
    if not os.access(path, os.R_OK):
        raise InputError(f"the storage {path} cannot be read")
    with path.open("rb") as file:
        if file.read(len(_SQLITE_MAGIC)) not in (b"", _SQLITE_MAGIC):
            raise InputError(f"the storage {path} is not an SQLite database")
