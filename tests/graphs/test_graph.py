from collections import Counter
from random import Random

import pytest

from phasewright.graphs import PhaseGraph, PhaseOrder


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
