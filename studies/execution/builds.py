"""Describe an assignment for a result."""

from dataclasses import replace

from ...evaluator.measure.suite import Suite
from ...evaluator.outcome import Outcome
from ...evaluator.project.regions import Assignment
from ...graphs import Level
from ..records.results import Build, Gain, Point, ProgramPart


def describe(suite: Suite, assignment: Assignment, outcome: Outcome) -> Build:
    first = next(iter(assignment.orders.values()), suite.catalogue.genome(assignment.standard))
    pipeline, replay = suite.catalogue.render(first.order), suite.replay(assignment)
    parts = {name: ProgramPart(part.metrics, part.code) for name, part in outcome.parts.items()}
    return Build(assignment, first, pipeline, replay, outcome.metrics, outcome.code, parts)


def describe_level(suite: Suite, level: Level) -> Build:
    return describe(suite, Assignment(level), suite.levels[level])


def proven(suite: Suite, assignment: Assignment) -> Point:
    """Raises `Failure`."""
    proof = suite.prove(assignment)
    described, parts = describe(suite, assignment, proof.outcome), {}
    for program, part in described.parts.items():
        own = proof.parts[program].confirmations[suite.objectives[0]]
        parts[program] = replace(part, speedup=own.speedup, interval=own.interval)
    held_out = {n: Gain(c.speedup, c.interval) if c else None for n, c in proof.held_out.items()}
    return Point(replace(described, parts=parts, held_out=held_out), proof.confirmations)
