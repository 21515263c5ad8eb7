"""Does an order that is right on one input stay right on others?

    python benchmarks/audit_phases.py winners|compact|forced|cut [--llvm 14] [--programs 40]

`winners` tunes each program for size on one input, and takes the winner, the best trials and the
first orders of the shipped models. `compact` takes the trials of the search for size, run or not,
whose code is distinct. `forced` puts each phase, parameter and knob of the default
search that no level uses into the levels. `cut` cuts the largest functions out of a build with
LTO and PGO, and gives them each hint that a search would offer. Each order then runs on inputs that
it never saw, and one that goes wrong is cut down to its cause.

It needs csmith. A stopped run carries on from its log.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from audit.programs import Subject, subjects

from phasewright.evaluator.build.cuts import cut_out, plan_cuts
from phasewright.evaluator.build.workbench import Workbench
from phasewright.evaluator.llvm.catalogue import Catalogue, load_catalogue
from phasewright.evaluator.llvm.knobs import guarded
from phasewright.evaluator.llvm.toolchain import find_toolchain
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.measure.hotspots import function_shares
from phasewright.evaluator.metrics import SIZE
from phasewright.evaluator.outcome import Status
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.project.standards import enhanced, level_of
from phasewright.graphs import Candidate, Level, Phase, PhaseOrder
from phasewright.operators.subspaces import fit, fit_settings
from phasewright.search.learning import advice
from phasewright.studies import InputError, tune
from phasewright.studies.execution.benches import bench_for
from phasewright.studies.inputs.model_files import SHIPPED, load_model
from phasewright.studies.inputs.spaces import build_space
from phasewright.studies.records.settings import Settings

HERE = Path(__file__).resolve().parent
TRIALS, BEST_TRIALS, BORROWED = 60, 5, 8
COMPACT_TRIALS = 200
TOGETHER = 4  # forced things in one order
WRONG = Status.WRONG_OUTPUT, Status.RUN_CRASH, Status.RUN_TIMEOUT
Row = dict[str, Any]


def _for_size(subject: Subject, catalogue: Catalogue, seed: int) -> dict[str, Any]:
    settings = {"objective": "size", "trials": TRIALS, "seed": seed, "explain": False}
    return settings | {"llvm": str(catalogue.toolchain.opt.parent), "jobs": 1, **subject.settings}


def compact(subject: Subject, catalogue: Catalogue, seed: int) -> Iterator[tuple[str, Candidate]]:
    with TemporaryDirectory() as folder:
        settings = _for_size(subject, catalogue, seed)
        settings |= {"strategy": "compact", "trials": COMPACT_TRIALS}
        study = tune(subject.words, storage=f"{folder}/s.db", **settings)
        [result] = study.results.to_dict("records")
        yield "winner", Candidate.from_json(result)
        for trial in study.trials.drop_duplicates("code").to_dict("records"):
            candidate = Candidate.from_json(trial)
            yield "with touch-ups" if candidate.touch_ups else "trial", candidate


def winners(subject: Subject, catalogue: Catalogue, seed: int) -> Iterator[tuple[str, Candidate]]:
    with TemporaryDirectory() as folder:
        settings = _for_size(subject, catalogue, seed) | {"lto": False}
        settings["time"] = "2m"  # any budget in time keeps the shrinking short
        study = tune(subject.words, storage=f"{folder}/s.db", **settings)
        yield "winner", Candidate.from_json(study.results.to_dict("records")[0])
        right = study.trials.query("status == 'ok'").sort_values("size").drop_duplicates("size")
        for trial in right.head(BEST_TRIALS).to_dict("records"):
            yield "best trial", Candidate.from_json(trial)
    space = build_space(Settings.read({"programs": "gemm"}), catalogue)
    for model in map(load_model, SHIPPED):
        for _, each in islice(advice.portfolio(model, advice.equal_weights(model)), BORROWED):
            yield "portfolio", fit_settings(fit(each.candidate, space), space)


def forced(subject: Subject, catalogue: Catalogue, seed: int) -> Iterator[tuple[str, Candidate]]:
    """Each thing once. A phase goes in at three places, after the level's first `sroa`."""
    rng = Random(seed)
    standard = {phase for level in catalogue.levels.values() for phase in level.order}
    forms = [p for forms in catalogue.variants().values() for p in forms if p not in standard]
    knobs = build_space(Settings.read({"programs": "gemm"}), catalogue).knobs
    things: list[Phase | dict[str, str]] = [*forms, *map(rng.choice, knobs.values())]
    rng.shuffle(things)
    for start in range(0, len(things), TOGETHER):
        built = catalogue.levels[rng.choice((Level.O2, Level.O3, Level.Oz))]
        for thing in things[start : start + TOGETHER]:
            if isinstance(thing, dict):
                built = built.with_options(thing)
                continue
            for _ in range(3):
                place = rng.randint(built.order.names.index("sroa") + 1, len(built.order))
                built = built.with_order(built.order.splice(place, place, [thing]))
        yield "forced", built


def cause(evaluator: Evaluator, wrong: Candidate) -> Candidate:
    """Without each option and run of phases that it still goes wrong without."""

    def tried(less: Candidate) -> Candidate:
        return (
            less if evaluator.evaluate([Assignment.everywhere(less)])[0].status in WRONG else wrong
        )

    for name in wrong.options:
        wrong = tried(replace(wrong, options={k: v for k, v in wrong.options.items() if k != name}))
    for width in (32, 8, 2, 1):
        for start in reversed(range(0, len(wrong.order), width)):
            wrong = tried(wrong.with_order(wrong.order.splice(start, start + width)))
    return wrong


def audit_cuts(subject: Subject, bench: Workbench, seed: int) -> Row:
    """The profile is from these very inputs, which makes the most of the code hot."""
    row: Row = {"program": subject.unseen.name, "kind": subject.kind, "orders": [], "wrong": []}
    rng, lto = Random(seed), not subject.unseen.is_kernel
    standard = enhanced(rng.choice((Level.O2, Level.O3)), lto, pgo=rng.random() < 0.7)
    with Evaluator(bench, subject.unseen, [SIZE], only=[Level.O2, standard]) as evaluator:
        start = evaluator.builder.commands.genome(level_of(standard))
        largest = [
            pair for pair in function_shares(evaluator, standard).items() if pair[0].function
        ]
        functions = plan_cuts(bench, evaluator.builder, standard, dict(largest[:4]), start)
        whole = cut_out(standard, functions, start)
        builds = [("cut", whole, start)]
        for each in functions:
            for name, value in ((n, value) for n, own in each.hints.items() for value in own):
                hinted = replace(start, options=guarded({**start.options, name: value}))
                builds.append(
                    (name.partition(":")[0], whole.with_order(each.region, hinted), hinted)
                )
        outcomes = evaluator.evaluate([build for _, build, _ in builds])
        for (origin, _, candidate), outcome in zip(builds, outcomes, strict=True):
            row["orders"].append([origin, str(outcome.status)])
            row["wrong"] += [{"origin": origin, **candidate.to_json()}] * (outcome.status in WRONG)
    return row | {"inputs": len(subject.unseen.workloads)}


def audit(part: str, subject: Subject, bench: Workbench, seed: int) -> Row:
    row: Row = {"program": subject.unseen.name, "kind": subject.kind, "orders": [], "wrong": []}
    try:
        if part == "cut":
            return audit_cuts(subject, bench, seed)
        orders = list(PARTS[part](subject, load_catalogue(bench.toolchain), seed))
        with Evaluator(bench, subject.unseen, [SIZE]) as evaluator:
            outcomes = evaluator.evaluate(
                list(map(Assignment.everywhere, [candidate for _, candidate in orders]))
            )
            for (origin, candidate), outcome in zip(orders, outcomes, strict=True):
                row["orders"].append([origin, str(outcome.status)])
                if outcome.status in WRONG:
                    row["wrong"].append({"origin": origin, **cause(evaluator, candidate).to_json()})
    except InputError as error:
        return row | {"refused": str(error)}
    return row | {"inputs": len(subject.unseen.workloads)}


def emulated(subject: Subject, target: str) -> Subject:
    """With two other inputs, since QEMU takes long to start."""
    return subject._replace(
        settings=subject.settings | {"target": target, "objective": "flash"},
        unseen=replace(subject.unseen, workloads=subject.unseen.workloads[:2]),
    )


def report(rows: Sequence[Row]) -> None:
    used = [row for row in rows if "refused" not in row]
    kinds, inputs = Counter(row["kind"] for row in used), sum(row["inputs"] for row in used)
    print(f"{len(used)} programs {dict(kinds)}, {inputs} inputs, {len(rows) - len(used)} refused")
    print("| Orders | Outcome | Count |")
    counts = Counter(tuple(order) for row in used for order in row["orders"])
    for (origin, status), number in sorted(counts.items()):
        print(f"| {origin} | {status} | {number} |")
    for row in used:
        for each in row["wrong"]:
            print(row["program"], each["origin"], PhaseOrder(each["phases"]), each["options"])


PARTS = {"winners": winners, "compact": compact, "forced": forced}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*PARTS, "cut"])
    parser.add_argument("--llvm")
    parser.add_argument("--target", help="a microcontroller, for the part compact")
    parser.add_argument("--programs", type=int, default=40)
    parser.add_argument("--out", type=Path, default=HERE / "out")
    arguments = parser.parse_args()
    toolchain = find_toolchain(arguments.llvm)
    folder = (
        arguments.out.resolve() / f"audit-{arguments.part}-{arguments.target or toolchain.major}"
    )
    bench = bench_for(Settings.read({"programs": "gemm", "target": arguments.target}), toolchain, 1)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log.jsonl").open("a+") as log, bench:
        log.seek(0)
        rows = [json.loads(line) for line in log]
        done = {row["program"] for row in rows}
        left = (each for each in subjects(folder, toolchain.clang) if each.unseen.name not in done)
        if arguments.target:
            left = (emulated(each, arguments.target) for each in left if each.kind == "csmith")
        for subject in islice(left, max(arguments.programs - len(rows), 0)):
            rows.append(audit(arguments.part, subject, bench, len(rows)))
            print(json.dumps(rows[-1]), file=log, flush=True)
    report(rows)


if __name__ == "__main__":
    main()
