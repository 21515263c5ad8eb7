"""Hold Ctrl-C back while something must not be cut in half.

That includes every use of a future, a pool or a condition: an interrupt can leave its lock held,
and the threads that need it would never end.
"""

import signal
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_POLL_SECONDS = 0.2


@contextmanager
def uninterrupted() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield  # no other thread is interrupted
        return
    caught: list[int] = []
    previous = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    for pending in caught[:1]:
        signal.raise_signal(pending)


def wait_for(futures: Iterable[Future[Any]]) -> None:
    for future in futures:
        while not is_done(future):
            pass


def is_done(future: Future[Any]) -> bool:
    """Wait a moment for it. Between such waits, Ctrl-C gets through."""
    with uninterrupted(), suppress(TimeoutError):
        future.exception(_POLL_SECONDS)
        return True
    return False
