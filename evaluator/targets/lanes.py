"""More runners on this machine, each with a folder of its own, for runs that share a core."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import mkdtemp

from ..host.progress import Progress
from .connection import WORK, Connection, Ran, Run

_MOST_CORES = 2  # each more would hold as much memory again, and add little


class Lanes:
    """Runners start when they are first needed."""

    def __init__(self, runner: Path, scratch: Path, progress: Progress, jobs: int | None) -> None:
        self._runner, self._scratch, self._progress = runner, scratch, progress
        self._cores = min(jobs or _MOST_CORES, len(os.sched_getaffinity(0)), _MOST_CORES)
        self._lanes: list[tuple[Path, Connection]] = []

    def run(self, group: Sequence[Run], turn: int) -> list[list[Ran]]:
        """All of the group at once, on each of a few cores. The replies are by core."""
        self._progress.tick()
        runs = [replace(r, core=turn + core) for core in range(self._cores) for r in group]
        while len(self._lanes) < len(runs):
            self._lanes.append(self._start())
        # A coin gives out the lanes, and says who starts first.
        places = Random().sample(range(len(runs)), len(runs))
        for place, (folder, link) in zip(places, self._lanes, strict=False):
            link.send(_finding_libraries(runs[place], folder / WORK).encode())
        found = {
            place: link.replies([runs[place]])[0]
            for place, (_, link) in zip(places, self._lanes, strict=False)
        }
        replies = [found[place] for place in range(len(runs))]
        return [replies[start : start + len(group)] for start in range(0, len(runs), len(group))]

    def close(self) -> None:
        for _, link in self._lanes:
            link.close()

    def _start(self) -> tuple[Path, Connection]:
        folder = mkdtemp(prefix="lane-", dir=self._scratch)
        return Path(folder), Connection([self._runner, folder], os.environ | {"TMPDIR": folder})


def _finding_libraries(run: Run, work: Path) -> Run:
    if not run.libraries:
        return run
    given = {**os.environ, **run.environment}.get("LD_LIBRARY_PATH")
    path = ":".join(filter(None, [*(str(work / each) for each in run.libraries), given]))
    return replace(run, environment={**run.environment, "LD_LIBRARY_PATH": path})
