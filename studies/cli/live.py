"""Progress on standard error: a line that is redrawn on a terminal, occasional lines elsewhere."""

import sys
import time
from collections.abc import Callable, Mapping, Sequence

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ..execution.watcher import Watcher
from ..records.results import Result
from .output import clock, counted

_REDRAW_SECONDS, _LOG_SECONDS = 0.2, 5.0
_NAMED = 4


class LiveWatcher(Watcher):
    """It has no thread of its own, which would disturb the timings."""

    def __init__(self, show: Callable[[Result], None]) -> None:
        self.programs: Sequence[str] = ()
        self._show = show
        self._console = Console(stderr=True)
        self._live: Live | None = None
        self._done, self._share = 0, 0.0
        self._first_trial: tuple[float, float] | None = None
        self._drawn = 0.0
        self._boards: Mapping[str, str] = {}
        self._emulated = False

    def begin(self, programs: Sequence[str]) -> None:
        self.programs = programs

    def boards(self, states: Mapping[str, str], emulated: bool) -> None:
        self._boards, self._emulated = states, emulated

    def stage(self, program: str, activity: str) -> None:
        self._draw(program, activity)

    def trial(self, program: str, trials: int, share: float, best: float) -> None:
        now, self._share = time.monotonic(), share
        began, done_then = self._first_trial = self._first_trial or (now, self._fraction())
        pause = _REDRAW_SECONDS if self._console.is_terminal else _LOG_SECONDS
        if now - self._drawn < pause and (share < 1 or self._boards):
            return
        text = f"{counted(trials, 'trial')}, best so far {best:.2f}x"
        if (advance := self._fraction() - done_then) > 0 and now - began > 1:
            text += f", {clock((now - began) / advance * (1 - self._fraction()))} left"
        self._draw(program, text)

    def finished(self, result: Result) -> None:
        self._done, self._share = self._done + 1, 0.0
        self.close()
        self._show(result)

    def close(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

    def _states(self) -> str:
        """The names of the boards in each state."""
        groups: dict[str, list[str]] = {}
        for name, state in self._boards.items():
            groups.setdefault(state, []).append(name)
        many = (
            f"{' '.join(names) if len(names) <= _NAMED else len(names)} {state}"
            for state, names in groups.items()
        )
        return f" [{'emulated: ' * self._emulated}{', '.join(many)}]" if groups else ""

    def _fraction(self) -> float:
        return (self._done + self._share) / len(self.programs)

    def _draw(self, program: str, text: str) -> None:
        self._drawn = time.monotonic()
        count = len(self.programs)
        place = f" ({self.programs.index(program) + 1}/{count})" if count > 1 else ""
        line = f"{program}{place}: {text}{self._states()}"
        if not self._console.is_terminal:
            print(line, file=sys.stderr)
            return
        if not self._live:
            self._live = Live(
                console=self._console, auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(1, self._fraction(), width=20), Text(line, no_wrap=True))
        self._live.update(row, refresh=True)
