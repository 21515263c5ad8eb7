"""Evaluate one given order, outside any study."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from ..evaluator.errors import InputError
from ..evaluator.evaluator import Evaluator
from ..evaluator.llvm.catalogue import Catalogue, load_catalogue
from ..evaluator.llvm.parse import parse_candidate
from ..evaluator.llvm.toolchain import find_toolchain
from ..evaluator.outcome import Objective, Outcome, sampled
from ..graphs import Candidate, Level
from .benches import bench_for, board_facts
from .programs import combine, resolve
from .results import Build, is_emulated, levels_json
from .settings import Inputs, Measuring, Order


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


def evaluate_order(settings: Measuring, order: Order) -> Evaluation:
    with _prepared(settings, order) as (evaluator, candidate):
        bench, catalogue = evaluator.bench, evaluator.builder.recipe.catalogue
        [outcome] = evaluator.evaluate([candidate])
        if outcome.ok and sampled(settings.objectives):
            [again] = evaluator.remeasure([candidate])
            outcome = (
                replace(again, metrics={**outcome.metrics, **again.metrics}) if again.ok else again
            )
        pipeline, replay = catalogue.render(candidate.order), evaluator.replay(candidate)
    build = Build(candidate, pipeline, replay, outcome.metrics, outcome.code)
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
    with _prepared(untimed, order) as (evaluator, candidate):
        outcome = evaluator.profile(candidate)
    if not outcome.features:
        raise InputError(
            f"there are no features after this order: {outcome.status}, {outcome.message}"
        )
    return dict(outcome.features)


@contextmanager
def _prepared(settings: Measuring, order: Order) -> Iterator[tuple[Evaluator, Candidate]]:
    programs = resolve(Inputs.of(settings))
    with bench_for(settings, find_toolchain(settings.llvm)) as bench:
        candidate = _candidate(order, load_catalogue(bench.toolchain))
        programs = combine(programs, bench)
        if len(programs) > 1:
            raise InputError(f"this takes one program, and these are {len(programs)}")
        yield Evaluator(bench, programs[0].program, settings.objectives, settings.limits), candidate


def _candidate(order: Order, catalogue: Catalogue) -> Candidate:
    candidate = parse_candidate("\n".join(order.passes), catalogue)
    candidate = replace(
        candidate,
        frontend=order.frontend or candidate.frontend,
        codegen=candidate.codegen if order.codegen is None else order.codegen,
        options={**candidate.options, **order.option},
    )
    catalogue.check(candidate)
    return candidate
