"""Say what is going on, and keep saying so while it lasts."""

import logging
import time
from collections.abc import Callable

log = logging.getLogger(__name__)

_FIRST_SECONDS, _LATER_SECONDS = 2.0, 4.0


class Progress:
    """It has no thread of its own: whoever waits or loops calls `tick`, between timed runs."""

    def __init__(self) -> None:
        self.show: Callable[[str], None] = lambda text: log.info("%s", text)
        self._activity: str | None = None
        self._began = self._due = 0.0

    def stage(self, activity: str) -> None:
        self._activity, self._began = activity, time.monotonic()
        self._due = self._began + _FIRST_SECONDS
        self.show(activity)

    def rest(self) -> None:
        """For work that reports on itself."""
        self._activity = None

    def tick(self, done: Callable[[], str] = str) -> None:
        """`done` says how far it has come."""
        if self._activity and (now := time.monotonic()) >= self._due:
            self._due = now + _LATER_SECONDS
            clock = "{}:{:02}".format(*divmod(int(now - self._began), 60))
            self.show(f"{self._activity} ({', '.join(filter(None, (done(), clock)))})")
