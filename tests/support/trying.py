"""Try typed orders on a program."""

import subprocess
from dataclasses import replace

from phasewright.evaluator.llvm.parser import parse_candidate
from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.metrics import SIZE
from phasewright.evaluator.project.graph import BuildGraph, Compile
from phasewright.evaluator.project.program import Program
from phasewright.evaluator.project.regions import Assignment
from phasewright.evaluator.settings.measurement import Limits


def evaluator_of(bench, program, **limits):
    return Evaluator(bench, program, [SIZE], Limits(**limits))


def parsed(evaluator, text, options=None):
    candidate = parse_candidate(text, evaluator.builder.commands.catalogue)
    return replace(candidate, options={**candidate.options, **(options or {})})


def outcomes(evaluator, *texts):
    return evaluator.evaluate(each_everywhere([parsed(evaluator, text) for text in texts]))


def statuses(evaluator, *texts):
    return [outcome.status for outcome in outcomes(evaluator, *texts)]


def printed(evaluator, text):
    binary = evaluator.rebuild(everywhere(parsed(evaluator, text)))
    return subprocess.check_output([binary.path], text=True).strip()


everywhere = Assignment.everywhere


def each_everywhere(candidates):
    return list(map(everywhere, candidates))


def program_of(name, sources, cflags=(), ldflags=(), **more):
    """`more` has fields of the program and of its graph."""
    own = {key: more.pop(key) for key in list(more) if key in Program.__slots__}
    graph = BuildGraph.of_sources(name, sources).with_flags(cflags, ldflags)
    return Program(replace(graph, **more), **own)


def with_sources(program, *sources):
    return program.with_graph(compiles=tuple(map(Compile, sources)))
