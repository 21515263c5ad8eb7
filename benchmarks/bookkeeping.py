"""What does a trial cost beside compiling and running, and how long does resuming take?

    python benchmarks/bookkeeping.py [--postgres URL] [--strategies A,B] [--grow-only]

It grows a real size study of each strategy to 10,000 trials, which is not timed, and copies the
first to the other storages. A stopped run carries on with the studies in its folder.
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from unittest.mock import patch

import optuna
from stopping import FINISHING, SearchOnly

from phasewright.evaluator.measure.evaluator import Outcomes
from phasewright.evaluator.measure.suite import Suite
from phasewright.evaluator.project.regions import Assignment
from phasewright.search.proposer import Proposer
from phasewright.studies import list_studies, resume, tune
from phasewright.studies.storage import Storage

STRATEGIES = "genetic,nsga2,anneal-graph,walk,random,tpe"
STUDY: dict[str, Any] = {"objective": "size", "dataset": "mini"}
TIMED_TRIALS = 320


def stored_trials(storage: str) -> dict[str, int]:
    studies = list_studies(storage=storage)
    return dict(zip(studies.study, studies.trials, strict=True))


def search(name: str, strategy: str, storage: str, total: int) -> None:
    with suppress(KeyboardInterrupt):
        if name in stored_trials(storage):
            resume(name, trials=total, storage=storage, watcher=SearchOnly())
        else:
            where = {"name": name, "storage": storage, "watcher": SearchOnly()}
            tune("trisolv", strategy=strategy, trials=total, **where, **STUDY)
    if stored_trials(storage)[name] < total:
        sys.exit("stopped")


def copy(name: str, source: str, target: str) -> None:
    with closing(Storage(source)) as one, closing(Storage(target)) as other:
        if name not in other.entries():
            with one.access() as old, other.access() as new:
                optuna.copy_study(from_study_name=name, from_storage=old, to_storage=new)


def cost(name: str, strategy: str, storage: str) -> tuple[float, float]:
    """Milliseconds a trial: all that happens between evaluations, and of that, asking."""
    stream, ask = Suite.stream, Proposer.ask
    spans: list[tuple[float, float, int]] = []
    asks: list[float] = []

    def timed_stream(suite: Suite, assignments: Sequence[Assignment]) -> Outcomes:
        yield None  # so the search stores now, and that is not hidden behind the compiles
        began = time.perf_counter()
        outcomes = list(filter(None, stream(suite, assignments)))
        spans.append((began, time.perf_counter(), len(outcomes)))
        yield from outcomes

    def timed_ask(proposer: Proposer, count: int) -> Any:
        began = time.perf_counter()
        proposals = ask(proposer, count)
        asks.append((time.perf_counter() - began) * bool(spans))
        return proposals

    with patch.object(Suite, "stream", timed_stream), patch.object(Proposer, "ask", timed_ask):
        search(name, strategy, storage, stored_trials(storage).get(name, 0) + TIMED_TRIALS)
    between = spans[-1][0] - spans[0][0] - sum(end - began for began, end, _ in spans[:-1])
    trials = sum(count for *_, count in spans[:-1])
    return between / trials * 1e3, sum(asks) / trials * 1e3


def resuming_seconds(name: str, storage: str) -> float:
    """From starting the command until it has stored one more trial."""
    total = str(stored_trials(storage)[name] + 1)
    command = [Path(sys.executable).with_name("phasewright"), "resume", name, "--trials", total]
    began = time.perf_counter()
    pipes: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "--storage", storage], **pipes) as process:
        next(line for line in process.stderr or () if FINISHING in line)
        seconds = time.perf_counter() - began
        process.terminate()
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "out" / "bookkeeping")
    parser.add_argument("--postgres", metavar="URL", help="an empty database")
    parser.add_argument("--strategies", default=STRATEGIES)
    parser.add_argument("--trials", type=int, default=10_000)
    parser.add_argument("--grow-only", action="store_true")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    strategies = arguments.strategies.split(",")
    runs = [(name, "SQLite", str(arguments.out / f"{name}.db")) for name in strategies]
    for name, _, storage in runs:
        if stored_trials(storage).get(name, 0) < arguments.trials:
            search(name, name, storage, arguments.trials)
    others = {"journal": str(arguments.out / "copy.journal"), "PostgreSQL": arguments.postgres}
    for kind, storage in others.items():
        if storage:
            copy(strategies[0], runs[0][2], storage)
            runs.append((strategies[0], kind, storage))
    if arguments.grow_only:
        return
    print("| Strategy | Storage | New study, ms | Long study, ms | Of that, asking | Resuming, s |")
    print("|---|---|---|---|---|---|")
    for name, kind, storage in runs:
        young, _ = cost(f"new-{time.time_ns()}", name, storage)
        figures = young, *cost(name, name, storage), resuming_seconds(name, storage)
        print(f"| `{name}` | {kind} |", *(f"{figure:.1f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
