"""Time builds of a kernel with nothing but LLVM's commands and a stopwatch in its harness.

It shares only those with the tuners. Each build is linked in eight layouts, and all take turns in a
shuffled order. A build's time is the geometric mean of its layouts' medians.
"""

import os
import subprocess
from collections.abc import Mapping, Sequence
from math import ceil, inf
from pathlib import Path
from random import Random
from statistics import geometric_mean, median

from phasewright.evaluator.llvm.commands import Commands
from phasewright.graphs import OPTIMISING_LEVELS, Candidate, Level

TEN_KERNELS = (
    *("2mm", "bicg", "gemm", "symm", "cholesky", "lu", "deriche", "adi", "jacobi-2d"),
    "floyd-warshall",
)
LAYOUTS, ROUNDS, SAMPLE_SECONDS = 8, 7, 2e-3


def run_all(commands: Sequence[Sequence[str | Path]], folder: Path) -> None:
    for command in commands:
        subprocess.run(command, check=True, capture_output=True, cwd=folder)


class Referee:
    """`output` is what the kernel's -O2 build prints."""

    def __init__(self, maker: Commands, folder: Path) -> None:
        self.commands, self._folder = maker, folder
        self.harness = maker.harness(folder)
        run_all(list(self.harness.values()), folder)
        self._paddings = [folder / f"padding-{number}.o" for number in range(LAYOUTS)]
        for number, path in enumerate(self._paddings):
            text = f'asm(".text\\n.balign 128\\n.zero {16 + number * (512 + 16)}");'
            path.with_suffix(".c").write_text(text)
            run_all([maker.helper(path.with_suffix(".c"), path)], folder)
        self._linked: dict[bytes, list[Path]] = {}
        self.output, self.seconds = _run(self.executables(Level.O2)[0], 5, 0)

    def executables(self, build: Candidate | Level, maker: Commands | None = None) -> list[Path]:
        maker = maker or self.commands
        steps = maker.object(*maker.graph.modules, build, self._folder)
        commands, made = steps.commands, steps.output
        run_all(commands, self._folder)
        if (data := made.read_bytes()) not in self._linked:
            paths = [self._folder / f"build-{len(self._linked)}-{n}" for n in range(LAYOUTS)]
            pairs = zip(self._paddings, paths, strict=True)
            run_all([maker.link([pad, made, *self.harness], to) for pad, to in pairs], self._folder)
            self._linked[data] = paths
        return self._linked[data]

    def speedups(
        self, builds: Mapping[str, Candidate | Level], levels: Commands | None = None
    ) -> dict[str, float]:
        """Over the best standard level, built by `levels`. A wrong build has none above 0."""
        standard = [self.executables(level, levels) for level in OPTIMISING_LEVELS]
        own = {name: self.executables(build) for name, build in builds.items()}
        # The level is chosen on other runs than it is compared on.
        first = self._times(standard)
        best = min(standard, key=lambda paths: first[paths[0]])
        times = self._times([best, *own.values()])
        return {name: times[best[0]] / times[paths[0]] for name, paths in own.items()}

    def _times(self, builds: Sequence[Sequence[Path]]) -> dict[Path, float]:
        distinct, calls = {paths[0]: paths for paths in builds}, ceil(SAMPLE_SECONDS / self.seconds)
        samples: dict[Path, list[float]] = {path: [] for paths in builds for path in paths}
        coin, cores = Random(), os.sched_getaffinity(0)
        for turn in range(ROUNDS * LAYOUTS):
            os.sched_setaffinity(0, [sorted(cores)[turn // LAYOUTS % len(cores)]])
            for paths in coin.sample(list(distinct.values()), len(distinct)):
                output, seconds = _run(path := paths[turn % LAYOUTS], calls, 1000 + turn)
                samples[path].append(seconds if output == self.output else inf)
        os.sched_setaffinity(0, cores)
        wrong = {
            first for first, paths in distinct.items() if any(inf in samples[p] for p in paths)
        }
        return {
            first: inf if first in wrong else geometric_mean(median(samples[p]) for p in paths)
            for first, paths in distinct.items()
        }


def _run(path: Path, calls: int, layout: int) -> tuple[str, float]:
    given = {"PHASEWRIGHT_CALLS": str(calls), "PHASEWRIGHT_LAYOUT": str(layout)}
    done = subprocess.run([path], capture_output=True, text=True, env=given)
    return ("", inf) if done.returncode else (done.stdout, float(done.stderr.split()[-2]))
