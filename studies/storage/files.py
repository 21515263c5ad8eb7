"""The storages that are one file: SQLite, and Optuna's journal."""

import fcntl
import json
import os
import sqlite3
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from optuna.storages import BaseStorage, JournalStorage
from optuna.storages.journal import JournalFileBackend

from ...evaluator.errors import InputError
from ...evaluator.host.cache import open_for_locking
from .database import Database, on_one_connection

_SQLITE_MAGIC, _JOURNAL_MAGIC = b"SQLite format 3\0", b'{"op_code"'
_JOURNAL_SUFFIXES = (".journal", ".log", ".jsonl")
_BUSY_SECONDS = 60
_WAL_PLACE, _WAL = 18, b"\2"


def file_database(path: Path) -> Database:
    """What a file holds decides its kind; for a new one, its suffix does."""
    if path.name in (":memory:", ""):
        raise InputError("a study in memory would be lost: name a file as the storage")
    if not path.parent.is_dir():
        raise InputError(f"the storage's folder {path.parent} does not exist")
    head = b""
    if path.exists():
        if not path.is_file():
            raise InputError(f"the storage {path} is a folder or a device: name a file")
        if not os.access(path, os.R_OK):
            raise InputError(f"the storage {path} cannot be read")
        if Path(f"{path.resolve()}-wal").exists():
            return _Sqlite(path)  # closing it after a look would drop this process's locks on it
        with path.open("rb") as file:
            head = file.read(len(_SQLITE_MAGIC))
    if not head:
        return _Journal(path) if path.suffix.lower() in _JOURNAL_SUFFIXES else _Sqlite(path)
    if head == _SQLITE_MAGIC:
        return _Sqlite(path)
    if _JOURNAL_MAGIC.startswith(head[: len(_JOURNAL_MAGIC)]):
        return _Journal(path)
    raise InputError(f"the storage {path} is not an SQLite database or an Optuna journal")


class _File(Database):
    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self.location = str(self._path)
        self._held = ExitStack()

    def exists(self) -> bool:
        return self._path.exists()

    def check_writable(self) -> None:
        if not self._writable():
            raise InputError(f"cannot write the storage {self._path}: choose another --storage")

    def claim(self, name: str) -> bool:
        try:
            self._held.enter_context(self._lock(sha256(name.encode()).hexdigest()[:12], wait=False))
        except BlockingIOError:
            return False
        return True

    def close(self) -> None:
        self._held.close()

    def _writable(self) -> bool:
        return all(os.access(p, os.W_OK) for p in (self._path, self._path.parent) if p.exists())

    @contextmanager
    def _lock(self, tag: str, wait: bool) -> Iterator[None]:
        """A file beside the storage, which is gone afterwards."""
        path = self._path.with_name(f".{self._path.name}.{tag}.lock")
        while True:
            with open_for_locking(path) as file:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                if not os.fstat(file.fileno()).st_nlink:
                    continue  # its last holder deleted it meanwhile
                try:
                    yield
                finally:
                    with suppress(OSError):
                        path.unlink()
                return


class _Sqlite(_File):
    errors = (sqlite3.Error,)

    def open(self) -> BaseStorage:
        if not self._writable():
            connection = self._connect("immutable=1" if self._would_make_a_log() else "mode=ro")
            return on_one_connection("sqlite", lambda: connection)
        with self._lock("open", wait=True):
            connection = self._connect("mode=rwc")
            tables = {name for [name] in connection.execute("SELECT name FROM sqlite_master")}
            if tables and "studies" not in tables and "version_info" not in tables:
                raise InputError(f"{self._path} is another program's database: choose another")
            # A write-ahead log needs shared memory, which a network file system does not give.
            # A database that has one loses it here, once no other program has it open.
            with suppress(sqlite3.OperationalError):
                connection.execute("PRAGMA journal_mode=DELETE")
            return on_one_connection("sqlite", lambda: connection)

    def _would_make_a_log(self) -> bool:
        """Even a reader does, in a database that is set to have one."""
        if Path(f"{self._path}-wal").exists():
            return False
        with self._path.open("rb") as file:
            return file.read(_WAL_PLACE + 1)[_WAL_PLACE:] == _WAL

    def _connect(self, how: str) -> sqlite3.Connection:
        uri = f"{self._path.as_uri()}?{how}"
        connection = sqlite3.connect(uri, timeout=_BUSY_SECONDS, check_same_thread=False, uri=True)
        return self._held.enter_context(closing(connection))


class _Journal(_File):
    errors = (json.JSONDecodeError, UnicodeDecodeError)

    def open(self) -> BaseStorage:
        return JournalStorage(_JournalFile(str(self._path)))


class _JournalFile(JournalFileBackend):
    """Optuna's own lock outlives a killed writer, and its next write would spoil a torn line."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._journal = Path(path)

    def read_logs(self, log_number_from: int) -> Generator[dict[str, Any], None, None]:
        with self._journal.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            logs = list(super().read_logs(log_number_from))
        yield from logs

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        lines = "".join(json.dumps(log, separators=(",", ":")) + "\n" for log in logs)
        with self._journal.open("a+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = file.seek(0, os.SEEK_END)
            if size and os.pread(file.fileno(), 1, size - 1) != b"\n":
                file.seek(0)
                file.truncate(sum(len(line) for line in file if line.endswith(b"\n")))
            file.write(lines.encode())
