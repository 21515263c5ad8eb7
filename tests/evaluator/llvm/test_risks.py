"""What can change a program's meaning is in no default search, graph or model."""

import re
from dataclasses import replace

import pytest

from phasewright.evaluator.llvm.catalogue import load_catalogue
from phasewright.evaluator.llvm.risks import RISKS, risks_in
from phasewright.evaluator.project.program import Workload
from phasewright.studies.inputs.built_in_graphs import built_in_graph
from phasewright.studies.inputs.model_files import SHIPPED, load_model
from phasewright.studies.inputs.spaces import build_space
from phasewright.studies.records.settings import Settings

from places import ROOT
from trying import each_everywhere, evaluator_of, parsed

LOOPS = "sroa instcombine simplifycfg loop-rotate licm"
JAMMING = {"force-vector-width": "2", "force-vector-interleave": "1"}
JAMMING |= {"unroll-and-jam-count": "2", "allow-unroll-and-jam": "true"}
# The case, its argument, the order with its options, and the LLVMs that get it wrong.
MISCOMPILES = {
    "mergefunc": ("owners", "wrw", "Oz mergefunc", {}, {14, 19, 22}),
    "flatten-cfg": ("guarded", "40", "sroa flatten-cfg inline", {}, {22}),
    "iroutliner": ("outline", "", "sroa simplifycfg iroutliner instcombine", {}, {22}),
    "loop-versioning-licm": (
        *("carried", "", f"{LOOPS} loop-versioning-licm licm gvn instcombine loop-vectorize"),
        *({}, {14, 19}),
    ),
    "force-vector-interleave": (
        *("lagging", "200", f"{LOOPS} indvars loop-vectorize"),
        *({"force-vector-interleave": "4"}, {14, 19}),
    ),
    "loop-unroll-and-jam": (
        *(
            "jammed",
            "1",
            f"{LOOPS} indvars loop-vectorize instcombine simplifycfg loop-unroll-and-jam",
        ),
        *(JAMMING, {19}),
    ),
}


@pytest.mark.parametrize("name", MISCOMPILES)
@pytest.mark.slow
def test_each_llvm_that_miscompiles_a_case_has_its_cause_in_the_table(benches, case, name):
    file, argument, order, options, faulty = MISCOMPILES[name]
    fixed_in = next(risk.fixed_in for risk in RISKS if risk.name == name)
    for major in faulty | ({22} if fixed_in else set()):
        program = replace(case(file), workloads=(Workload(args=(argument,)),))
        evaluator = evaluator_of(benches(major), program)
        [outcome] = evaluator.evaluate(
            each_everywhere([candidate := parsed(evaluator, order, options)])
        )
        listed = name in {risk.name for risk in risks_in(candidate, major)}
        assert (outcome.status, listed) == (
            ("wrong-output", True) if major in faulty else ("ok", False)
        )


def test_no_default_space_or_built_in_graph_has_one(each_bench):
    catalogue = load_catalogue(each_bench.toolchain)

    def risky_in(**given):
        space = build_space(Settings.read({"programs": "gemm", **given}), catalogue)
        return catalogue.risks.keys() & {*space.graph.phases, *space.knobs}

    assert not risky_in()
    assert risky_in(include="mergefunc") == {"mergefunc"}
    assert risky_in(risky=True) >= {"mergefunc", "iroutliner", "newgvn"}
    assert ("force-vector-interleave" in risky_in(risky=True)) == (each_bench.toolchain.major < 22)
    for graph in "extended", "pure", "random-50":
        assert not catalogue.risks.keys() & set(built_in_graph(graph, catalogue).phases)


@pytest.mark.parametrize("name", SHIPPED)
def test_no_shipped_model_has_one(name):
    model = load_model(name)
    winners = [winner for lesson in model.lessons for winner in lesson.winners]
    assert len(winners) > 100
    assert not [risk for each in winners for risk in risks_in(each.candidate, int(model.llvm[:2]))]


def test_the_docs_have_the_same_table():
    text = (ROOT / "docs" / "audit.md").read_text()
    rows = re.findall(r"(?m)^\| `([\w-]+)` \| (?:all|before (\d+)) \| (.*?) \|", text)
    assert rows == [(risk.name, str(risk.fixed_in or ""), risk.reason) for risk in RISKS]
