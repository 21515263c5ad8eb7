"""Prove one program's build on runs that chose nothing: its gain, its limits and held-out work."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from random import Random

from ..build.code import Binary, delete_binary
from ..metrics import Metric
from ..outcome import Failure, Outcome, Status
from ..project.regions import Assignment
from ..project.standards import Standard
from ..settings.constraints import constrained
from .confirmation import Confirmation, affordable_pairs, confirm, surer
from .evaluator import Evaluator
from .race import Entrant, Layouts, heat
from .sampler import Sampler

_COMPILE_PAIRS = 12
_FOR_RUNS_TOGETHER = 0.6  # of the time for a comparison
_LONGEST_TIMED_HOLD_OUT = 5.0


@dataclass(frozen=True, slots=True)
class Proof:
    """A build as the replay commands make it, and how it compares with the best level.

    `confirmations` has each objective. `held_out` has the time of each such workload, or None for
    one that was only checked. `parts` has each program's proof, if there are several.
    """

    outcome: Outcome
    confirmations: Mapping[Metric, Confirmation]
    held_out: Mapping[str, Confirmation | None] = field(default_factory=dict)
    parts: Mapping[str, "Proof"] = field(default_factory=dict)


def prove(
    evaluator: Evaluator,
    build: Assignment,
    levels: Mapping[Metric, Standard],
    pairs: int | None = None,
    made: Binary | None = None,
) -> Proof:
    """Against a level for each objective. Raises `Failure`.

    A binary that was `made` elsewhere is judged as it is, and not linked again in other layouts.
    """
    baselines, layouts = evaluator.baselines, 1 if made else None
    binary = evaluator.checked(made, build) if made else evaluator.rebuild(build)
    first, sampler, outcome = next(iter(levels.values())), baselines.sampler, binary.outcome()
    if sampler.method.counters:
        counted = partial(Sampler.count, executable=binary.path, counters=sampler.method.counters)
        outcome = outcome.with_metrics(sampler.on(evaluator.bench.target, counted, timed=True))
    confirmations: dict[Metric, Confirmation] = {}
    limited = {metric: first for metric in baselines.limits if not metric.exact}
    for metric, level in {**limited, **levels}.items():
        before = baselines.outcomes[level].metrics[metric]
        if metric.exact:
            found = Confirmation.exact(before, outcome.metrics[metric])
        elif metric.raced:
            own = replace(sampler, metric=metric)
            found = race_afresh(evaluator, binary, level, own, pairs, layouts)
        else:
            found = _compile_times(evaluator, build, level)
        confirmations[metric] = found
        if metric not in outcome.metrics:
            outcome = outcome.with_metrics({metric: before / found.speedup})
    check_limits(evaluator, outcome)
    held_out = {
        n: _held_out(evaluator, n, build, binary, first, layouts) for n in baselines.held_out
    }
    return Proof(outcome, {objective: confirmations[objective] for objective in levels}, held_out)


def race_afresh(
    evaluator: Evaluator,
    winner: Binary,
    level: Standard,
    sampler: Sampler,
    pairs: int | None = None,
    layouts: int | None = None,
) -> Confirmation:
    """Time it against a level, on runs that chose neither. Raises `Failure`."""
    if sampler.is_exact:
        paths = evaluator.baselines.binaries[level].path, winner.path
        pair = sampler.on(
            evaluator.bench.target, lambda own: _time_pair(own, *paths, 0, True), False
        )
        return Confirmation.exact(*pair)
    count = layouts or evaluator.builder.linker.affordable_layouts
    before = layouts_of(evaluator, evaluator.baselines.binaries[level], count)
    after = layouts_of(evaluator, winner, count)
    try:
        return compare_layouts(evaluator, before, after, sampler, pairs)
    finally:
        for path in (*before[1:], *after[1:]):
            delete_binary(path)


def compare_layouts(
    evaluator: Evaluator,
    before: Layouts,
    after: Layouts,
    sampler: Sampler,
    pairs: int | None = None,
) -> Confirmation:
    """In the time that is left for it, and both alone and together if the program allows."""
    seconds = min(evaluator.confirming_seconds, evaluator.ends - time.monotonic())

    def judged(own: Sampler, share: float, may_add: bool = True) -> Confirmation:
        first = pairs or affordable_pairs(own, share * seconds)

        def more() -> int:
            """Several programs must keep to one number."""
            left = min(seconds, (evaluator.ends - time.monotonic()) / 2)
            return own.affordable(2, 0, first, left) if may_add and not pairs else 0

        given = before, after, first, evaluator.builder.folder
        return confirm(partial(_time_pair, own), *given, own.metric.clocked, more)

    def confirmed(own: Sampler) -> Confirmation:
        if not own.is_together:
            return judged(own, 1)
        alone = judged(replace(own, together=None), 1 - _FOR_RUNS_TOGETHER, may_add=False)
        return surer(alone, judged(own, _FOR_RUNS_TOGETHER))

    return sampler.on(evaluator.bench.target, confirmed, timed=True)


def layouts_of(evaluator: Evaluator, binary: Binary, count: int | None = None) -> list[Path]:
    """It, and its code linked in other places. Raises `Failure`."""
    paths, link = [binary.path], partial(evaluator.builder.linker.link, binary.code)
    for linked in evaluator.bench.map(
        link, range(1, count or evaluator.builder.linker.affordable_layouts)
    ):
        if isinstance(linked, Failure):
            raise linked
        paths.append(linked.path)
    return paths


def check_limits(evaluator: Evaluator, outcome: Outcome) -> None:
    """Raises `Failure`."""
    if not (kept := constrained(outcome, evaluator.baselines.limits)).ok:
        raise Failure(kept.status, kept.message)


def check_held_out(evaluator: Evaluator, name: str, build: Assignment, binary: Binary) -> None:
    """`binary` is that of the build. Raises `Failure`."""
    sampler = evaluator.baselines.held_out[name]
    [sample] = sampler.on(evaluator.bench.target, lambda own: own.run([binary.path]), timed=False)
    wrong = sample.fault and sample.fault.status is Status.WRONG_OUTPUT
    if sample.fault and not (wrong and evaluator.baselines.rounding.excuses(build, sampler)):
        raise Failure(sample.fault.status, f"on the held-out workload {sample.fault}")


def _held_out(
    evaluator: Evaluator,
    name: str,
    build: Assignment,
    binary: Binary,
    level: Standard,
    layouts: int | None,
) -> Confirmation | None:
    check_held_out(evaluator, name, build, binary)
    sampler = evaluator.baselines.held_out[name]
    try:
        check_held_out(evaluator, name, Assignment(level), evaluator.baselines.binaries[level])
    except Failure:  # the level is wrong here, and the winner is not
        return None
    slow = sampler.wall > _LONGEST_TIMED_HOLD_OUT
    is_timed = not (slow or sampler.counts_exactly or evaluator.builder.commands.is_firmware)
    return race_afresh(evaluator, binary, level, sampler, layouts=layouts) if is_timed else None


def _compile_times(evaluator: Evaluator, build: Assignment, level: Standard) -> Confirmation:
    coin, before, after = Random(), list[float](), list[float]()
    with evaluator.bench.quiet.timing():
        for _ in range(_COMPILE_PAIRS):
            for samples, each in coin.sample([(before, Assignment(level)), (after, build)], 2):
                samples.append(evaluator.builder.compile_seconds(each, afresh=True))
    return Confirmation.timed((before, after))


def _time_pair(
    sampler: Sampler, baseline: Path, winner: Path, turn: int, first: bool
) -> tuple[float, float]:
    entrant = Entrant([winner])
    heat(sampler, [baseline], [entrant], turn, first)
    if entrant.failure:
        raise entrant.failure
    return entrant.baseline_samples[0], entrant.samples[0]
