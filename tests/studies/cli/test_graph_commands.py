from itertools import pairwise

import pytest

from phasewright.studies import build_graph, load, load_graph, merge_graphs, save_graph, tune

ORDERS = "# the thesis's example\r\nsroa, gvn, licm\r\n\r\nPass Arguments: -domtree -sroa -dse\r\n"
ORDERS += "function(sroa,gvn)\r\n"


def test_from_a_file_of_orders_to_a_search(cli, here):
    (here / "orders.txt").write_bytes(ORDERS.encode("utf-16"))
    assert (
        "4 phases, 3 edges"
        in cli("graph", "build", "--orders", "orders.txt", "-o", "g.json").stdout
    )
    assert "gvn 67%, dse 33%" in cli("graph", "show", "g.json").stdout
    walks = cli("graph", "walk", "g.json", "--root", "s1c", "--count", 30).stdout.splitlines()
    assert (len(walks), set(walks)) == (30, {"sroa gvn licm", "sroa dse"})
    flags = "--strategy", "s1c", "--objective", "size", "--dataset", "mini"
    assert (
        cli.json("tune", "atax", "--graph", "g.json", *flags)["results"][0]["stopped"]
        == "exhausted"
    )
    assert {phases[-1].partition("<")[0] for phases in load("atax").trials.phases} == {
        "licm",
        "dse",
    }


def test_walks_depend_on_the_seed_and_keep_to_the_length(cli, catalogue):
    def walks(seed):
        return cli.json("graph", "walk", "pure", "--max-length", 9, "--seed", seed)["walks"]

    first = walks(1)
    assert first == walks(1) != walks(2)
    assert max(map(len, first)) == 9
    assert {
        pair for walk in first for pair in pairwise(walk)
    } <= catalogue.pure_graph().counts.keys()


def test_from_levels(here, catalogue):
    assert build_graph(llvm="22").counts == catalogue.pure_graph().counts
    assert build_graph(curated=True, llvm="22").counts == catalogue.extended_graph().counts
    assert set(build_graph(levels=["O1"], llvm="22").phases) == set(
        catalogue.levels["O1"].order.names
    )


def test_from_random_orders(here, catalogue):
    graph = build_graph(random=500, min_length=10, max_length=10, llvm="22")
    assert (sum(graph.starts.values()), sum(graph.counts.values())) == (500, 4500)
    assert set(graph.phases) == catalogue.standard


def test_from_a_studys_best_trials(cli, here):
    trials = tune("atax", strategy="random", objective="size", trials=20, llvm=22).trials
    graph = cli.json("graph", "build", "--study", "atax", "--top", 1)
    best = trials[trials["size"] == trials["size"].min()]
    assert sum(node["occurrences"] for node in graph["nodes"]) in set(best.length)


def test_merging_by_weight(cli, here):
    (here / "a.dot").write_text("digraph { sroa -> gvn [count=1] }")
    (here / "b.dot").write_text("digraph { sroa -> dse [count=9] }")
    cli("graph", "merge", "a.dot", "b.dot", "--weights", "3,1", "-o", "m.graphml")
    assert load_graph("m.graphml").successors("sroa") == {"gvn": 0.25, "dse": 0.75}
    even = merge_graphs([load_graph("a.dot"), load_graph("b.dot")], [3, 1], normalise=True)
    assert even.successors("sroa") == pytest.approx({"gvn": 0.75, "dse": 0.25})


@pytest.mark.parametrize(
    ("name", "head"), [("g.png", b"\x89PNG"), ("g.SVG", b"<?xml"), ("g.pdf", b"%PDF")]
)
def test_pictures(here, name, head):
    save_graph(load_graph("pure", llvm=22), name)
    assert (here / name).read_bytes().startswith(head)
