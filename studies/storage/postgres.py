"""PostgreSQL. One connection holds the locks and does the writes, so both end together."""

import time
from hashlib import sha256
from typing import Any

import psycopg
from optuna.storages import BaseStorage

from ...evaluator.errors import InputError
from ...evaluator.settings.urls import Url, masked
from .database import Database, on_one_connection

# A server that vanishes is noticed within a minute, and so is a client by the server.
_CLIENT = {"connect_timeout": 10, "keepalives_idle": 30, "tcp_user_timeout": 60_000}
_SERVER = "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 5"
# The server frees a killed driver's lock only once it has noticed.
_CLAIM_SECONDS = 1.0


class Postgres(Database):
    errors = (psycopg.Error,)

    def __init__(self, location: str) -> None:
        self.location = location
        try:
            self._arguments: dict[str, Any] = {**_CLIENT, **Url.parse(location).connection()}
        except ValueError:
            form = "postgresql://USER@HOST:PORT/DATABASE"
            raise InputError(f"the storage {masked(location)} is not of the form {form}") from None
        self._connection: psycopg.Connection[Any] | None = None

    def exists(self) -> bool:
        return True

    def check_writable(self) -> None:
        """The server says so at the first write."""

    def open(self) -> BaseStorage:
        self._call("pg_advisory_lock", "")
        storage = on_one_connection("postgresql+psycopg", self._connected)
        self._call("pg_advisory_unlock", "")
        return storage

    def claim(self, name: str) -> bool:
        deadline = time.monotonic() + _CLAIM_SECONDS
        while (
            not (taken := self._call("pg_try_advisory_lock", name)) and time.monotonic() < deadline
        ):
            time.sleep(_CLAIM_SECONDS / 10)
        return taken

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _connected(self) -> psycopg.Connection[Any]:
        if self._connection is None:
            self._connection = psycopg.connect(**self._arguments)
            self._connection.execute(_SERVER)
            self._connection.commit()
        if self._connection.closed:
            # A new one would lack the lock, and might repeat a trial whose commit got through.
            raise ConnectionError("the connection to the server was lost")
        return self._connection

    def _call(self, function: str, name: str) -> bool:
        key = int.from_bytes(sha256(f"phasewright/{name}".encode()).digest()[:8], signed=True)
        connection = self._connected()
        row = connection.execute(f"SELECT {function}(%s::bigint)", [key]).fetchone()
        connection.commit()
        return bool(row and row[0])
