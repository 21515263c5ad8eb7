import json
from dataclasses import replace
from pathlib import Path

import pytest

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.project.graph import BuildGraph, Scope
from phasewright.evaluator.project.regions import PROGRAM, Assignment, Region
from phasewright.graphs import Candidate, Level, PhaseOrder

HERE = Path("/project")
A, B = (Candidate(PhaseOrder([name])) for name in ("sroa", "gvn"))


def graph_of(*names, **more):
    return replace(
        BuildGraph.of_sources("app", [HERE / name for name in names]), folder=HERE, **more
    )


def test_a_file_gets_its_own_order_or_the_programs_or_the_standard_build():
    graph = graph_of("a.c", "lib/a.c", "start.S")
    one = Assignment(Level.Os, {Region("lib/a.c"): A})

    def builds(assignment):
        return [module.build_in(assignment) for module in graph.modules]

    assert builds(one) == [Level.Os, A, Level.O2]
    assert builds(one.with_order(PROGRAM, B)) == [B, A, Level.O2]
    assert len({module.stem for module in graph.modules}) == 3
    assert Assignment.from_json(json.loads(json.dumps(one.to_json()))) == one


def test_joined_sources_are_one_module_and_one_region():
    graph = graph_of("a.c", "start.S", "b.c", scope=Scope.WHOLE)
    joined, assembly = graph.modules
    assert ([part.region.file for part in joined.parts], joined.region) == (["a.c", "b.c"], PROGRAM)
    assert (list(graph.within(PROGRAM)), assembly.region) == ([joined], Region("start.S"))
    with pytest.raises(InputError, match="joined into one"):
        graph.check_regions(Assignment(Level.O2, {Region("a.c"): A}))


def test_a_region_that_is_no_source_is_named():
    with pytest.raises(
        InputError, match=r"mian\.c is not a source of app\. Did you mean 'main\.c'"
    ):
        graph_of("main.c").check_regions(Assignment(Level.O2, {Region("mian.c"): A}))
