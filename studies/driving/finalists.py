"""The trials that may be worth delivering, and their simplest form."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...evaluator.llvm.knobs import guarded
from ...evaluator.outcome import Objective, Outcome
from ...evaluator.program import Buildable, Mix, shown_path
from ...evaluator.proof import Proof
from ...evaluator.suite import Suite
from ...graphs import Candidate, Level
from ...operators import SearchSpace
from ...operators.shrinking import shrink
from ..results import Build, Gain, Part, Point, Trial

log = logging.getLogger(__name__)


class Finalist(NamedTuple):
    """`genome` is as the strategy proposed it, with genes by name."""

    genome: Candidate
    outcome: Outcome


def contenders(suite: Suite, leaders: Iterable[Trial]) -> list[Finalist]:
    """Those whose code is no level's. A level's code may still be compiled sooner."""
    sooner = Objective.COMPILE_TIME in suite.objectives
    standard = {outcome.code for outcome in suite.levels.values() if not sooner}
    own = (trial for trial in leaders if trial.outcome.code not in standard)
    return [Finalist(trial.proposal.candidate, trial.outcome) for trial in own]


def timed_again(suite: Suite, space: SearchSpace, finalists: Sequence[Finalist]) -> list[Finalist]:
    """A search's leaders are partly lucky."""
    outcomes = suite.remeasure([space.expand(each.genome) for each in finalists])
    pairs = zip(finalists, outcomes, strict=True)
    return [Finalist(each.genome, outcome) for each, outcome in pairs if outcome.ok]


def simplest(
    suite: Suite, space: SearchSpace, finalists: Sequence[Finalist], deadline: float
) -> Candidate | None:
    """Rid each of its idle phases, and shrink the shortest in full, inside the space.

    The code stays the very same, so what was measured still holds. An order whose code varies
    gives None: no export could repeat it.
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
    shrunk = space.expand(shrink(genome, lambda some: [c == outcome.code for c in codes(some)]))
    if (safe := replace(shrunk, options=guarded(shrunk.options))) != shrunk:
        shrunk = safe if suite.codes([safe]) == [outcome.code] else space.expand(genome)
    if suite.varies(shrunk):
        log.info("Passing over a finalist whose code differs from build to build")
        return None
    return shrunk


def describe(suite: Suite, build: Buildable, outcome: Outcome) -> Build:
    build, files, rest = suite.whole(build), {}, None
    if isinstance(build, Mix):
        folder, rest = suite.evaluators[suite.name].program.folder, build.rest
        files = {shown_path(source, folder): each for source, each in build.orders.items()}
    first = next(iter(files.values())) if isinstance(build, Mix) else build
    level = first if isinstance(first, Level) else None
    candidate = suite.catalogue.genome(first) if isinstance(first, Level) else first
    pipeline, replay = suite.catalogue.render(candidate.order), suite.replay(build)
    parts = {program: Part(part.metrics, part.code) for program, part in outcome.parts.items()}
    found = outcome.metrics, outcome.code, level, parts, files, rest
    return Build(candidate, pipeline, replay, *found)


def proven(suite: Suite, build: Buildable, proof: Proof) -> Point:
    described, parts = describe(suite, build, proof.outcome), {}
    for program, part in described.parts.items():
        own = proof.parts[program].confirmations[suite.objectives[0]]
        parts[program] = replace(part, speedup=own.speedup, interval=own.interval)
    return Point(replace(described, parts=parts, held_out=gains_of(proof)), proof.confirmations)


def gains_of(proof: Proof) -> dict[str, Gain | None]:
    return {
        name: Gain(each.speedup, each.interval) if each else None
        for name, each in proof.held_out.items()
    }
