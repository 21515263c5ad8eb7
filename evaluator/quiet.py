"""Keep a user's compiles away from their timings, even across separate studies."""

import fcntl
import logging
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import IO

from .cache import lock_file

log = logging.getLogger(__name__)

_PATIENCE = 20.0
_POLL_SECONDS = 0.002


class QuietLock:
    """Many processes may be `busy` at once; one that is `timing` has the machine to itself."""

    def __init__(self) -> None:
        # Everyone queues at the gate, so that a stream of compiles cannot starve a timing.
        self._gate = lock_file("gate")
        self._machine = lock_file("machine")

    def busy(self) -> AbstractContextManager[None]:
        return self._held(fcntl.LOCK_SH)

    def timing(self) -> AbstractContextManager[None]:
        return self._held(fcntl.LOCK_EX)

    def close(self) -> None:
        self._gate.close()
        self._machine.close()

    @contextmanager
    def _held(self, mode: int) -> Iterator[None]:
        try:
            _acquire(self._gate, fcntl.LOCK_EX)
            _acquire(self._machine, mode)
            fcntl.flock(self._gate, fcntl.LOCK_UN)
            yield
        finally:
            fcntl.flock(self._gate, fcntl.LOCK_UN)
            fcntl.flock(self._machine, fcntl.LOCK_UN)


def _acquire(file: IO[bytes], mode: int) -> None:
    patience_ends = time.monotonic() + _PATIENCE
    while time.monotonic() < patience_ends:
        try:
            return fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_POLL_SECONDS)
    log.info("Waiting for another study, which is using this machine or has been suspended")
    return fcntl.flock(file, mode)
