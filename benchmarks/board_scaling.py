"""How many boards can this host feed?

    python benchmarks/board_scaling.py [--boards 1,8,32] [--waits 1,0.05] [--search random,size]

Each board is an sshd on loopback, and each binary waits a fixed time, so that a few cores can stand
in for many boards. Compiles, links, uploads and Ray are real. A stopped run resumes from its log.
"""

import argparse
import json
import subprocess
from contextlib import closing, suppress
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stopping import SearchOnly

from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.targets.boards.emulation import Emulation
from phasewright.studies import load, tune

WAIT = "#include <unistd.h>\n__attribute__((constructor)) static void wait(void) { usleep(%d); }"
RAMP_SECONDS = 3


def measure(search: str, boards: int, wait: float, seconds: float) -> dict[str, Any]:
    """Rates once the first compiles are through."""
    strategy, objective = search.split(",")
    runs = 1 if objective == "size" else 2  # a timed binary has the baseline beside it
    with TemporaryDirectory() as name, closing(Emulation(folder := Path(name))) as emulation:
        for number in range(boards):
            emulation.add(f"board{number}", model=None)
        waiter, storage = folder / "wait.o", folder / "studies.db"
        compiling = [find_toolchain().clang, "-c", "-x", "c", "-", "-o", waiter]
        subprocess.run(compiling, input=WAIT % (wait * 1e6 / runs), text=True, check=True)
        with suppress(KeyboardInterrupt):
            tune(
                "gemm",
                strategy=strategy,
                objective=objective,
                samples=1,
                dataset="mini",
                ldflags=[str(waiter)],
                time=RAMP_SECONDS + seconds,
                boards=list(emulation.boards),
                ssh_config=emulation.config,
                storage=storage,
                watcher=SearchOnly(),
            )
        trials = load("gemm", storage=storage).trials
    ran = trials[~trials.duplicate & trials.code.notna()]
    # Outcomes come in order, and so in bursts: count from the end of one to the end of another.
    ends = ran.elapsed[(ran.elapsed > RAMP_SECONDS) & ~(ran.elapsed.diff(-1) > -0.002)]
    first, last = ends.iloc[0], ends.iloc[-1]
    counts = (frame.elapsed.between(first, last, "right").sum() for frame in (ran, trials))
    rates = dict(
        zip(("binaries", "trials"), (float(n / (last - first)) for n in counts), strict=True)
    )
    return {"boards": boards, "wait": wait, **rates}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", default="1,8,32")
    parser.add_argument("--waits", default="1,0.05", help="seconds for each binary")
    parser.add_argument("--search", default="random,size", help="a strategy and an objective")
    parser.add_argument("--seconds", type=float, default=30, help="of each search")
    parser.add_argument("--log", type=Path, default=Path(__file__).parent / "out" / "boards.jsonl")
    arguments = parser.parse_args()
    search = arguments.search
    arguments.log.parent.mkdir(exist_ok=True)
    print("| Wait, s | Boards | Binaries/s | Trials/s | Share of linear | Beyond the wait, ms |")
    print("|---|---|---|---|---|---|")
    with arguments.log.open("a+") as log:
        log.seek(0)
        rows = {
            (row["wait"], row["boards"]): row
            for row in map(json.loads, log)
            if row["search"] == search
        }
        counts = sorted({1, *map(int, arguments.boards.split(","))})
        for wait, boards in product(map(float, arguments.waits.split(",")), counts):
            if (wait, boards) not in rows:
                rows[wait, boards] = measure(search, boards, wait, arguments.seconds) | {
                    "search": search
                }
                print(json.dumps(rows[wait, boards]), file=log, flush=True)
            row = rows[wait, boards]
            share = row["binaries"] / (boards * rows[wait, 1]["binaries"])
            beyond = (boards / row["binaries"] - wait) * 1e3
            cells = f"{row['binaries']:.2f} | {row['trials']:.1f} | {share:.0%} | {beyond:.0f}"
            print(f"| {wait:g} | {boards} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
