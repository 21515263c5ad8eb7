"""Where a search's time goes, beside LLVM's own time for the same candidates. And starting up.

    python benchmarks/trial_cost.py [--knobs] [--full-links]

The limit is the processor time that libLLVM takes to optimise each candidate and to emit each
distinct module, spread evenly over the cores.
"""

import argparse
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import fmean, median
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import psutil
from peer.referee import TEN_KERNELS
from soak import stored_trials

from phasewright.evaluator.build.builder import Builder
from phasewright.evaluator.build.workbench import Workbench, available_cores
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.settings.measurement import Limits
from phasewright.evaluator.targets.local import LocalTarget
from phasewright.graphs import Candidate
from phasewright.polybench import bundled_program
from phasewright.search.schedule import Schedule
from phasewright.studies import tune
from phasewright.studies.execution.search import Search

COMMAND = Path(sys.executable).with_name("phasewright")
REST = "compiling, linking and storing"
PARTS = {
    "search": (Search, "run"),
    "running": (LocalTarget, "submit"),
    "proposing": (Schedule, "ask"),
}


def profiled(kernel: str, settings: dict[str, Any]) -> tuple[dict[str, float], list[Candidate]]:
    seconds, begun = defaultdict[str, float](float), set[str]()

    def timed(part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **keywords: Any) -> Any:
            begun.add(part)
            counts, started = "search" in begun and "search" not in seconds, time.monotonic()
            result = function(*arguments, **keywords)
            if counts:
                seconds[part] += time.monotonic() - started
            return result

        return call

    with ExitStack() as stack:
        for part, (owner, name) in PARTS.items():
            stack.enter_context(patch.object(owner, name, timed(part, getattr(owner, name))))
        folder = stack.enter_context(TemporaryDirectory())
        trials = tune(kernel, storage=f"{folder}/s.db", explain=False, **settings).trials
    return seconds, list(map(Candidate.from_json, trials.to_dict("records")))


def llvm_seconds(kernel: str, candidates: Sequence[Candidate]) -> float:
    def workers() -> float:
        return sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())

    with Workbench(find_toolchain()) as bench:
        builder = Builder(bench, bundled_program(kernel).graph, Limits())
        warming = (Candidate(candidates[0].order[:n]) for n in range(8))
        bench.map(builder.compile, map(Assignment.everywhere, warming))
        before = workers()
        bench.map(builder.compile, map(Assignment.everywhere, candidates))
        return (workers() - before) / available_cores()


def shared_prefixes(candidates: Sequence[Candidate]) -> float:
    """The share of the phases that a cache of every prefix would spare."""
    prefixes = [
        each.with_order(each.order[: end + 1])
        for each in candidates
        for end in range(len(each.order))
    ]
    return 1 - len(set(prefixes)) / len(prefixes)


def seconds_to_help() -> float:
    started = time.monotonic()
    subprocess.run([COMMAND, "--help"], check=True, capture_output=True)
    return time.monotonic() - started


def seconds_to_a_trial() -> float:
    """Until it is in the storage."""
    with TemporaryDirectory() as folder:
        started, storage = time.monotonic(), Path(folder, "phasewright.db")
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            [COMMAND, "tune", "gemm"], cwd=folder, stdout=quiet, stderr=quiet
        ) as p:
            while not stored_trials(storage) and p.poll() is None:
                time.sleep(0.02)
            seconds = time.monotonic() - started
            p.terminate()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--knobs", action="store_true")
    parser.add_argument("--full-links", action="store_true")
    settings = vars(parser.parse_args())
    print(f"--help: {median(seconds_to_help() for _ in range(9)):.2f} s")
    print(f"first trial: {median(seconds_to_a_trial() for _ in range(5)):.2f} s")
    rows, prefixes = [], []
    for kernel in TEN_KERNELS:
        seconds, candidates = profiled(kernel, settings)
        seconds[REST] = seconds["search"] - seconds["running"] - seconds["proposing"]
        seconds["LLVM alone"] = llvm_seconds(kernel, candidates)
        rows.append({part: 1000 * spent / len(candidates) for part, spent in seconds.items()})
        prefixes.append(shared_prefixes(candidates))
    whole = fmean(row["search"] for row in rows)
    for part in (*PARTS, REST, "LLVM alone"):
        mean = fmean(row[part] for row in rows)
        print(f"{part}: {mean:.1f} ms a trial, {mean / whole:.0%}")
    print(f"phases in a prefix that ran before: {fmean(prefixes):.0%}")


if __name__ == "__main__":
    main()
