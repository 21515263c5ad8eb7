"""The processes and scratch space that evaluations share, from one program to the next."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

from .boards.fleet import Fleet
from .boards.spreading import Spread
from .interrupts import uninterrupted, wait_for
from .llvm.toolchain import Toolchain
from .llvm.workers import Workers
from .outcome import Failure
from .quiet import QuietLock
from .running.method import Method
from .running.target import LocalTarget, Target
from .tools import Tools

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def available_cores() -> int:
    return len(os.sched_getaffinity(0))


class Workbench:
    """A context manager. Leaving it ends every process and deletes every file that it made.

    Binaries run on the `fleet`, or with none on this machine. `host` compiles for this machine.
    """

    def __init__(
        self,
        toolchain: Toolchain,
        jobs: int | None = None,
        method: Method | None = None,
        fleet: Fleet | None = None,
        spread: Spread | None = None,
        host: Toolchain | None = None,
    ) -> None:
        self.toolchain = toolchain
        self.method = method or Method()
        self.fleet = fleet
        with ExitStack() as stack:
            self.scratch = Path(tempfile.mkdtemp(prefix="phasewright-")).absolute()
            stack.callback(shutil.rmtree, self.scratch, ignore_errors=True)
            self.quiet = QuietLock()
            stack.callback(self.quiet.close)
            # With a fleet too, since it deletes the scratch folder after a kill.
            with self.quiet.busy():
                self.target = LocalTarget(host or toolchain, self.scratch)
            stack.callback(self.target.close)
            if self.method.governor and not fleet:
                self.target.set_governor(self.method.governor)
            self.tools = Tools(self.scratch)
            self.workers = Workers(toolchain.library, self.tools, spread.call if spread else None)
            stack.callback(self.workers.close)
            threads = (jobs or available_cores()) + (spread.slots if spread else 0)
            self._pool = ThreadPoolExecutor(threads, "compile")
            stack.callback(self._pool.shutdown, cancel_futures=True)
            stack.callback(self.tools.stop)
            self._stack = stack.pop_all()

    def map(
        self,
        work: Callable[[_In], _Out],
        items: Iterable[_In],
        meanwhile: Callable[[], None] | None = None,
    ) -> list[_Out | Failure]:
        """Do compiling work on all cores, and return only once all of it is over."""
        with self.quiet.busy():
            started = self.start(work, items)
            if meanwhile:
                meanwhile()
            for each in started:
                wait_for(each)
            return [each.result() for each in started]

    def start(
        self, work: Callable[[_In], _Out], items: Iterable[_In]
    ) -> list[Future[_Out | Failure]]:
        """Begin compiling work. Only with a fleet may it still go on when something is measured."""

        def attempt(item: _In) -> _Out | Failure:
            try:
                return work(item)
            except Failure as failure:
                return failure

        with uninterrupted():
            return [self._pool.submit(attempt, item) for item in items]

    def measure(self, work: Callable[[Target], _Out], timed: bool) -> _Out:
        """Do running work on one target. If that is a board and fails, it is begun on another."""
        if self.fleet:
            self.fleet.submit(work, future := Future[_Out]())
            return self.fleet.result(future)
        with self.quiet.timing() if timed else self.quiet.busy():
            return work(self.target)

    def folder(self) -> Path:
        """A new, empty folder."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
