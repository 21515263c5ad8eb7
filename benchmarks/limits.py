"""Time and memory of whole commands: at a usual size, at ten times that, and past the limit.

python benchmarks/limits.py
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import psutil
from polybench_suite import resident

from phasewright.evaluator.metrics import METRICS
from phasewright.graphs import PhaseGraph
from phasewright.studies import save_graph
from phasewright.studies.thesis.columns import COLUMNS

COMMAND = Path(sys.executable).with_name("phasewright")
PHASES = "sroa", "instcombine", "simplifycfg", "licm", "gvn", "loop-rotate", "indvars", "dse"
EVAL = "eval", "gemm", "--objective=size"
PRINTER = """#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  for (long line = 0; line < atol(argv[1]) * 65536; line++) printf("%15.3f\\n", line * 0.1);
}
"""


def order(length: int) -> list[str]:
    return [*EVAL, "--passes", " ".join(Random(0).choices(PHASES, k=length))]


def nesting(depth: int) -> list[str]:
    return [*EVAL, "--passes", f"{'function(' * depth}gvn{')' * depth}"]


def graph(suffix: str, phases: int) -> list[str]:
    rng = Random(0)
    edges = {(f"p{n}", f"p{rng.randrange(phases)}"): 1 for n in range(phases) for _ in range(4)}
    save_graph(PhaseGraph(edges), f"graph{suffix}")
    return ["graph", "walk", f"graph{suffix}"]


def ranges(values: int) -> list[str]:
    return ["propose", "--length=10", f"--cardinality=[1,{values}]"]


def orders(count: int) -> list[str]:
    rng = Random(0)
    sequences = [" ".join(rng.choices(PHASES, k=50)) for _ in range(count)]
    Path("orders.json").write_text(json.dumps({"output": [{"sequences": sequences}]}))
    return ["graph", "build", "--orders=orders.json"]


def results(rows: int) -> list[str]:
    """Ten runs of each order. Past the limit, the file is only as large."""
    rng, head = Random(0), '2023-01-01,LLVM 12,arm,mini,s,"50","1",s0,N/A,50,1,gemm'
    with Path("results.csv").open("w") as file:
        print(",".join(COLUMNS), file=file)
        for _ in range(min(rows, 10**5) // 10):
            flags = " ".join(f"-{name}" for name in rng.choices(PHASES, k=50))
            counts = ",".join(str(rng.randrange(1, 10**6)) for _ in METRICS)
            file.write(f'{head},{flags},{flags},False,"",{counts}\n' * 10)
        if rows > 10**5:
            file.truncate(rows * 1000)
    return ["import", "results.csv"]


def output(flag: str, megabytes: int) -> list[str]:
    Path("printer.c").write_text(PRINTER)
    return ["eval", "printer.c", "--passes=sroa", "--objective=size", f"--args={megabytes}", flag]


CASES: dict[str, tuple[Callable[[int], list[str]], int, int]] = {
    "phases in an order": (order, 140, 2001),
    "depth of a pipeline": (nesting, 3, 33),
    "phases in a JSON graph": (partial(graph, ".json"), 110, 2001),
    "phases in a DOT graph": (partial(graph, ".dot"), 110, 10_000),
    "values in a range": (ranges, 20, 10_001),
    "orders in a file": (orders, 1000, 0),
    "rows of results": (results, 10_000, 600_000),
    "megabytes of output": (partial(output, "--tolerance=0"), 1, 300),
    "the same with a tolerance": (partial(output, "--tolerance=1e-6"), 1, 0),
}


def measured(case: Callable[[int], list[str]], size: int, status: int) -> str:
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        words, quiet = case(size), subprocess.DEVNULL
        started = time.monotonic()
        process, peak = psutil.Popen([COMMAND, *words], stdout=quiet, stderr=quiet), 0
        while process.poll() is None:
            peak = max(peak, resident(process))
            time.sleep(0.05)
        if process.returncode != status:
            sys.exit(f"{words[:2]} at {size} ended with status {process.returncode}")
        seconds = f"{time.monotonic() - started:.1f} s"
        return seconds if status else f"{seconds}, {peak / 2**20:.0f} MB"


def main() -> None:
    print("| Input | Usual | Takes | Ten times that | Refused in |\n|---|---|---|---|---|")
    for name, (case, usual, past) in CASES.items():
        cells = (
            measured(case, usual, 0),
            measured(case, 10 * usual, 0),
            past and measured(case, past, 2),
        )
        print(f"| {name} | {usual:,} |", *(f"{cell or ''} |" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
