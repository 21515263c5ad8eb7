"""The processes and scratch space that evaluations share, from one program to the next."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from copy import copy
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar

from ..capture.scratch_build import Workshop
from ..host.interrupts import is_done, uninterrupted
from ..host.progress import Progress
from ..host.quiet import QuietLock
from ..host.tools import Tools
from ..llvm.toolchain import Toolchain
from ..llvm.workers import Workers
from ..outcome import Failure
from ..settings.measurement import Method, Placement
from ..targets.boards.cluster import ray_started
from ..targets.boards.discovery import measuring_nodes
from ..targets.local import LocalTarget
from ..targets.registry import kind_for
from ..targets.target import Target
from .nodes import CompileNodes

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def available_cores() -> int:
    return len(os.sched_getaffinity(0))


class Workbench:
    """A context manager. Leaving it ends every process and deletes every file that it made.

    Binaries run on its `target`, which its `toolchain` compiles for. A `cross` toolchain takes that
    one's place, for binaries that will not be run.
    """

    def __init__(
        self,
        host: Toolchain,
        jobs: int | None = None,
        method: Method | None = None,
        placement: Placement | None = None,
        timed: bool = True,
        cross: Toolchain | None = None,
    ) -> None:
        self.method, placement = method or Method(), placement or Placement()
        with ExitStack() as stack:
            self.scratch = Path(tempfile.mkdtemp(prefix="phasewright-")).absolute()
            stack.callback(shutil.rmtree, self.scratch, ignore_errors=True)
            self.quiet, self.progress = QuietLock(), Progress()
            # With any target, since its runner deletes the scratch folder after a kill.
            self.here = here = LocalTarget(host, self.scratch, self.quiet, self.progress, jobs)
            stack.callback(here.runner.close)
            stack.callback(here.lanes.close)
            self.target = stack.enter_context(
                kind_for(placement).open(here, placement, self.method, timed)
            )
            self.target.progress = self.progress
            self.toolchain, nodes = cross or self.target.toolchain, None
            if placement.ray:
                stack.enter_context(ray_started(placement.ray))
                nodes = CompileNodes(host.version, measuring_nodes(placement))
                stack.callback(nodes.close)
            self.tools = Tools(self.scratch)
            self.workshop = Workshop(host, self.tools, self.scratch, self.quiet, self.progress)
            self.workers = Workers(host.library, self.tools, nodes.call if nodes else None)
            stack.callback(self.workers.close)
            self.cores = (jobs or available_cores()) + (nodes.slots if nodes else 0)
            self._pool = ThreadPoolExecutor(self.cores, "compile")
            stack.callback(self._pool.shutdown, cancel_futures=True)
            stack.callback(self.tools.stop)
            self._stack = stack.pop_all()

    def with_target(self, target: Target) -> Self:
        """For one program, whose own build has shown what it is for. It shares all else."""
        other = copy(self)
        other.target, target.progress = target, self.progress
        return other

    def map(self, work: Callable[[_In], _Out], items: Iterable[_In]) -> list[_Out | Failure]:
        """As `start`, but it waits for all."""
        started = self.start(work, items)
        for number, each in enumerate(started):
            count_so_far = partial("{:,} of {:,}".format, number, len(started))
            self.progress.tick(count_so_far)
            while not is_done(each):
                self.progress.tick(count_so_far)
        return [each.result() for each in started]

    def all(self, work: Callable[[_In], _Out], items: Iterable[_In]) -> list[_Out]:
        """As `map`, but it raises the first `Failure`."""
        results = self.map(work, items)
        for failure in (each for each in results if isinstance(each, Failure)):
            raise failure
        return [each for each in results if not isinstance(each, Failure)]

    def call(self, work: Callable[..., _Out], *arguments: Any) -> _Out:
        """One piece of compiling work, which raises its `Failure`."""
        return self.all(lambda given: work(*given), [arguments])[0]

    def start(
        self, work: Callable[[_In], _Out], items: Iterable[_In]
    ) -> list[Future[_Out | Failure]]:
        """Begin compiling work on all cores. The machine counts as busy until it is over."""

        def attempt(item: _In) -> _Out | Failure:
            try:
                return work(item)
            except Failure as failure:
                return failure

        if not (listed := list(items)):
            return []
        busy, over = self.quiet.busy(), count(1)
        with uninterrupted():
            started = [self._pool.submit(attempt, item) for item in listed]
            for each in started:
                each.add_done_callback(
                    lambda _: busy.close() if next(over) == len(listed) else None
                )
        return started

    def folder(self) -> Path:
        """A new, empty folder."""
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()
