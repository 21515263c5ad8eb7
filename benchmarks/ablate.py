"""What is each idea worth to the default search?

    python benchmarks/ablate.py search|space|early|screen

Each program is tuned with half of the ideas on, in the combinations of a Hadamard matrix. So every
run counts for every idea. An idea's effect is the ratio of the confirmed speedups with and without
it. A stopped run carries on from its log.
"""

import argparse
import json
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from ablation.ideas import IDEAS, WithIdeas
from ablation.screen import screening
from scipy.linalg import hadamard
from scipy.stats import t

from phasewright.search import Task
from phasewright.studies import tune

HERE = Path(__file__).resolve().parent
# None is among the ten kernels on which OpenTuner is met.
PROGRAMS = "correlation", "3mm", "gesummv", "mvt", "syrk", "ludcmp", "heat-3d", "trmm"
Row = dict[str, Any]


class Part(NamedTuple):
    ideas: Sequence[str]
    runs: int
    settings: Row


PARTS = {
    "search": Part(IDEAS, 16, {"trials": 300, "model": "none", "knobs": False}),
    "space": Part(("knowledge", "knobs"), 8, {"trials": 300}),
    "early": Part(("knowledge",), 8, {"trials": 30}),
    "screen": Part(("screen",), 8, {"binaries": 60, "model": "none", "knobs": False}),
}


def run(part: str, program: str, seed: int, on: Collection[str]) -> Row:
    def with_ideas(task: Task) -> WithIdeas:
        return WithIdeas(task, on)

    model = {"model": None if "knowledge" in on else "none"}
    own: dict[str, Row] = {
        "search": {"strategy": with_ideas},
        "space": model | {"knobs": "knobs" in on},
        "early": model,
    }
    with TemporaryDirectory() as folder, screening() if "screen" in on else nullcontext():
        settings = PARTS[part].settings | own.get(part, {}) | {"seed": seed, "explain": False}
        [result] = tune(program, storage=f"{folder}/s.db", **settings).results.to_dict("records")
    return {key: result[key] for key in ("speedup", "seconds", "trials", "binaries")}


def report(ideas: Sequence[str], rows: Sequence[Row]) -> None:
    programs = [[row["program"] == name for name in PROGRAMS] for row in rows]
    design = np.hstack([[[idea in row["on"] for idea in ideas] for row in rows], programs]) * 1.0
    logs = np.log([(row["speedup"], row["seconds"]) for row in rows])
    effects, squares, *_ = np.linalg.lstsq(design, logs)
    freedom = len(rows) - design.shape[1]
    errors = np.sqrt(np.diag(np.linalg.inv(design.T @ design)) * squares[0] / freedom)
    print(f"{len(rows)} runs, geometric mean {np.exp(logs[:, 0].mean()):.3f}x")
    print("| Idea | Speedup | 95% interval | Time of the search |")
    for idea, (gain, cost), error in zip(ideas, effects, errors, strict=False):
        low, high = np.exp(gain + np.array([-1, 1]) * t.ppf(0.975, freedom) * error)
        print(f"| {idea} | {np.exp(gain):.3f}x | {low:.3f} to {high:.3f} | {np.exp(cost):.2f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=PARTS)
    parser.add_argument("--out", type=Path, default=HERE / "out")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    ideas, runs, _ = PARTS[arguments.part]
    # Columns of an odd weight, so that no idea is mistaken for what two others do together.
    columns = [column for column in range(runs) if column.bit_count() % 2][: len(ideas)]
    plan = [
        (program, [idea for idea, sign in zip(ideas, signs, strict=True) if sign > 0])
        for signs in hadamard(runs)[:, columns]
        for program in PROGRAMS
    ]
    with (arguments.out / f"ablate-{arguments.part}.jsonl").open("a+") as log:
        log.seek(0)
        rows = [json.loads(line) for line in log]
        for number, (program, on) in list(enumerate(plan))[len(rows) :]:
            found = run(arguments.part, program, 1000 + number, on)
            rows.append({"program": program, "on": on, **found})
            print(json.dumps(rows[-1]), file=log, flush=True)
    report(ideas, rows)


if __name__ == "__main__":
    main()
