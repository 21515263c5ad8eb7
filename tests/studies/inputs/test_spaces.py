"""From settings to search spaces, with a real LLVM's phases."""

from itertools import pairwise
from pathlib import Path

import pytest

from phasewright.graphs import Phase
from phasewright.studies import InputError, load, load_graph, tune
from phasewright.studies.inputs.spaces import build_space
from phasewright.studies.records.settings import Settings

QUICK = {"objective": "size", "dataset": "mini", "llvm": 22}
STRATEGIES = ["standard", "random", "walk", "anneal", "anneal-graph", "genetic", "nsga2", "tpe"]


@pytest.fixture
def space(here, catalogue):
    return lambda **given: build_space(Settings.read({"programs": "x", **given}), catalogue)


def test_the_default_is_the_extended_graph_and_the_levels(space, catalogue):
    assert space().graph.counts == catalogue.extended_graph().counts
    assert space().seeds == list(catalogue.levels.values())
    assert space(graph="pure").graph.counts == catalogue.pure_graph().counts


@pytest.mark.parametrize(("start", "level"), [("O3,Oz", "Oz"), ("none", "Oz"), ("Os", "Os")])
def test_a_listed_order_gets_the_level_of_any_that_is_made_from_nothing(space, start, level):
    Path("orders.txt").write_text("sroa gvn")
    [listed] = space(orders="orders.txt", objective="size", start=start).listed
    assert listed.frontend == level


def test_phases_to_use_include_and_exclude(space, catalogue):
    assert set(space(phases="gvn, -licm sroa", exclude="sroa").graph.phases) == {"gvn", "licm"}
    assert set(space(phases="O1").graph.phases) == set(catalogue.levels["O1"].order.names)
    wider = space(include=["loop-interchange", "reg2mem"])
    assert set(wider.graph.phases) - set(space().graph.phases) == {"loop-interchange", "reg2mem"}
    assert wider.graph.weight("gvn", "reg2mem") > 0
    form = Phase.parse("loop-unroll<O3>")
    assert space(phases="loop-unroll<O3> gvn").forms("loop-unroll") == [form]
    narrower = space(exclude="loop-unroll<O3>")
    assert form not in narrower.forms("loop-unroll")
    assert all(form not in seed.order for seed in narrower.seeds)


def test_levels_to_start_from(space):
    assert [seed.frontend for seed in space(start="Os,O1").seeds] == ["Os", "O1"]
    unseeded = space(start="none", objective="size")
    assert (unseeded.seeds, [(b.frontend, len(b.order)) for b in unseeded.bases]) == (
        [],
        [("Oz", 0)],
    )
    assert "sroa" in space(max_length=8).seeds[0].order.names


def test_a_graph_from_another_llvm_loses_only_what_this_one_lacks(space, caplog):
    Path("g.dot").write_text(
        'digraph { "-sroa" -> domtree -> "loop-unswitch" -> gvm -> attributor -> LICM }'
    )
    graph = space(graph="g.dot").graph
    assert set(graph.counts) == set(pairwise(["sroa", "simple-loop-unswitch", "licm"]))
    assert "has no 'gvm'" in caplog.text
    assert "Without --risky, the graph is used without attributor" in caplog.text


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"min_length": 9, "max_length": 3}, "min_length: is 9, and the maximum only 3"),
        ({"phases": "gvn licm", "min_length": 3, "max_repeats": 1}, "no order of length 3"),
        ({"phases": "gvn", "exclude": "gvn"}, "leaves no phase"),
        ({"phases": "gvn<banana>"}, "phases: LLVM 22 refuses"),
        ({"exclude": "domtree"}, "only analyses"),
        ({"include": "gvn", "exclude": "gvn"}, "include: has gvn, which is excluded"),
        ({"genes": ["sroa gvn"], "avoid": "sroa gvn"}, "rules out the gene g1"),
        ({"genes": ["sroa gvn"], "needs": ["gvn=sroa", "gvn=licm"]}, "gvn needs licm"),
        ({"avoid": "gvn"}, "takes pairs"),
        ({"avoid": "gvn O3"}, "plain names"),
        ({"needs": "gvn"}, "takes NAME=VALUE"),
        ({"needs": {"gvn": "licm", "licm": "gvn"}}, "in a circle"),
        ({"needs": {"gvn": "licm"}, "exclude": "licm"}, "gvn needs licm, which the search may not"),
        ({"genes": {"gvn": "licm"}}, "not a phase's"),
        ({"genes": {"A": ""}}, "genes.A: has no phases"),
        ({"genes": {"A": "gvn"}, "exclude": "gvn"}, "has gvn, which is excluded"),
        ({"genes": {"tidy": "gvn"}, "avoid": "tidi gvn"}, "Did you mean 'tidy'?"),
        ({"genes": {"A": "O3"}, "max_length": 100}, "over the limit of 2000"),
    ],
)
def test_a_space_that_makes_no_sense_is_refused(space, given, message):
    with pytest.raises(InputError, match=message):
        space(**given)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_real_search_and_its_winner_obey_the_rules(here, strategy):
    rules = {"min_length": 6, "max_length": 25, "max_distinct": 15, "max_repeats": 2}
    rules |= {"exclude": "gvn", "avoid": ["simplifycfg sroa"], "needs": {"licm": "loop-rotate"}}
    study = tune("ludcmp", strategy=strategy, graph="pure", trials=40, **rules, **QUICK)
    winners = study.results[study.results.verdict == "improved"].phases
    pool = set(load_graph("pure", llvm=22).phases) - {"gvn"}
    for phases in [*study.trials.phases, *winners]:
        names = [Phase.parse(phase).name for phase in phases]
        assert 6 <= len(names) <= 25
        assert set(names) <= pool
        assert len(set(names)) <= 15
        assert max(map(names.count, names)) <= 2
        assert ("simplifycfg", "sroa") not in pairwise(names)
        assert "licm" not in names or "loop-rotate" in names[: names.index("licm")]


def test_genes_are_searched_whole_and_to_exhaustion(cli, here):
    genes = "--genes", "A=sroa,instcombine", "--genes", "gvn simplifycfg"
    flags = "--objective", "size", "--strategy", "random", "--max-length", 3, "--dataset", "mini"
    said = cli("tune", "atax", *genes, *flags).stdout
    assert "15 trials" in said
    assert "nothing new to try" in said
    spelt = [" ".join(phases) for phases in load("atax").trials.phases]
    assert {
        s.replace("sroa instcombine", "").replace("gvn simplifycfg", "").strip() for s in spelt
    } == {""}
