"""Check a recipe against today's sources and compiler."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from ...evaluator.build.own_compiler import with_compiler_defaults
from ...evaluator.errors import InputError
from ...evaluator.files import shown_path, user_path
from ...evaluator.llvm.catalogue import load_catalogue
from ...evaluator.llvm.pgo import stale_in
from ...evaluator.llvm.risks import refuse_risky
from ...evaluator.llvm.toolchain import Llvm, find_toolchain
from ...evaluator.measure.confirmation import Confirmation
from ...evaluator.measure.environment import environment_of
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.measure.proof import check_held_out, check_limits, prove
from ...evaluator.measure.suite import Suite
from ...evaluator.metrics import SIZE, TIME, exact_one, sampled
from ...evaluator.outcome import Failure
from ...evaluator.project.program import Workload
from ...evaluator.project.standards import OWN, Standard
from ...evaluator.settings.constraints import Constraint
from ...evaluator.settings.measurement import Placement
from ...evaluator.settings.mistakes import about
from ...evaluator.targets.target import is_a_board, is_emulated
from ...graphs import Level
from ..execution.benches import bench_for, evaluator_for
from ..execution.builds import held_out_gains, proven
from ..inputs.recipe_file import Recipe
from ..keywords import keywords_of
from ..records.results import Gain, gains_json, slower_on
from ..records.settings import overridden
from .both_ways import built_with


class Finding(StrEnum):
    HOLDS = "holds"
    BROKEN = "broken"
    NO_GAIN = "no-gain"


@dataclass(frozen=True, slots=True)
class Verification:
    """`same_code` says that it still gives the machine code that was tuned.

    `speedup` is over `baseline`, today's best level, if it was measured. For a project's own build
    it is over that, and `stale` and `unused` are as `apply` gives them. `stale_profile` has the
    files whose functions no longer fit the profile.
    """

    finding: Finding
    llvm: str
    tuned_with: str
    message: str = ""
    same_code: bool = False
    baseline: Standard | None = None
    speedup: float | None = None
    interval: tuple[float, float] | None = None
    held_out: Mapping[str, Gain | None] = field(default_factory=dict)
    emulated: bool = False
    stale: Sequence[str] = ()
    unused: Mapping[str, str] = field(default_factory=dict)
    stale_profile: Sequence[str] = ()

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
    if is_a_board(stored.board) and not settings.boards:
        raise InputError(f"{recipe} was tuned on boards: name one with --board")
    measures = timing or not sampled(settings.objectives)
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
            if program.graph.command:
                levels = [lv for lv in Level if any(c.level == lv for c in settings.constraints)]
                with evaluator_for(settings, bench, program, only=levels) as evaluator:
                    found = replace(found, emulated=is_emulated(evaluator.bench.target.device))
                    return _both_ways(found, evaluator, stored, measures)
            with evaluator_for(settings, bench, program) as evaluator:
                found = (_measured if measures else _checked)(found, evaluator, stored)
                said = "\n".join(cost.said for cost in evaluator.builder.maker.costs)
                names = (
                    shown_path(program.folder / each, program.folder) for each in stale_in(said)
                )
                return replace(found, stale_profile=sorted(set(names)))
        except InputError as error:
            return replace(found, finding=Finding.BROKEN, message=str(error))
        except Failure as failure:
            return replace(found, finding=Finding.BROKEN, message=failure.explained)


def _both_ways(
    found: Verification, evaluator: Evaluator, recipe: Recipe, measures: bool
) -> Verification:
    if recipe.assignment.level is OWN:
        return replace(found, same_code=True, baseline=OWN)
    binary, applied = built_with(recipe, evaluator)
    is_same = not (applied.stale or applied.stale_profile or applied.unused)
    found = replace(found, same_code=is_same, stale=applied.stale, unused=applied.unused)
    found = replace(found, stale_profile=applied.stale_profile)
    joined = (each.output for each in recipe.footprint.joins) if recipe.footprint else ()
    needed = {*(region.file for region in recipe.assignment.orders), *joined}
    lost = applied.unused.keys() & needed if applied.tuned else applied.unused
    for file in sorted(lost):
        message = f"{file} is not tuned: {applied.unused[file]}"
        return replace(found, finding=Finding.BROKEN, message=message)
    evaluator.bench.progress.stage("comparing the two builds")
    proof = prove(
        evaluator, recipe.assignment, dict.fromkeys(evaluator.objectives, OWN), made=binary
    )
    if not measures:
        return found
    gain, claimed = (
        proof.confirmations[evaluator.objectives[0]],
        recipe.own and recipe.own.interval[0] > 1,
    )
    held_out = held_out_gains(proof)
    return replace(
        found,
        finding=_finding(evaluator, bool(claimed), gain, held_out),
        baseline=OWN,
        speedup=gain.speedup,
        interval=gain.interval,
        held_out=held_out,
    )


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
    held_out = point.build.held_out
    return replace(
        found,
        finding=_finding(evaluator, bool(claimed), gain, held_out),
        same_code=point.build.code == recipe.code,
        baseline=suite.best(),
        speedup=gain.speedup,
        interval=gain.interval,
        held_out=held_out,
    )


def _finding(
    evaluator: Evaluator, claimed: bool, gain: Confirmation, held_out: Mapping[str, Gain | None]
) -> Finding:
    is_lost = not gain.improved or (evaluator.objectives == (TIME,) and slower_on(held_out))
    return Finding.NO_GAIN if claimed and is_lost else Finding.HOLDS
