"""The trials that may be worth delivering, and their simplest form."""

import logging
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ...evaluator.llvm.knobs import guarded
from ...evaluator.measure.suite import Suite
from ...evaluator.metrics import COMPILE_TIME
from ...evaluator.outcome import Failure, Outcome
from ...graphs import Candidate, PhaseOrder
from ...operators.shrinker import shrink
from ..records.results import Trial
from .slot import Slot

log = logging.getLogger(__name__)

_BUILDS_TO_AGREE = 6


class Finalist(NamedTuple):
    """`genome` is as the strategy proposed it, with genes by name."""

    genome: Candidate
    outcome: Outcome


def contenders(suite: Suite, leaders: Iterable[Trial]) -> list[Finalist]:
    """Those whose code is no level's. A level's code may still be compiled sooner."""
    sooner = COMPILE_TIME in suite.objectives
    standard = {outcome.code for outcome in suite.levels.values() if not sooner}
    own = (trial for trial in leaders if trial.outcome.code not in standard)
    return [Finalist(trial.proposal.candidate, trial.outcome) for trial in own]


def timed_again(slot: Slot, finalists: Sequence[Finalist]) -> list[Finalist]:
    """A search's leaders are partly lucky."""
    outcomes = slot.suite.remeasure([slot.assigned(each.genome) for each in finalists])
    pairs = zip(finalists, outcomes, strict=True)
    return [Finalist(each.genome, outcome) for each, outcome in pairs if outcome.ok]


def simplest(slot: Slot, finalists: Sequence[Finalist], deadline: float) -> Candidate | None:
    """Rid each of its idle phases, and shrink the shortest in full, inside the space.

    The code stays the very same, so what was measured still holds. An order whose code varies
    gives None: no export could repeat it.
    """
    suite, space = slot.suite, slot.space

    def codes(genomes: Sequence[Candidate]) -> list[str | None]:
        allowed = [g for g in genomes if space.admits(g.order) and time.monotonic() < deadline]
        found = dict(zip(allowed, suite.codes(list(map(slot.assigned, allowed))), strict=True))
        return [found.get(genome) for genome in genomes]

    if not space.genes and time.monotonic() < deadline:
        trimmed = _without_idle_phases(slot, [each.genome for each in finalists])
        finalists = [
            each._replace(genome=shorter) if code == each.outcome.code else each
            for each, shorter, code in zip(finalists, trimmed, codes(trimmed), strict=True)
        ]
    genome, outcome = min(finalists, key=lambda each: len(each.genome.order))
    shrunk = space.expand(shrink(genome, lambda some: [c == outcome.code for c in codes(some)]))
    if (safe := replace(shrunk, options=guarded(shrunk.options))) != shrunk:
        shrunk = (
            safe if suite.codes([slot.filled(safe)]) == [outcome.code] else space.expand(genome)
        )
    if varies(slot, shrunk):
        log.info("Passing over a finalist whose code differs from build to build")
        return None
    return shrunk


def varies(slot: Slot, candidate: Candidate) -> bool:
    """Whether its code differs from build to build, as some phases go by addresses."""

    def identities(_: int) -> tuple[object, ...]:
        return tuple(
            b.identities_afresh(slot.filled(candidate), slot.region) for b in slot.suite.builders
        )

    built = slot.suite.bench.map(identities, range(_BUILDS_TO_AGREE))
    return len({None if isinstance(each, Failure) else each for each in built}) > 1


def _without_idle_phases(slot: Slot, candidates: Sequence[Candidate]) -> list[Candidate]:
    """Each without the phases that, run one at a time, change no program's IR."""

    def trimmed(candidate: Candidate) -> Candidate:
        each = (b.active_places(slot.filled(candidate), slot.region) for b in slot.suite.builders)
        active = sorted(set[int]().union(*each))
        return candidate.with_order(PhaseOrder(candidate.order[place] for place in active))

    found = zip(candidates, slot.suite.bench.map(trimmed, candidates), strict=True)
    return [given if isinstance(made, Failure) else made for given, made in found]
