"""Hold Ctrl-C back while something must not be cut in half.

That includes every use of a future, a pool or a condition: an interrupt can leave its lock held,
and the threads that need it would never end.
"""

import signal
import threading
from collections.abc import Callable, Iterator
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


def wait_for(future: Future[Any], meanwhile: Callable[[], None] | None = None) -> None:
    """Between short waits, `meanwhile` is called and Ctrl-C gets through."""
    while True:
        with uninterrupted(), suppress(TimeoutError):
            future.exception(_POLL_SECONDS)
            return
        if meanwhile:
            meanwhile()
