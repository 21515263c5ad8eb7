"""The processes and scratch space that evaluations share, from one program to the next."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Self, TypeVar

from .llvm.toolchain import Toolchain
from .llvm.workers import Workers
from .outcome import Failure
from .quiet import QuietLock
from .running.target import LocalTarget
from .tools import Tools

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def available_cores() -> int:
    return len(os.sched_getaffinity(0))


class Workbench:
    """A context manager. Leaving it ends every process and deletes every file that it made."""

    def __init__(self, toolchain: Toolchain, jobs: int | None = None) -> None:
        self.toolchain = toolchain
        with ExitStack() as stack:
            self.scratch = Path(tempfile.mkdtemp(prefix="phasewright-")).absolute()
            stack.callback(shutil.rmtree, self.scratch, ignore_errors=True)
            self.quiet = QuietLock()
            stack.callback(self.quiet.close)
            with self.quiet.busy():
                self.target = LocalTarget(toolchain, self.scratch)
            stack.callback(self.target.close)
            self.tools = Tools(self.scratch)
            self.workers = Workers(toolchain.library, self.tools)
            stack.callback(self.workers.close)
            self._pool = ThreadPoolExecutor(jobs or available_cores(), "compile")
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

        def attempt(item: _In) -> _Out | Failure:
            try:
                return work(item)
            except Failure as failure:
                return failure

        with self.quiet.busy():
            results = self._pool.map(attempt, items)
            if meanwhile:
                meanwhile()
            return list(results)

    def folder(self) -> Path:
        """A new, empty folder."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
