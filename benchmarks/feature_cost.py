"""How long does it take to get a kernel's features at the mini size?

    python benchmarks/feature_cost.py

Each is taken after the empty order, which executes the most instructions. The time includes
instrumenting, building the runtime, linking and running, but not the standard levels.
"""

import time
from statistics import median

from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.metrics import SIZE
from phasewright.graphs import Candidate, PhaseOrder
from phasewright.polybench import Dataset, bundled_program, kernel_names


def seconds_for(bench: Workbench, name: str) -> float:
    with Evaluator(bench, bundled_program(name, Dataset.MINI), [SIZE]) as evaluator:
        started = time.monotonic()
        if not (outcome := evaluator.profiler.profile(Candidate(PhaseOrder()))).features:
            raise SystemExit(f"{name}: {outcome.message}")
        return time.monotonic() - started


def main() -> None:
    with Workbench(find_toolchain()) as bench:
        seconds = {name: seconds_for(bench, name) for name in kernel_names()}
    slowest = max(seconds, key=seconds.__getitem__)
    print(f"median {median(seconds.values()):.2f} s; {slowest} {seconds[slowest]:.2f} s")


if __name__ == "__main__":
    main()
