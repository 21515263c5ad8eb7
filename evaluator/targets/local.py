"""This machine as a target."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ..host.progress import Progress
from ..host.quiet import QuietLock
from ..llvm.toolchain import Toolchain
from ..settings.measurement import Method, Placement
from .connection import Connection, Ran, Run
from .counters import arm_core, events_of
from .lanes import Lanes
from .runner import GOVERNORS, build_runner, set_governor
from .target import Target, Work

_Result = TypeVar("_Result")


class LocalRunner:
    """Takes over `scratch`: the runner deletes it when closed, or when this process dies."""

    def __init__(self, toolchain: Toolchain, scratch: Path, progress: Progress) -> None:
        self.name: str | None = None
        self._progress = progress
        self.events = events_of(arm_core(Path("/proc/cpuinfo").read_text()))
        environment = os.environ | {"TMPDIR": str(scratch)}
        self.connection = Connection([build_runner(toolchain), scratch], environment)

    def run(self, batch: Sequence[Run]) -> list[Ran]:
        self._progress.tick()
        return [ran for run in batch for ran in self.connection.run([run])]

    def close(self) -> None:
        self.connection.close()


class LocalTarget(Target):
    """It does the work at once, in the caller's thread."""

    local = True

    def __init__(
        self,
        toolchain: Toolchain,
        scratch: Path,
        quiet: QuietLock,
        progress: Progress,
        jobs: int | None = None,
    ) -> None:
        self.toolchain, self.scratch, self._quiet = toolchain, scratch, quiet
        with quiet.busy():
            self.runner = LocalRunner(toolchain, scratch, progress)
        self.lanes: Lanes = Lanes(build_runner(toolchain), scratch, progress, jobs)

    def submit(
        self, work: Work[_Result], timed: bool, binary: str | None = None
    ) -> Future[_Result]:
        future = Future[_Result]()
        with self._quiet.timing() if timed else self._quiet.busy():
            try:
                future.set_result(work(self.runner))
            except Exception as error:  # the work's own, for whoever asks for its result
                future.set_exception(error)
        return future


@contextmanager
def open_here(here: LocalTarget, _: Placement, method: Method, timed: bool) -> Iterator[Target]:
    if method.governor:
        files = sorted(map(str, Path("/").glob(GOVERNORS.lstrip("/"))))
        set_governor(here.runner.connection, files, method.governor, "this machine")
    yield here
