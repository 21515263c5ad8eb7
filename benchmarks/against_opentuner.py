"""Phasewright beside OpenTuner, with the same phases, -O3 seed and cores, and one referee.

    python benchmarks/against_opentuner.py [--kernels A,B] [--seeds 11,12,13] [--out FOLDER]

OpenTuner gets 300 trials. The other arms get the wall time that those took, for their whole
command, or else 60 trials. It installs OpenTuner into the folder, and a stopped run carries on
from its log there.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from math import ceil, inf
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory
from typing import Any

from peer.referee import TEN_KERNELS, Referee, run_all

from phasewright.evaluator.host.tools import Tools
from phasewright.evaluator.llvm.commands import Commands
from phasewright.evaluator.llvm.curated import VARIANTS
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.graphs import Candidate, Level, PhaseOrder
from phasewright.polybench import bundled_program
from phasewright.search import Feedback, Proposal, Task

HERE = Path(__file__).resolve().parent
PEER = sys.executable, str(HERE / "peer" / "opentuner_search.py"), "problem.json"
TRIALS, CHECKPOINTS = 300, (10, 20, 30, 45, 60, 100, 200, 300)
START_AND_END_SECONDS = 7
THEIRS, DRIVEN = "OpenTuner", "OpenTuner on our evaluator"
OURS: dict[str, dict[str, Any]] = {
    "auto": {},
    "auto, no knowledge": {"model": "none"},
    DRIVEN: {"batch": 4},
}
SHORT = {f"{arm}, 60 trials": own | {"trials": 60} for arm, own in OURS.items() if arm != DRIVEN}
Row = dict[str, Any]


class Driven:
    """OpenTuner's search, as a strategy of ours."""

    def __init__(self, task: Task) -> None:
        self._seed, self._asked, self._values = task.space.seeds[0], 0, list[float | None]()
        self._peer: subprocess.Popen[str] | None = None

    def ask(self, count: int) -> list[Proposal]:
        self._peer = peer = self._peer or subprocess.Popen(
            PEER, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=_peer_environment()
        )
        assert peer.stdin
        assert peer.stdout
        orders: list[list[str]] = []
        while not orders:
            print(json.dumps([self._values, count]), file=peer.stdin, flush=True)
            orders, self._values = json.loads(peer.stdout.readline()), []
        self._asked += len(orders)
        numbered = enumerate(orders, self._asked - len(orders))
        return [Proposal(n, self._seed.with_order(PhaseOrder(order))) for n, order in numbered]

    def tell(self, feedback: Sequence[Feedback]) -> None:
        self._values = [each.values[0] if each.values else None for each in feedback]


def _peer_environment() -> dict[str, str]:
    paths = os.environ["OPENTUNER_FOLDER"], os.environ.get("PYTHONPATH", "")
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def describe_problem(referee: Referee, seed: int, folder: Path) -> list[str]:
    """For OpenTuner. Returns the forms of phases that neither side may use: no level has them."""
    maker, catalogue = referee.commands, referee.commands.catalogue
    o3, [unit] = catalogue.levels[Level.O3], maker.graph.modules
    forms = [str(form) for each in catalogue.variants().values() for form in each]
    standard = {str(phase) for level in catalogue.levels.values() for phase in level.order}
    excluded = [f for f in forms if f in VARIANTS and "<" in f and f not in standard]
    front = maker.frontend(unit, Level.O3, folder)
    run_all(front.commands, folder)
    optimise = list(maker.optimise(unit, o3, front.output, "@ID@.bc"))
    optimise[1] = "-passes=@PASSES@"
    link = maker.link([Path("@ID@.o"), *referee.harness], Path("@ID@"))
    commands = optimise, maker.emit(unit, o3, "@ID@.bc", "@ID@.o"), link
    problem = {
        "phases": [form for form in forms if form not in excluded],
        "seed_order": o3.order.to_json(),
        "entries": {n: (e.unit.value, list(e.parameters)) for n, e in catalogue.entries.items()},
        "loop_pairs": [(*pair, kind) for pair, kind in catalogue.renderer.loop_pairs.items()],
        "commands": [list(map(str, command)) for command in commands],
        "calls": ceil(1e-3 / referee.seconds),
        "output": referee.output,
        "seed": seed,
        "trials": TRIALS,
    }
    (folder / "problem.json").write_text(json.dumps(problem))
    return excluded


def theirs(o3: Candidate, folder: Path) -> tuple[Row, dict[str, Candidate]]:
    started = time.monotonic()
    subprocess.run([*PEER, "trials.jsonl"], check=True, cwd=folder, env=_peer_environment())
    wall = time.monotonic() - started
    trials = [json.loads(line) for line in (folder / "trials.jsonl").read_text().splitlines()]
    best = min(trials, key=lambda trial: trial["seconds"])
    row = {
        "wall": wall,
        "seconds": trials[-1]["elapsed"],
        "trials": len(trials),
        "binaries": len({trial["code"] for trial in trials if trial["seconds"] < inf}),
    }
    return row, {"winner": o3.with_order(PhaseOrder(best["phases"]))}


def ours(settings: Row, driven: bool, folder: Path) -> tuple[Row, dict[str, Candidate | Level]]:
    """In a process of its own, so that starting up counts."""
    with TemporaryDirectory(dir=folder) as own:
        given = json.dumps(settings | {"storage": f"{own}/study.db"})
        command = [sys.executable, __file__, "--study", given, *["--driven"] * driven]
        started = time.monotonic()
        row = json.loads(subprocess.check_output(command, cwd=folder))
    builds = row.pop("builds").items()
    row["wall"] = time.monotonic() - started
    return row, {k: Level(b) if isinstance(b, str) else Candidate.from_json(b) for k, b in builds}


def study(settings: Row, driven: bool) -> Row:
    from phasewright.studies import tune

    found = tune(**settings | ({"strategy": Driven} if driven else {}))
    [result], trials = found.results.to_dict("records"), found.trials

    def build(row: Any) -> Row:
        return {key: row[key] for key in ("phases", "frontend", "codegen", "options")}

    timed = trials[trials.status == "ok"]
    early = {n: timed[timed.number < n].sort_values("time").to_dict("records") for n in CHECKPOINTS}
    builds: Row = {str(n): build(rows[0]) for n, rows in early.items()}
    builds["winner"] = build(result) if result["verdict"] == "improved" else result["baseline"]
    counts = {"trials": len(trials), "binaries": int(timed[~timed.duplicate].code.nunique())}
    return counts | {"seconds": result["seconds"], "builds": builds}


def contest(kernel: str, seed: int, folder: Path) -> dict[str, Row]:
    referee = Referee(Commands(find_toolchain(), bundled_program(kernel).graph, Tools()), folder)
    excluded = describe_problem(referee, seed, folder)
    row, builds = theirs(referee.commands.catalogue.levels[Level.O3], folder)
    rows, entered = {THEIRS: row}, {f"{THEIRS}/winner": builds["winner"]}
    shared = {"programs": kernel, "seed": seed, "start": "O3", "exclude": excluded}
    shared |= {"knobs": False, "explain": False}
    for arm, own in OURS.items():
        # Starting and confirming come out of its time. If they overran, it runs again for less.
        seconds = 0.8 * max(row["wall"] - START_AND_END_SECONDS, 2)
        while True:
            rows[arm], found = ours(shared | own | {"time": seconds}, arm == DRIVEN, folder)
            if (over := rows[arm]["wall"] - row["wall"]) <= 0.05 * row["wall"] or seconds < 2:
                break
            seconds = max(seconds - 1.2 * over, 1)
        kept = found if arm in ("auto", "auto, no knowledge") else {"winner": found["winner"]}
        entered |= {f"{arm}/{key}": build for key, build in kept.items()}
    for arm, own in SHORT.items():
        rows[arm], found = ours(shared | own, False, folder)
        entered[f"{arm}/winner"] = found["winner"]
    for name, speedup in referee.speedups(entered).items():
        arm, key = name.split("/")
        rows[arm].setdefault("speedups", {})[key] = speedup
    return rows


def report(log: Sequence[Row]) -> None:
    def mean(arm: str, key: str = "winner", rows: Sequence[Row] = log) -> float:
        return geometric_mean(row["arms"][arm]["speedups"][key] for row in rows)

    def total(arm: str, key: str) -> float:
        return sum(row["arms"][arm][key] for row in log)

    def rate(arm: str, key: str) -> float:
        return geometric_mean(row["arms"][arm][key] / row["arms"][arm]["seconds"] for row in log)

    arms = THEIRS, *OURS, *SHORT
    print("| Arm | Over the level | Over OpenTuner | Wall, s | Trials/s | Binaries/s | Times |")
    for arm in arms:
        pace = rate(arm, "binaries")
        print(
            f"| {arm} | {mean(arm):.3f}x | {mean(arm) / mean(THEIRS):.3f}x "
            f"| {total(arm, 'wall') / len(log):.1f} | {rate(arm, 'trials'):.1f} | {pace:.1f} "
            f"| {pace / rate(THEIRS, 'binaries'):.1f}x |"
        )
    print("\n| After trials |", " | ".join(map(str, CHECKPOINTS)), "|")
    for arm in arms[1:3]:
        print(f"| {arm} |", " | ".join(f"{mean(arm, str(n)):.3f}" for n in CHECKPOINTS), "|")
    print("\n| Kernel |", " | ".join(arms), "|")
    for kernel in dict.fromkeys(row["kernel"] for row in log):
        own = [row for row in log if row["kernel"] == kernel]
        print(f"| {kernel} |", " | ".join(f"{mean(arm, rows=own):.2f}" for arm in arms), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", default=",".join(TEN_KERNELS))
    parser.add_argument("--seeds", default="11,12,13")
    parser.add_argument("--out", type=Path, default=HERE / "out" / "opentuner")
    parser.add_argument("--study", type=json.loads, help=argparse.SUPPRESS)
    parser.add_argument("--driven", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.study:
        print(json.dumps(study(arguments.study, arguments.driven)))
        return
    out = arguments.out.absolute()
    os.environ["OPENTUNER_FOLDER"] = str(packages := out / "packages")
    if not (packages / "opentuner").exists():
        wanted = "opentuner==0.8.8", "sqlalchemy<2"
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-t", packages, *wanted], check=True
        )
    with (out / "log.jsonl").open("a+") as file:
        file.seek(0)
        log = [json.loads(line) for line in file]
        for seed in map(int, arguments.seeds.split(",")):
            for kernel in arguments.kernels.split(","):
                if not any((row["kernel"], row["seed"]) == (kernel, seed) for row in log):
                    with TemporaryDirectory() as folder:
                        arms = contest(kernel, seed, Path(folder))
                    log.append({"kernel": kernel, "seed": seed, "arms": arms})
                    print(json.dumps(log[-1]), file=file, flush=True)
    report(log)


if __name__ == "__main__":
    main()
