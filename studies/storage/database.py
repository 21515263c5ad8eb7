"""What each kind of storage must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from optuna.storages import BaseStorage, RDBStorage
from sqlalchemy.pool import StaticPool


class Database(ABC):
    """`errors` are what its driver raises when the storage cannot be used."""

    location: str
    errors: tuple[type[Exception], ...] = ()

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def check_writable(self) -> None: ...

    @abstractmethod
    def open(self) -> BaseStorage:
        """Called once. It makes the storage if need be, also when others do so at that moment."""

    @abstractmethod
    def claim(self, name: str) -> bool:
        """Take a study's lock unless another holds it. It ends with `close` or the process."""

    @abstractmethod
    def close(self) -> None: ...


def on_one_connection(dialect: str, connect: Callable[[], Any]) -> RDBStorage:
    return RDBStorage(f"{dialect}://", {"creator": connect, "poolclass": StaticPool})
