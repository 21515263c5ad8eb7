import subprocess
from random import Random

import networkx as nx
import pytest

from phasewright.evaluator.errors import InputError
from phasewright.evaluator.llvm.catalogue import load_catalogue
from phasewright.evaluator.llvm.parser import parse_candidate
from phasewright.graphs import Candidate, Level, PhaseOrder

MISCOMPILING = {"attributor", "loop-fusion", "loop-interchange", "loop-flatten"}


@pytest.fixture
def each_catalogue(each_bench):
    return load_catalogue(each_bench.toolchain)


def test_curated_phases_join_the_standard_ones_and_risky_ones_are_opt_in(each_catalogue):
    usual, risky = set(each_catalogue.variants()), set(each_catalogue.variants(risky=True))
    curated = {"loop-versioning", "loop-reduce", "gvn-hoist", "lnicm"}
    assert curated <= usual - each_catalogue.standard
    assert {"inline", "licm", "loop-vectorize"} <= each_catalogue.standard <= usual
    assert risky - usual >= MISCOMPILING
    assert len(each_catalogue.variants()["loop-unroll"]) > 4


@pytest.mark.parametrize("risky", [False, True])
def test_the_extended_graph_has_a_way_into_every_phase(each_catalogue, risky):
    graph = each_catalogue.extended_graph(risky)
    [root] = graph.starts
    assert {root} | nx.descendants(graph.digraph, root) == set(each_catalogue.variants(risky))
    assert set(each_catalogue.pure_graph().phases) == each_catalogue.standard


def test_any_flat_order_renders_to_a_pipeline_that_opt_takes(each_catalogue):
    phases = [form for forms in each_catalogue.variants(risky=True).values() for form in forms]
    rng = Random(0)
    orders = [[], phases, *(rng.choices(phases, k=rng.choice((1, 3, 300))) for _ in range(40))]
    for order in map(PhaseOrder, orders):
        each_catalogue.check(Candidate(order))
        pipeline = each_catalogue.render(order)
        assert each_catalogue.render(parse_candidate(pipeline, each_catalogue).order) == pipeline


@pytest.mark.parametrize(
    ("text", "pipeline"),
    [
        ("sroa licm globalopt", "F(sroa,loop-mssa(licm)),globalopt"),
        ("licm,loop-rotate,loop-deletion", "F(loop-mssa(licm,loop-rotate),loop(loop-deletion))"),
        ("loop-mssa(loop-unroll-full,licm)", "F(loop(loop-unroll-full),loop-mssa(licm))"),
        ("loop(indvars),loop(loop-deletion)", "F(loop(indvars),loop(loop-deletion))"),
        ("sroa inline gvn globaldce", "F(sroa),cgscc(devirt<4>(inline,F(gvn))),globaldce"),
        ("cgscc(inline),function(gvn)", "cgscc(devirt<4>(inline)),F(gvn)"),
        ("repeat<2>(function(gvn))", "F(gvn,gvn)"),
        ("instcombine", "F(instcombine<no-verify-fixpoint>)"),
        (
            "-domtree -early-cse-memssa --functionattrs",
            "F(early-cse<memssa>),cgscc(function-attrs)",
        ),
        ("-loop-unswitch", "F(loop(simple-loop-unswitch<nontrivial>))"),
        ("-passes='sroa, gvn'", "F(sroa,gvn)"),
        ("\ufeffSROA  # first\r\ngvn< no-pre >,\r\n", "F(sroa,gvn<no-pre>)"),
        ("", "no-op-module"),
    ],
)
def test_typed_orders(catalogue, text, pipeline):
    rendered = catalogue.render(parse_candidate(text, catalogue).order)
    assert rendered == pipeline.replace("F(", "function<eager-inv>(")


@pytest.mark.parametrize("output", [[], ["-S"], ["-thinlto-bc"]])
def test_a_pipeline_is_taken_as_opt_prints_it(each_catalogue, output):
    command = [each_catalogue.toolchain.opt, "-passes=default<O2>", "-print-pipeline-passes"]
    said = subprocess.run([*command, *output, "-o", "/dev/null", "/dev/null"], capture_output=True)
    assert said.stdout.endswith((b"BitcodeWriterPass\n", b"print\n"))
    candidate = parse_candidate(said.stdout.decode(), each_catalogue)
    assert candidate.order.names[-1] == "verify"
    each_catalogue.check(candidate)


@pytest.mark.parametrize("text", ["Os", "-Os", "default<Os>"])
def test_a_level_stands_for_its_genome(catalogue, text):
    genome = catalogue.levels[Level.Os]
    longer = genome.with_order(genome.order + PhaseOrder(["gvn"]))
    assert parse_candidate(f"{text},gvn", catalogue) == longer


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sroa,instcombin", "no phase 'instcombin'. Did you mean 'instcombine'?"),
        ("fuction(gvn)", "Did you mean 'function'?"),
        ("function(gvn", "lacks the '\\)'"),
        ("gvn)", "unmatched '\\)' at character 4"),
        ("gvn<pre", "unmatched '<'"),
        ("gvn<banana>", "banana"),
        ("repeat(gvn)", "needs a count"),
        ("repeat<9999>(repeat<9999>(gvn))", "at most 2000 phases"),
        ("function(" * 100, "nests more than"),
    ],
)
def test_mistakes_are_named(catalogue, text, message):
    with pytest.raises(InputError, match=message):
        catalogue.check(parse_candidate(text, catalogue))
