"""How often does the verdict say "improved" for equal code, and for a real gain of 10%?

    python benchmarks/calibrate_verdict.py [--comparisons 400] [--log FILE]

Equal code is the best level against a second build of itself. A gain is planted by giving the
baseline 11 units of work to the winner's 10. A stopped run carries on from its log.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from phasewright.evaluator.evaluator import Evaluator
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.outcome import Failure
from phasewright.evaluator.program import Program, Workload
from phasewright.evaluator.running.confirm import Confirmation, affordable_pairs, confirm
from phasewright.evaluator.workbench import Workbench
from phasewright.graphs import Level
from phasewright.polybench import bundled_program

HERE = Path(__file__).resolve().parent
# A size that the work is proportional to, and a tenth of it.
KERNELS = {
    "gemm": ("NI", 6),
    "doitgen": ("NR", 2),
    "bicg": ("N", 12),
    "atax": ("M", 12),
    "jacobi-1d": ("TSTEPS", 4),
    "jacobi-2d": ("TSTEPS", 4),
    "heat-3d": ("TSTEPS", 4),
    "fdtd-2d": ("TMAX", 4),
    "adi": ("TSTEPS", 4),
}
WORKLOADS = [*KERNELS, "life"]


def workload(name: str, tenths: int) -> Program:
    if name == "life":  # timed as a whole process
        return Program(
            name,
            (HERE.parent / "examples" / "life.c",),
            workloads=(Workload(args=(str(10 * tenths),)),),
        )
    program, (size, tenth) = bundled_program(name), KERNELS[name]
    return replace(program, cflags=(*program.cflags, f"-U{size}", f"-D{size}={tenth * tenths}"))


def comparisons(bench: Workbench, name: str) -> Iterator[dict[str, Confirmation]]:
    slow, fast = (Evaluator(bench, workload(name, tenths)) for tenths in (11, 10))
    twin = fast.rebuild(fast.baselines.best)
    paths = slow.rebuild(Level.O3).path, fast.rebuild(Level.O3).path
    winner = fast.baselines.sampler
    baseline = replace(slow.baselines.sampler, calls=winner.calls)

    def time_pair(before: Path, after: Path, turn: int, first: bool) -> tuple[float, float]:
        # The two print different things, so each is checked against its own reference.
        seconds = {}
        for sampler, path in [(baseline, before), (winner, after)][:: -1 if first else 1]:
            [result] = sampler.sample([path], turn)
            if isinstance(result, Failure):
                raise result
            seconds[path] = result
        return seconds[before], seconds[after]

    while True:
        with bench.quiet.timing():
            planted = confirm(time_pair, *paths, affordable_pairs(winner), bench.scratch)
        yield {"equal": fast.confirm(twin), "planted": planted}


def report(rows: list[dict[str, Any]]) -> None:
    print("workload    equal: improved, interval above 1    planted: improved, median speedup")
    for name in [*WORKLOADS, "all"]:
        own = [row for row in rows if name in (row["workload"], "all")]
        false = sum(row["equal"]["improved"] for row in own)
        above = sum(row["equal"]["low"] > 1 for row in own)
        found = sum(row["planted"]["improved"] for row in own)
        gain = median(row["planted"]["speedup"] for row in own)
        print(
            f"{name:11} {false:11}/{len(own):<3} {above:14} {found:19}/{len(own):<3} {gain:12.3f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=400, help="of each kind")
    parser.add_argument("--log", type=Path, default=HERE / "out" / "verdicts.jsonl")
    arguments = parser.parse_args()
    arguments.log.parent.mkdir(exist_ok=True)
    with arguments.log.open("a+") as log, Workbench(find_toolchain()) as bench:
        log.seek(0)
        rows = [json.loads(line) for line in log]
        for name in WORKLOADS:
            done = sum(row["workload"] == name for row in rows)
            left = range(done, max(1, arguments.comparisons // len(WORKLOADS)))
            for _, pair in zip(left, comparisons(bench, name), strict=False):
                row: dict[str, Any] = {"workload": name}
                for kind, c in pair.items():
                    row[kind] = {"improved": c.improved, "speedup": c.speedup, "low": c.interval[0]}
                rows.append(row)
                print(json.dumps(row), file=log, flush=True)
    report(rows)


if __name__ == "__main__":
    main()
