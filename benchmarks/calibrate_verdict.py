"""How often does the verdict say "improved" for equal code, for moved code and for a real gain?

    python benchmarks/calibrate_verdict.py [--comparisons 240] [--log FILE]

Equal code is the best level against a second build of itself. Moved code is that level behind 0 to
112 unused bytes: the luckiest of the eight against the unluckiest. It is judged as it was linked,
and in many layouts. A gain is planted by giving the baseline 11 units of work to the winner's 10.
A stopped run carries on from its log.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from phasewright.evaluator.build.builder import Builder
from phasewright.evaluator.build.code import Binary
from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.measure.confirmation import Confirmation, affordable_pairs, confirm
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.measure.proof import compare_layouts, layouts_of
from phasewright.evaluator.measure.race import Layouts, race
from phasewright.evaluator.outcome import Failure
from phasewright.evaluator.project.graph import BuildGraph
from phasewright.evaluator.project.program import Program, Workload
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.settings.measurement import Limits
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
# A tenth of the interpreter's input. The long one runs long enough to be timed together.
INTERPRETED = {"interpreter": 800, "long": 2400}
WORKLOADS = [*KERNELS, "life", *INTERPRETED]
PAIRS_TOGETHER = 24  # about what five minutes give a real program


def workload(name: str, tenths: int, folder: Path) -> Program:
    if name in INTERPRETED:
        text = (HERE.parent / "examples" / "programs" / "interpreter.c").read_text()
        source = folder / "interpreter.c"
        source.write_text(text.replace("2000", str(INTERPRETED[name] * tenths)))
        return Program(BuildGraph.of_sources(name, [source]))
    if name == "life":  # timed as a whole process
        graph = BuildGraph.of_sources(name, [HERE.parent / "examples" / "life.c"])
        return Program(graph, (Workload(args=(str(10 * tenths),)),))
    program, (size, tenth) = bundled_program(name), KERNELS[name]
    return Program(program.graph.with_flags([f"-U{size}", f"-D{size}={tenth * tenths}"]))


def moved(evaluator: Evaluator, unused: int) -> Binary:
    bench, program = evaluator.bench, evaluator.program
    header = bench.folder() / "unused.h"
    header.write_text(f'__asm__(".text\\n.zero {unused}");')
    padded = program.graph.with_flags(["-include", str(header)])
    code = Builder(bench, padded, Limits()).compile(Assignment(evaluator.baselines.best))
    return evaluator.builder.linker.link(code)


def planted(slow: Evaluator, fast: Evaluator, before: Layouts, after: Layouts) -> Confirmation:
    """The two print different things, so each runs alone and meets its own reference."""
    own = fast.baselines.sampler
    longer = replace(slow.baselines.sampler, calls=own.calls)

    def time_pair(one: Path, other: Path, turn: int, first: bool) -> tuple[float, float]:
        seconds = {}
        for sampler, path in [(longer, one), (own, other)][:: -1 if first else 1]:
            [result] = sampler.sample([path], turn)
            if isinstance(result, Failure):
                raise result
            seconds[path] = result
        return seconds[one], seconds[other]

    pairs = PAIRS_TOGETHER if own.is_together else affordable_pairs(own)
    with fast.bench.quiet.timing():
        return confirm(time_pair, before, after, pairs, fast.bench.scratch, more=lambda: pairs)


def comparisons(bench: Workbench, name: str) -> Iterator[dict[str, Confirmation]]:
    slow, fast = (Evaluator(bench, workload(name, n, bench.folder())) for n in (11, 10))
    own, best = fast.baselines.sampler, fast.baselines.binary
    print(name, "is timed", "together" if own.is_together else "alone")
    places = [moved(fast, unused) for unused in range(0, 128, 16)]
    entrants = race(own, [best.path], [[each.path] for each in places], rounds=12)
    ratios = [each.ratio for each in entrants]
    worst, lucky = (places[ratios.index(pick(ratios))] for pick in (max, min))
    twin = fast.rebuild(Assignment(fast.baselines.best))
    more, less = (layouts_of(each, each.rebuild(Assignment(Level.O3))) for each in (slow, fast))
    alike: dict[str, tuple[Layouts, Layouts]] = {
        "equal": (layouts_of(fast, best), layouts_of(fast, twin)),
        "moved, as linked": ([worst.path], [lucky.path]),
        "moved": (layouts_of(fast, worst), layouts_of(fast, lucky)),
    }
    pairs = PAIRS_TOGETHER if own.is_together else None
    while True:
        found = {kind: compare_layouts(fast, *sides, own, pairs) for kind, sides in alike.items()}
        yield found | {"planted": planted(slow, fast, more, less)}


def report(rows: list[dict[str, Any]]) -> None:
    """How often each kind was called improved, and its median speedup."""
    kinds = [key for key in rows[0] if key != "workload"]
    print(" " * 11, *(f"{kind:>18}" for kind in kinds))
    for name in [*WORKLOADS, "all"]:
        own = [row for row in rows if name in (row["workload"], "all")]
        said = (sum(row[kind]["improved"] for row in own) for kind in kinds)
        gains = (median(row[kind]["speedup"] for row in own) for kind in kinds)
        cells = (f"{n}/{len(own)} {gain:.3f}" for n, gain in zip(said, gains, strict=True))
        print(f"{name:11}", *(f"{cell:>18}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--comparisons", type=int, default=240, help="of each kind")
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
                    row[kind] = {"improved": c.improved, "speedup": c.speedup}
                rows.append(row)
                print(json.dumps(row), file=log, flush=True)
    report(rows)


if __name__ == "__main__":
    main()
