"""Do a piece of work once, even when two threads want it at the same moment."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

from ..outcome import Failure

_Value = TypeVar("_Value")


class Memo:
    """Remembers a `Failure` as it does a value. Other errors are not the work's, so it forgets."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}
        self._results: dict[Hashable, Any] = {}

    def get(self, key: Hashable, work: Callable[[], _Value]) -> _Value:
        with self._locks.setdefault(key, Lock()):
            if key not in self._results:
                try:
                    self._results[key] = work()
                except Failure as failure:
                    # A copy, as the traceback would keep whole modules in memory.
                    self._results[key] = Failure(failure.status, str(failure))
        result: _Value | Failure = self._results[key]
        if isinstance(result, Failure):
            raise Failure(result.status, str(result))
        return result
