"""From the trials of a search to a result that can be trusted: choose, shrink, confirm."""

import logging
import time
from collections.abc import Callable, Sequence

from ..evaluator.builder import Code
from ..evaluator.evaluator import Evaluator
from ..evaluator.outcome import Failure, Objective, Outcome, Status
from ..evaluator.running.confirm import LEAST_GAIN, Confirmation
from ..graphs import Candidate, Level
from ..operators import shrink
from .results import Build, Result, Tally, Trial, Unconfirmed

log = logging.getLogger(__name__)

_RERACED = 5
_FINALISTS = 2
_TIE = {Objective.TIME: 1.01, Objective.SIZE: 1.0}
_LEAST_SHRINKING_SECONDS = 30.0


def finish(
    evaluator: Evaluator, trials: Sequence[Trial], tally: Tally, stage: Callable[[str], None]
) -> Result:
    stage("choosing finalists")
    finalists = _finalists(evaluator, trials)
    baselines = evaluator.baselines
    build = _build(evaluator, baselines.best, baselines.outcomes[baselines.best])
    confirmation = None
    if finalists:
        stage("shrinking")
        deadline = time.monotonic() + max(_LEAST_SHRINKING_SECONDS, tally.seconds / 2)
        candidate = _simplest(evaluator, finalists, deadline)
        stage("confirming")
        confirmation, winner = _confirm(evaluator, candidate)
        build = winner or build
    evaluator.check_unchanged()
    name, objective = evaluator.program.name, evaluator.objective
    return Result(name, objective, baselines.best, baselines.outcomes, build, confirmation, tally)


def best_so_far(evaluator: Evaluator, trials: Sequence[Trial]) -> Unconfirmed:
    """The leading trial, or the best level if none leads it. Nothing is run."""
    baselines = evaluator.baselines
    build = _build(evaluator, baselines.best, baselines.outcomes[baselines.best])
    for leader in _leaders(evaluator, trials)[:1]:
        build = _build(evaluator, leader.candidate, leader.outcome)
    estimate = baselines.value / build.metrics[evaluator.objective]
    return Unconfirmed(evaluator.program.name, baselines.best, estimate, build)


def _leaders(evaluator: Evaluator, trials: Sequence[Trial]) -> list[Trial]:
    """One trial for each code that seems to beat the baseline and is no level's, best first."""
    objective, baselines = evaluator.objective, evaluator.baselines
    standard = {outcome.code for outcome in baselines.outcomes.values()}
    shortest = {
        trial.outcome.code: trial
        for trial in sorted(trials, key=lambda trial: -_length(trial.candidate))
        if trial.outcome.ok and trial.outcome.code not in standard
    }
    ahead = (t for t in shortest.values() if t.outcome.metrics[objective] < baselines.value)
    return sorted(ahead, key=lambda trial: trial.outcome.metrics[objective])


def _finalists(evaluator: Evaluator, trials: Sequence[Trial]) -> list[Trial]:
    """The best, and any that ties with it. A search's leaders are partly lucky, so time again."""
    objective = evaluator.objective
    leaders = _leaders(evaluator, trials)[:_RERACED]
    if objective is Objective.TIME and leaders:
        candidates = [trial.candidate for trial in leaders]
        leaders = _leaders(evaluator, list(map(Trial, candidates, evaluator.remeasure(candidates))))
        slowest = evaluator.baselines.value / LEAST_GAIN
        leaders = [trial for trial in leaders if trial.outcome.metrics[objective] <= slowest]
    values = [trial.outcome.metrics[objective] for trial in leaders]
    tied = sum(value <= values[0] * _TIE[objective] for value in values)
    return leaders[: min(tied, _FINALISTS)]


def _simplest(evaluator: Evaluator, finalists: Sequence[Trial], deadline: float) -> Candidate:
    """Rid each of its idle phases, and shrink the shortest in full.

    The code stays the very same, so what was measured still holds.
    """
    builder, bench = evaluator.builder, evaluator.bench

    def trimmed(trial: Trial) -> Trial:
        shorter = builder.without_idle_phases(trial.candidate)
        same = builder.compile(shorter).identity == trial.outcome.code
        return Trial(shorter, trial.outcome) if same else trial

    def same_code(candidates: Sequence[Candidate]) -> list[bool]:
        if time.monotonic() > deadline:
            return [False] * len(candidates)
        codes = bench.map(builder.compile, candidates)
        return [isinstance(code, Code) and code.identity == winner.outcome.code for code in codes]

    trials = [trial for trial in bench.map(trimmed, finalists) if isinstance(trial, Trial)]
    winner = min([*trials, *finalists], key=lambda trial: _length(trial.candidate))
    return shrink(winner.candidate, same_code)


def _confirm(evaluator: Evaluator, winner: Candidate) -> tuple[Confirmation | None, Build | None]:
    """One verdict only: a second try after a "no" would double the false "yes"."""
    try:
        binary = evaluator.rebuild(winner)
        confirmation = evaluator.confirm(binary)
    except Failure as failure:
        log.warning("The winner failed when rebuilt (%s): %s", failure.status, failure)
        return None, None
    if not confirmation.improved:
        return confirmation, None
    metrics = binary.sizes()
    if evaluator.objective is Objective.TIME:
        metrics = {"time": evaluator.baselines.value / confirmation.speedup, **metrics}
    outcome = Outcome(Status.OK, metrics, code=binary.code.identity)
    return confirmation, _build(evaluator, winner, outcome)


def _build(evaluator: Evaluator, build: Candidate | Level, outcome: Outcome) -> Build:
    catalogue = evaluator.builder.recipe.catalogue
    candidate = catalogue.genome(build) if isinstance(build, Level) else build
    pipeline = catalogue.render(candidate.order)
    return Build(candidate, pipeline, evaluator.replay(build), outcome.metrics, outcome.code)


def _length(candidate: Candidate) -> int:
    return len(candidate.order)
