"""Evaluate one given order, outside any study."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..evaluator.errors import InputError
from ..evaluator.evaluator import Evaluator
from ..evaluator.llvm.catalogue import Catalogue, load_catalogue
from ..evaluator.llvm.parse import parse_candidate
from ..evaluator.llvm.toolchain import find_toolchain
from ..evaluator.outcome import Outcome, sampled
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
    programs = resolve(Inputs.of(settings))
    with bench_for(settings, find_toolchain(settings.llvm)) as bench:
        catalogue = load_catalogue(bench.toolchain)
        candidate = _candidate(order, catalogue)
        programs = combine(programs, bench)
        if len(programs) > 1:
            raise InputError(f"eval takes one program, and these are {len(programs)}")
        evaluator = Evaluator(bench, programs[0].program, settings.objectives, settings.limits)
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
