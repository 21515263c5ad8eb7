"""The trials that may be worth delivering, and their simplest form."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..evaluator.outcome import Outcome
from ..evaluator.suite import Proof, Suite
from ..graphs import Candidate, Level
from ..operators import SearchSpace, shrink
from .results import Build, Part, Point, Trial


class Finalist(NamedTuple):
    """`genome` is as the strategy proposed it, with genes by name."""

    genome: Candidate
    outcome: Outcome


def one_for_each_code(trials: Iterable[Trial]) -> list[Trial]:
    """Of the trials that worked, the shortest with each machine code."""
    longest_first = sorted(trials, key=lambda trial: -len(trial.candidate.order))
    return list({trial.outcome.code: trial for trial in longest_first if trial.outcome.ok}.values())


def contenders(suite: Suite, trials: Iterable[Trial]) -> list[Finalist]:
    """One for each code that is no level's."""
    standard = {outcome.code for outcome in suite.levels.values()}
    own = (trial for trial in one_for_each_code(trials) if trial.outcome.code not in standard)
    return [Finalist(trial.proposal.candidate, trial.outcome) for trial in own]


def timed_again(suite: Suite, space: SearchSpace, finalists: Sequence[Finalist]) -> list[Finalist]:
    """A search's leaders are partly lucky."""
    outcomes = suite.remeasure([space.expand(each.genome) for each in finalists])
    pairs = zip(finalists, outcomes, strict=True)
    return [Finalist(each.genome, outcome) for each, outcome in pairs if outcome.ok]


def simplest(
    suite: Suite, space: SearchSpace, finalists: Sequence[Finalist], deadline: float
) -> Candidate:
    """Rid each of its idle phases, and shrink the shortest in full, inside the space.

    The code stays the very same, so what was measured still holds.
    """

    def codes(genomes: Sequence[Candidate]) -> list[str | None]:
        allowed = [g for g in genomes if space.admits(g.order) and time.monotonic() < deadline]
        found = dict(zip(allowed, suite.codes(list(map(space.expand, allowed))), strict=True))
        return [found.get(genome) for genome in genomes]

    if not space.genes and time.monotonic() < deadline:
        trimmed = suite.without_idle_phases([each.genome for each in finalists])
        finalists = [
            each._replace(genome=shorter) if code == each.outcome.code else each
            for each, shorter, code in zip(finalists, trimmed, codes(trimmed), strict=True)
        ]
    genome, outcome = min(finalists, key=lambda each: len(each.genome.order))
    return space.expand(shrink(genome, lambda some: [c == outcome.code for c in codes(some)]))


def describe(suite: Suite, build: Candidate | Level, outcome: Outcome) -> Build:
    level = build if isinstance(build, Level) else None
    candidate = suite.catalogue.genome(build) if isinstance(build, Level) else build
    pipeline, replay = suite.catalogue.render(candidate.order), suite.replay(build)
    parts = {program: Part(part.metrics, part.code) for program, part in outcome.parts.items()}
    return Build(candidate, pipeline, replay, outcome.metrics, outcome.code, level, parts)


def proven(suite: Suite, build: Candidate | Level, proof: Proof) -> Point:
    described, parts = describe(suite, build, proof.outcome), {}
    for program, part in described.parts.items():
        own = proof.parts[program].confirmations[suite.objectives[0]]
        parts[program] = replace(part, speedup=own.speedup, interval=own.interval)
    return Point(replace(described, parts=parts), proof.confirmations)
