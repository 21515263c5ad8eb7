"""Evaluate one given order, outside any study."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

from ..evaluator.errors import InputError
from ..evaluator.evaluator import Evaluator
from ..evaluator.llvm.catalogue import Catalogue, load_catalogue
from ..evaluator.llvm.parse import parse_candidate
from ..evaluator.llvm.toolchain import find_toolchain
from ..evaluator.outcome import Objective, Outcome, sampled
from ..evaluator.program import Buildable
from ..evaluator.suite import Suite
from ..graphs import Candidate, Level
from .driving.finalists import describe
from .inputs.mistakes import about
from .inputs.programs import check_metrics, combine, resolve
from .inputs.settings import Inputs, Measuring, Order
from .planning.benches import bench_for, board_facts
from .results import Build, is_emulated, levels_json, mix_of


@dataclass(frozen=True, slots=True)
class Evaluation:
    program: str
    outcome: Outcome
    build: Build
    baseline: Level
    baselines: Mapping[Level, Outcome]
    board: Mapping[str, Any] | None

    def to_json(self) -> dict[str, Any]:
        return {
            "program": self.program,
            "status": str(self.outcome.status),
            "message": self.outcome.message,
            **self.build.to_json(),
            "baseline": str(self.baseline),
            "baselines": levels_json(self.baselines),
            "board": self.board,
            "emulated": is_emulated(self.board),
        }


def evaluate_order(settings: Measuring, order: Order, file: str | None = None) -> Evaluation:
    """With a `file`, the others are built at the best level."""
    with prepared(settings, order) as (evaluator, candidate):
        bench, program, whole = evaluator.bench, evaluator.program, cast(Buildable, candidate)
        if file:
            with about("file"):
                whole = mix_of(
                    program, {os.path.normpath(file): candidate}, evaluator.baselines.best
                )
        [outcome] = evaluator.evaluate([whole])
        if outcome.ok and sampled(settings.objectives):
            [again] = evaluator.remeasure([whole])
            outcome = (
                replace(again, metrics={**outcome.metrics, **again.metrics}) if again.ok else again
            )
        build = describe(Suite(program.name, [evaluator]), whole, outcome)
    baselines = evaluator.baselines
    return Evaluation(
        evaluator.program.name,
        outcome,
        build,
        baselines.best,
        baselines.outcomes,
        board_facts(bench),
    )


def features_after(settings: Measuring, order: Order) -> dict[str, float]:
    untimed = settings.model_copy(update={"objective": (Objective.SIZE,)})
    with prepared(untimed, order) as (evaluator, candidate):
        outcome = evaluator.profile(candidate)
    if not outcome.features:
        raise InputError(
            f"there are no features after this order: {outcome.status}, {outcome.message}"
        )
    return dict(outcome.features)


@contextmanager
def prepared(
    settings: Measuring, order: Order | Candidate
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
        asked = settings.objectives, settings.limits, None, settings.constraints
        yield Evaluator(bench, programs[0].program, *asked), candidate


def _candidate(order: Order, catalogue: Catalogue) -> Candidate:
    candidate = parse_candidate("\n".join(order.passes), catalogue)
    return replace(
        candidate,
        frontend=order.frontend or candidate.frontend,
        codegen=candidate.codegen if order.codegen is None else order.codegen,
        options={**candidate.options, **order.option},
    )
