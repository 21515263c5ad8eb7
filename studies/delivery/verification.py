"""Check a recipe against today's sources and compiler."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from ...evaluator.build.own_compiler import with_compiler_defaults
from ...evaluator.errors import InputError
from ...evaluator.files import user_path
from ...evaluator.llvm.catalogue import load_catalogue
from ...evaluator.llvm.risks import refuse_risky
from ...evaluator.llvm.toolchain import Llvm, find_toolchain
from ...evaluator.measure.environment import environment_of
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.measure.proof import check_held_out, check_limits
from ...evaluator.measure.suite import Suite
from ...evaluator.metrics import SIZE, exact_one, sampled
from ...evaluator.outcome import Failure
from ...evaluator.project.program import Workload
from ...evaluator.settings.constraints import Constraint
from ...evaluator.settings.measurement import Placement
from ...evaluator.settings.mistakes import about
from ...evaluator.targets.target import is_emulated
from ...graphs import Level
from ..execution.benches import bench_for, evaluator_for
from ..execution.builds import proven
from ..keywords import keywords_of
from ..records.results import Gain, gains_json
from ..records.settings import overridden
from .recipe import Recipe


class Finding(StrEnum):
    HOLDS = "holds"
    BROKEN = "broken"
    NO_GAIN = "no-gain"


@dataclass(frozen=True, slots=True)
class Verification:
    """`same_code` says that it still gives the machine code that was tuned.

    `speedup` is over `baseline`, today's best level, if it was measured.
    """

    finding: Finding
    llvm: str
    tuned_with: str
    message: str = ""
    same_code: bool = False
    baseline: Level | None = None
    speedup: float | None = None
    interval: tuple[float, float] | None = None
    held_out: Mapping[str, Gain | None] = field(default_factory=dict)
    emulated: bool = False

    @property
    def holds(self) -> bool:
        return self.finding is Finding.HOLDS

    def to_json(self) -> dict[str, Any]:
        plain = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return plain | {"held_out": gains_json(self.held_out)}


@keywords_of(Placement)
def verify(
    recipe: str | Path,
    *,
    timing: bool = True,
    llvm: Llvm = None,
    jobs: int | None = None,
    risky: bool = False,
    **placement: Any,
) -> Verification:
    """Against today's sources and LLVM. Without `timing`, only sizes are compared."""
    stored = Recipe.read(user_path(str(recipe)))
    settings = overridden(stored.settings, {"llvm": llvm, **placement})
    if stored.board and not settings.boards:
        raise InputError(f"{recipe} was tuned on boards: name one with --board")
    judge = _measured if timing or not sampled(settings.objectives) else _checked
    if not timing:
        exact = tuple(text for text in settings.constraint if Constraint.parse(text).metric.exact)
        settings = settings.changed(
            objective=(exact_one(settings.objectives) or SIZE,), constraint=exact
        )
    with about("llvm"):
        host = find_toolchain(settings.llvm)
    environment_of(Workload(environment=settings.environment))  # a missing one is no finding
    with bench_for(settings, host, jobs) as bench:
        emulated = is_emulated(bench.target.device)
        found = Verification(Finding.HOLDS, host.version, stored.llvm, emulated=emulated)
        try:
            if not risky:
                refuse_risky(stored.assignment, host.version)
            program = with_compiler_defaults(stored.program(), bench)
            for candidate in set(stored.assignment.orders.values()):
                load_catalogue(bench.toolchain).check(candidate)
            with evaluator_for(settings, bench, program) as evaluator:
                return judge(found, evaluator, stored)
        except InputError as error:
            return replace(found, finding=Finding.BROKEN, message=str(error))
        except Failure as failure:
            return replace(found, finding=Finding.BROKEN, message=failure.explained)


def _checked(found: Verification, evaluator: Evaluator, recipe: Recipe) -> Verification:
    binary = evaluator.rebuild(recipe.assignment)
    check_limits(evaluator, binary.outcome())
    for name in evaluator.baselines.held_out:
        check_held_out(evaluator, name, recipe.assignment, binary)
    return replace(found, same_code=binary.code.identity == recipe.code)


def _measured(found: Verification, evaluator: Evaluator, recipe: Recipe) -> Verification:
    suite = Suite(recipe.name, [evaluator])
    suite.remeasure([recipe.assignment])  # which also settles the best level
    point = proven(suite, recipe.assignment)
    gain = point.confirmations[suite.objectives[0]]
    claimed = recipe.interval[0] > 1 and recipe.assignment.orders
    return replace(
        found,
        finding=Finding.NO_GAIN if claimed and not gain.improved else Finding.HOLDS,
        same_code=point.build.code == recipe.code,
        baseline=suite.best(),
        speedup=gain.speedup,
        interval=gain.interval,
        held_out=point.build.held_out,
    )
