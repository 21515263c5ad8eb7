"""Do a piece of work once, even when two threads want it at the same moment."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

from ..outcome import Failure

_Value = TypeVar("_Value")


class Memo(Generic[_Value]):
    """Remembers a `Failure` as it does a value. Other errors are not the work's, so it forgets."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}
        self._results: dict[Hashable, _Value | Failure] = {}

    def known(self, key: Hashable) -> _Value | None:
        result = self._results.get(key)
        return None if isinstance(result, Failure) else result

    def get(self, key: Hashable, work: Callable[[], _Value]) -> _Value:
        with self._locks.setdefault(key, Lock()):
            if key not in self._results:
                try:
                    self._results[key] = work()
                except Failure as failure:
                    # A copy, as the traceback would keep whole modules in memory.
                    self._results[key] = Failure(failure.status, str(failure))
        result = self._results[key]
        if isinstance(result, Failure):
            raise Failure(result.status, str(result))
        return result
