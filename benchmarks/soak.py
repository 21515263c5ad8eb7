"""A long study that is killed at random moments, beside the same study left alone.

    python benchmarks/soak.py [--trials 20000] [--kills 20] [--kernel ludcmp]

It is a size study, so the two must have the very same trials. It fails if a stored trial is lost or
changes, or if a kill leaves a process or a temporary file.
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil

from phasewright.studies import load

COMMAND = Path(sys.executable).with_name("phasewright")
COMPARED = ["phases", "frontend", "codegen", "options", "status", "code", "size"]
POLL_SECONDS, CLEANING_SECONDS = 0.2, 10


def stored_trials(storage: Path) -> int:
    """While another process may be making it."""
    path = f"file:{storage}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, uri=True)) as base:
        return int(base.execute("select count(*) from trials").fetchone()[0])
    return 0


class Driver:
    """`memory` has the trials stored, and the megabytes of the driver and of all, at each look."""

    def __init__(self, folder: Path, kernel: str, trials: int) -> None:
        self._folder, self._scratch = folder, folder / "tmp"
        self._scratch.mkdir(parents=True)
        self._first = ["tune", kernel, "--objective=size", "--name=s", f"--trials={trials}"]
        self.storage = folder / "phasewright.db"
        self.memory: list[tuple[int, float, float]] = []

    def run(self, until: float = float("inf"), then_seconds: float = 0) -> None:
        """Kills it that long after it has stored that many trials."""
        words = ["resume", "s"] if stored_trials(self.storage) else self._first
        environment, quiet = os.environ | {"TMPDIR": str(self._scratch)}, subprocess.DEVNULL
        process = psutil.Popen(
            [COMMAND, *words], cwd=self._folder, env=environment, stdout=quiet, stderr=quiet
        )
        while process.poll() is None and (stored := stored_trials(self.storage)) < until:
            with suppress(psutil.Error):
                sizes = [p.memory_info().rss / 2**20 for p in (process, *process.children(True))]
                self.memory.append((stored, sizes[0], sum(sizes)))
            time.sleep(POLL_SECONDS)
        if process.poll() is None:
            time.sleep(then_seconds)
            process.kill()
        if process.wait() > 0:
            sys.exit(f"{' '.join(words)} failed")
        deadline = time.monotonic() + CLEANING_SECONDS
        while left := self._leftovers():
            if time.monotonic() > deadline:
                sys.exit(f"left behind: {left}")
            time.sleep(POLL_SECONDS)

    def rows(self) -> list[str]:
        """Their times too, which a trial that was run again would change."""
        trials = load("s", storage=self.storage).trials
        return list(map(repr, trials[[*COMPARED, "elapsed"]].to_numpy().tolist()))

    def _leftovers(self) -> list[object]:
        processes = psutil.process_iter(["environ"])
        own = (
            p
            for p in processes
            if str(self._scratch) in (p.info["environ"] or {}).get("TMPDIR", "")
        )
        return [*self._scratch.iterdir(), *own]


def report(name: str, driver: Driver, trials: int) -> None:
    fifths = [[m for m in driver.memory if (m[0] - 1) * 5 // trials == n] for n in range(5)]
    for label, column in (("driver", 1), ("all processes", 2)):
        peaks = (f"{max(each[column] for each in fifth):.0f}" for fifth in fifths)
        print(f"{name}, {label}, peak MB in each fifth:", *peaks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=20_000)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--kernel", default="ludcmp")
    arguments, rng = parser.parse_args(), Random(0)
    with TemporaryDirectory() as folder:
        killed, alone = (Driver(Path(folder, n), arguments.kernel, arguments.trials) for n in "ab")
        before: list[str] = []
        moments = sorted(rng.sample(range(1, arguments.trials * 49 // 50), arguments.kills))
        for number, moment in enumerate([*moments, float("inf")]):
            if number % 5 == 4:  # while it starts, or reads the stored trials
                killed.run(0, rng.uniform(0.5, 4))
            else:
                killed.run(moment, rng.random())
            if (now := killed.rows())[: len(before)] != before:
                sys.exit(f"a trial was lost or changed at kill {number + 1}")
            before = now
        killed.run()
        alone.run()
        ours, theirs = (load("s", storage=each.storage) for each in (killed, alone))
        same = ours.trials[COMPARED].equals(theirs.trials[COMPARED])
        print(
            f"{len(ours.trials)} trials after {arguments.kills} kills; the same as without: {same}"
        )
        print("gains:", ours.results.speedup[0], theirs.results.speedup[0])
        print("files:", *sorted(path.name for path in killed.storage.parent.iterdir()))
        report("killed", killed, arguments.trials)
        report("left alone", alone, arguments.trials)
        sys.exit(not same)


if __name__ == "__main__":
    main()
