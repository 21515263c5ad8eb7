"""Hold Ctrl-C back while something must not be cut in half."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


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
