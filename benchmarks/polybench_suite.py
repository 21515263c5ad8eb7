"""Tune all 30 kernels as a user would, and report speedup, pace, memory and re-measurement.

    python benchmarks/polybench_suite.py [--out FOLDER] [flags for phasewright tune]

Afterwards every claimed gain in time is built again and measured again. A stopped run keeps
whichever of the two parts it finished.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import psutil

from phasewright.evaluator.evaluator import Evaluator
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.workbench import Workbench
from phasewright.graphs import Candidate
from phasewright.polybench import bundled_program

MEMORY_POLL_SECONDS = 0.5


def resident(root: psutil.Process) -> int:
    """Of the whole process tree. Shared pages count once for each process, so this errs high."""
    total = 0
    with suppress(psutil.Error):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_info().rss
    return total


def tune(folder: Path, flags: list[str]) -> dict[str, Any]:
    command = [Path(sys.executable).with_name("phasewright"), "tune", "polybench", "--json", *flags]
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


def remeasure(results: list[dict[str, Any]]) -> dict[str, float]:
    """With new builds, and the best level chosen anew."""
    speedups = {}
    with Workbench(find_toolchain()) as bench:
        for result in results:
            if result["verdict"] == "improved" and result["objective"] == "time":
                with Evaluator(bench, bundled_program(result["program"])) as evaluator:
                    winner = evaluator.rebuild(Candidate.from_json(result))
                    speedups[result["program"]] = evaluator.confirm(winner).speedup
    return speedups


def report(study: dict[str, Any], again: dict[str, float]) -> None:
    results = sorted(study["results"], key=lambda result: -result["speedup"])
    print("| Kernel | Best level | Speedup | 99% interval | Again | Phases |")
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
    arguments, flags = parser.parse_known_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    study_file, again_file = arguments.out / "study.json", arguments.out / "again.json"
    if not study_file.exists():
        study_file.write_text(json.dumps(tune(arguments.out, flags)))
    study = json.loads(study_file.read_text())
    if not again_file.exists():
        again_file.write_text(json.dumps(remeasure(study["results"])))
    report(study, json.loads(again_file.read_text()))


if __name__ == "__main__":
    main()
