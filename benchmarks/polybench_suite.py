"""Tune kernels as a user would, and report speedup, pace, memory and re-measurement.

    python benchmarks/polybench_suite.py [--ten] [--out FOLDER] [flags for phasewright tune]

Afterwards the referee builds and times every claimed gain in time again. With `--restrict` it also
sets the ten kernels' results against the levels of a copy whose arrays are declared `restrict`.
A stopped run carries on.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from peer.referee import TEN_KERNELS, Referee

from phasewright.evaluator.host.tools import Tools
from phasewright.evaluator.llvm.commands import Commands
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.project.graph import BuildGraph
from phasewright.graphs import Candidate, Level
from phasewright.polybench import bundled_program
from phasewright.studies import load

MEMORY_POLL_SECONDS = 0.5
LATER = 3  # timings by the referee


def resident(root: psutil.Process) -> int:
    """Of the whole process tree. Shared pages count once for each process, so this errs high."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def tune(folder: Path, words: list[str]) -> dict[str, Any]:
    for stale in folder.glob("phasewright.db*"):  # the pace is that of one whole command
        stale.unlink()
    command = [Path(sys.executable).with_name("phasewright"), "tune", "--json", "--name=s", *words]
    started, peak = time.monotonic(), 0
    with (folder / "tune.json").open("w+") as output:
        process = psutil.Popen(command, stdout=output, cwd=folder)
        while process.poll() is None:
            peak = max(peak, resident(process))
            time.sleep(MEMORY_POLL_SECONDS)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        output.seek(0)
        study: dict[str, Any] = json.load(output)
    return study | {"wall": time.monotonic() - started, "peak": peak}


def with_restrict(graph: BuildGraph, folder: Path) -> BuildGraph:
    def declared(head: re.Match[str]) -> str:
        return re.sub(r"(?<=\w)\[", "[restrict ", head[0])

    [source] = graph.sources
    copy = folder / source.name
    copy.write_text(re.sub(r"void kernel_[^{]*", declared, source.read_text()))
    return graph.with_steps(lambda step: replace(step, source=copy))


def refereed(result: dict[str, Any], settings: dict[str, Any], restrict: bool) -> float:
    graph = bundled_program(result["program"], settings["dataset"]).graph.with_flags(
        settings["cflags"]
    )
    build = Level(result["level"]) if result["level"] else Candidate.from_json(result)
    maker = partial(Commands, find_toolchain(), tools=Tools())
    with TemporaryDirectory() as folder:
        levels = maker(with_restrict(graph, Path(folder))) if restrict else None
        return Referee(maker(graph), Path(folder)).speedups({"": build}, levels)[""]


def kept(path: Path, work: Callable[[], Any]) -> Any:
    if not path.exists():
        path.write_text(json.dumps(work()))
    return json.loads(path.read_text())


def report(study: dict[str, Any], again: dict[str, float]) -> None:
    results = sorted(study["results"], key=lambda result: -result["speedup"])
    print("| Kernel | Best level | Speedup | Interval | Again | Phases |")
    print("|---|---|---|---|---|---|")
    for r in (result for result in results if result["verdict"] == "improved"):
        later = f"{again[r['program']]:.2f}" if again else ""
        cells = r["program"], f"`-{r['baseline']}`", f"{r['speedup']:.2f}"
        interval = "{:.2f} to {:.2f}".format(*r["interval"])
        print("|", " | ".join((*cells, interval, later, str(len(r["phases"])))), "|")
    print("no improvement:", *(r["program"] for r in results if r["verdict"] != "improved"))
    rest = geometric_mean(result["speedup"] for result in results[3:])
    print(f"geometric mean {study['geometric_mean']:.3f}, median {study['median']:.3f}")
    print(f"without the three largest: {rest:.3f}")
    if again:
        mean = geometric_mean(again.get(result["program"], 1) for result in results)
        print(
            f"again: {mean:.3f}, and {sum(s > 1 for s in again.values())} of {len(again)} above 1"
        )
    searching = sum(result["seconds"] for result in results)
    print(f"{study['trials']} trials in {study['wall']:.0f} s")
    print(f"trials a second: {study['trials'] / study['wall']:.1f} over the whole command")
    print(f"trials a second: {study['trials'] / searching:.1f} while searching")
    print("distinct binaries:", sum(result["binaries"] for result in results))
    print("statuses:", dict(sum((Counter(result["statuses"]) for result in results), Counter())))
    print(f"peak resident memory, all processes: {study['peak'] / 2**20:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "polybench")
    parser.add_argument("--ten", action="store_true", help="the kernels of against_opentuner.py")
    parser.add_argument("--restrict", action="store_true")
    arguments, flags = parser.parse_known_args()
    (out := arguments.out).mkdir(parents=True, exist_ok=True)
    programs = TEN_KERNELS if arguments.ten else ["polybench"]
    study = kept(out / "study.json", partial(tune, out, [*programs, *flags]))
    settings = dict(load("s", storage=out / "phasewright.db").settings)

    def again(results: Iterable[dict[str, Any]], restrict: bool) -> dict[str, float]:
        return {r["program"]: refereed(r, settings, restrict) for r in results}

    gains = [r for r in study["results"] if (r["verdict"], r["objective"]) == ("improved", "time")]
    later = [kept(out / f"again-{n}.json", partial(again, gains, False)) for n in range(LATER)]
    report(study, later[0])
    hits = [r["interval"][0] <= e[r["program"]] <= r["interval"][1] for e in later for r in gains]
    print(f"later timings inside the interval: {sum(hits)} of {len(hits)}")
    ten = [result for result in study["results"] if result["program"] in TEN_KERNELS]
    print(f"the ten: {geometric_mean(result['speedup'] for result in ten):.3f}")
    if arguments.restrict:
        over = kept(out / "restrict.json", partial(again, ten, True))
        print("over restrict:", *(f"{name} {speedup:.2f}" for name, speedup in over.items()))
        print(f"over restrict: geometric mean {geometric_mean(over.values()):.3f}")


if __name__ == "__main__":
    main()
