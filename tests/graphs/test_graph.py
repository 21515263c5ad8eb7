from collections import Counter
from random import Random

import pytest

from phasewright.graphs import PhaseGraph, PhaseOrder, Root


def graph_of(*orders):
    return PhaseGraph.from_orders(PhaseOrder(order.split()) for order in orders)


THESIS = graph_of("p1 p2 p3", "p1 p4", "p1 p2")
TENTHS = graph_of("s a", *["s b"] * 2, *["s c"] * 7)


def test_weights_are_shares_of_the_pairs_that_leave_a_phase():
    weights = {(a, b): w for a, b, w in THESIS.digraph.edges(data="weight")}
    assert weights == pytest.approx({("p1", "p2"): 2 / 3, ("p1", "p4"): 1 / 3, ("p2", "p3"): 1})
    assert THESIS.digraph["p1"]["p2"]["count"] == 2
    assert THESIS.digraph.nodes["p2"]["occurrences"] == 2
    assert THESIS.starts == {"p1": 3}


@pytest.mark.parametrize(
    ("draw", "phase"), [(0.05, "a"), (0.1, "b"), (0.31, "c"), (1 - 1e-16, "c")]
)
def test_intervals_ascend_by_weight(draw, phase):
    assert TENTHS.step("s", draw) == phase


def test_step_frequencies_match_the_weights():
    rng = Random(0)
    counts = Counter(TENTHS.walk("s", 2, rng)[1] for _ in range(10_000))
    assert counts == pytest.approx({"a": 1000, "b": 2000, "c": 7000}, abs=150)


def test_a_walk_ends_at_its_length_or_a_dead_end():
    assert THESIS.walk("p2", 10, Random(0)) == ["p2", "p3"]
    assert graph_of("a a").walk("a", 4, Random(0)) == ["a"] * 4


def test_extending_reweighs_a_copy():
    extended = THESIS.extended({("p1", "new"): 1})
    assert extended.successors("p1") == {"new": 0.25, "p4": 0.25, "p2": 0.5}
    assert THESIS.digraph["p1"]["p2"]["weight"] == pytest.approx(2 / 3)
    assert "new" not in THESIS.phases


def test_the_walk_of_figure_3_5():
    class Draws:
        random = iter([0.1, 0.05, 0.5]).__next__

    graph = graph_of("p3 p4 p5", *["p4 p6"] * 2, *["p4 p7"] * 7)
    assert graph.walk("p3", 4, Draws()) == ["p3", "p4", "p5"]


# Occurrences: a 5, b 1, c 4, d 2. The first two start orders.
ROOTED = graph_of("a c a c a", "a c d a", "b c d")


@pytest.mark.parametrize(
    ("root", "shares"),
    [
        (Root.S1A, {"c": 1}),
        (Root.S1B, dict.fromkeys("abcd", 1 / 4)),
        (Root.S1C, {"a": 1 / 2, "b": 1 / 2}),
        (Root.S1D, {"a": 5 / 6, "b": 1 / 6}),
        (Root.S1E, {"a": 1}),
    ],
)
def test_root_policies(root, shares):
    rng = Random(0)
    counts = Counter(root.choose(ROOTED, rng) for _ in range(6000))
    assert {name: n / 6000 for name, n in counts.items()} == pytest.approx(shares, abs=0.02)


@pytest.mark.parametrize("root", Root)
def test_a_root_is_found_where_no_phase_is_of_its_kind(root):
    assert root.choose(graph_of("a"), Random(0)) == "a"
    assert root.choose(PhaseGraph({("a", "a"): 1}), Random(0)) == "a"


def tables(graph):
    return graph.counts, graph.occurrences, graph.starts


def test_merging_is_counting_all_the_orders():
    merged = PhaseGraph.merged([graph_of("a b c"), graph_of("b a", "b c"), THESIS], [2, 1, 0])
    assert tables(merged) == tables(graph_of("a b c", "a b c", "b a", "b c"))


def test_walks_pass_over_a_removed_phase_as_they_went_through_it():
    graph = graph_of("x a x x b", "a x c", "a x c", "a d").without(["x"])
    assert graph.phases == ["a", "b", "c", "d"]
    # Three quarters of a's steps led to x, which went on to a, b and c as 1 : 1 : 2.
    assert graph.successors("a") == pytest.approx(
        {"a": 3 / 16, "b": 3 / 16, "c": 3 / 8, "d": 1 / 4}
    )
    assert graph.starts == pytest.approx({"a": 3.25, "b": 0.25, "c": 0.5})


def test_renaming_merges_phases():
    renamed = graph_of("old b", "new b").renamed({"old": "new", "new": "new", "b": "b"})
    assert tables(renamed) == tables(graph_of("new b", "new b"))
