"""Describe an assignment for a result."""

from dataclasses import replace

from ...evaluator.measure.proof import Proof
from ...evaluator.measure.suite import Suite
from ...evaluator.metrics import TIME
from ...evaluator.outcome import Failure, Outcome, Status
from ...evaluator.project.regions import Assignment
from ...evaluator.project.standards import Own, Standard, level_of
from ...graphs import Candidate, PhaseOrder
from ..records.results import Build, Gain, Point, ProgramPart, slower_on
from .footprints import footprint_of


def describe(suite: Suite, assignment: Assignment, outcome: Outcome) -> Build:
    level = assignment.standard
    genome = (
        Candidate(PhaseOrder())
        if isinstance(level, Own)
        else suite.catalogue.genome(level_of(level))
    )
    first = next(iter(assignment.orders.values()), genome)
    pipeline, replay = suite.catalogue.render(first.order), suite.replay(assignment)
    parts = {name: ProgramPart(part.metrics, part.code) for name, part in outcome.parts.items()}
    return Build(assignment, first, pipeline, replay, outcome.metrics, outcome.code, parts)


def describe_level(suite: Suite, level: Standard) -> Build:
    return _deliverable(suite, describe(suite, Assignment(level), suite.levels[level]))


def _deliverable(suite: Suite, build: Build) -> Build:
    footprints = {
        name: suite.bench.call(footprint_of, each.builder, recording, build.assignment)
        for name, each in suite.evaluators.items()
        if (recording := each.program.graph.recording)
    }
    return replace(build, footprints=footprints)


def proven(suite: Suite, assignment: Assignment, against: Standard | None = None) -> Point:
    """Raises `Failure`."""
    proof = suite.prove(assignment, against)
    described, parts = _deliverable(suite, describe(suite, assignment, proof.outcome)), {}
    for program, part in described.parts.items():
        own = proof.parts[program].confirmations[suite.objectives[0]]
        parts[program] = replace(part, speedup=own.speedup, interval=own.interval)
    return Point(
        replace(described, parts=parts, held_out=held_out_gains(proof)), proof.confirmations
    )


def holding(suite: Suite, assignment: Assignment, against: Standard | None = None) -> Point:
    """As `proven`, but a gain in speed that turns into a loss on other inputs is none."""
    point = proven(suite, assignment, against)
    if suite.objectives == (TIME,) and (lost := slower_on(point.build.held_out)):
        cause = f"it is slower on the held-out workload {lost[0]}, at {lost[1].speedup:.3f}x"
        raise Failure(Status.SKIPPED, cause)
    return point


def held_out_gains(proof: Proof) -> dict[str, Gain | None]:
    return {n: Gain(c.speedup, c.interval) if c else None for n, c in proof.held_out.items()}
