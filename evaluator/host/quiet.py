"""Keep a user's compiles away from their timings, even across separate studies."""

import fcntl
import logging
import time
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from .cache import lock_file, open_for_locking

log = logging.getLogger(__name__)

_PATIENCE = 20.0
_POLL_SECONDS = 0.002


class QuietLock:
    """Many may be `busy` at once; one that is `timing` has the machine to itself.

    Each gives a file, and holds until that is closed.
    """

    def __init__(self) -> None:
        # Everyone queues at the gate, so that a stream of compiles cannot starve a timing.
        with lock_file("gate") as gate, lock_file("machine") as machine:
            self._gate, self._machine = Path(gate.name), Path(machine.name)

    def busy(self) -> IO[bytes]:
        return self._held(fcntl.LOCK_SH)

    def timing(self) -> IO[bytes]:
        return self._held(fcntl.LOCK_EX)

    def _held(self, mode: int) -> IO[bytes]:
        with open_for_locking(self._gate) as gate, ExitStack() as stack:
            _acquire(gate, fcntl.LOCK_EX)
            _acquire(machine := stack.enter_context(open_for_locking(self._machine)), mode)
            stack.pop_all()
        return machine


def _acquire(file: IO[bytes], mode: int) -> None:
    patience_ends = time.monotonic() + _PATIENCE
    while time.monotonic() < patience_ends:
        try:
            return fcntl.flock(file, mode | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(_POLL_SECONDS)
    log.info("Waiting for another study, which is using this machine or has been suspended")
    return fcntl.flock(file, mode)
