"""Evaluate one given order, outside any study."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...evaluator.errors import InputError
from ...evaluator.llvm.catalogue import Catalogue, load_catalogue
from ...evaluator.llvm.parser import parse_candidate
from ...evaluator.llvm.toolchain import find_toolchain
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.measure.suite import Suite
from ...evaluator.metrics import SIZE, sampled
from ...evaluator.outcome import Outcome
from ...evaluator.project.regions import Assignment, Region
from ...evaluator.project.standards import Standard
from ...evaluator.settings.mistakes import about
from ...evaluator.targets.target import Device, is_emulated
from ...graphs import Candidate, Level
from ..inputs.programs import check_metrics, combine, resolve
from ..records.codec import encode
from ..records.results import Build, levels_json
from ..records.settings import Inputs, Measurement, Order
from .benches import bench_for, evaluator_for, needed_for
from .builds import describe


@dataclass(frozen=True, slots=True)
class Evaluation:
    program: str
    outcome: Outcome
    build: Build
    baseline: Standard
    baselines: Mapping[Standard, Outcome]
    board: Device | None

    def to_json(self) -> dict[str, Any]:
        return {
            "program": self.program,
            "status": str(self.outcome.status),
            "message": self.outcome.message,
            **self.build.to_json(),
            "baseline": str(self.baseline),
            "baselines": levels_json(self.baselines),
            "board": self.board and encode(self.board),
            "emulated": is_emulated(self.board),
        }


class Surroundings(NamedTuple):
    """What a stored trial was built with, beside its own order."""

    others: Assignment
    profiles: Mapping[Level, str]


def evaluate_order(settings: Measurement, order: Order, file: str | None = None) -> Evaluation:
    """With a `file`, the others are built at the best level."""
    with prepared(settings, order) as (evaluator, candidate):
        name, baselines = evaluator.program.name, evaluator.baselines
        assignment = Assignment(
            baselines.best, {Region(os.path.normpath(file) if file else None): candidate}
        )
        with about("file"):
            evaluator.builder.graph.check_regions(assignment)
        [outcome] = evaluator.evaluate([assignment])
        if outcome.ok and sampled(settings.objectives):
            [again] = evaluator.remeasure([assignment])
            outcome = again.with_metrics({**outcome.metrics, **again.metrics} if again.ok else {})
        build = describe(Suite(name, [evaluator]), assignment, outcome)
    device = evaluator.bench.target.device
    return Evaluation(name, outcome, build, baselines.best, baselines.outcomes, device)


def features_after(settings: Measurement, order: Order) -> dict[str, float]:
    untimed = settings.changed(objective=(SIZE,))
    with prepared(untimed, order) as (evaluator, candidate):
        outcome = evaluator.profiler.profile(candidate)
    if not outcome.features:
        raise InputError(
            f"there are no features after this order: {outcome.status}, {outcome.message}"
        )
    return dict(outcome.features)


@contextmanager
def prepared(
    settings: Measurement, order: Order | Candidate, around: Surroundings | None = None
) -> Iterator[tuple[Evaluator, Candidate]]:
    programs = resolve(Inputs.of(settings))
    check_metrics(settings, programs)
    with bench_for(settings, find_toolchain(settings.llvm)) as bench:
        catalogue = load_catalogue(bench.toolchain)
        candidate = order if isinstance(order, Candidate) else _candidate(order, catalogue)
        catalogue.check(candidate)
        programs = combine(programs, bench)
        if len(programs) > 1:
            raise InputError(f"this takes one program, and these are {len(programs)}")
        program, only = programs[0].program, None
        if around:
            program = program.with_graph(profiles=around.profiles)
            only = needed_for(program, around.others)
        yield evaluator_for(settings, bench, program, only=only), candidate


def _candidate(order: Order, catalogue: Catalogue) -> Candidate:
    candidate = parse_candidate("\n".join(order.passes), catalogue)
    return replace(
        candidate,
        frontend=order.frontend or candidate.frontend,
        codegen=candidate.codegen if order.codegen is None else order.codegen,
    ).with_options(order.option)
