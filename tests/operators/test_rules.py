"""Every operator stays inside any search space."""

from collections import Counter
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings, strategies as st

from phasewright.graphs import Candidate, PhaseGraph, PhaseOrder, Root
from phasewright.operators import (
    SearchSpace,
    cross_at_shared_phase,
    graph_walk,
    moves,
    mutate,
    random_order,
)
from phasewright.operators.rules import Rules
from phasewright.operators.seeds import random_walk
from phasewright.operators.subspaces import fitted, with_genes, with_phases, without

from spaces import GENES, PHASES, obeys, spaces

rngs = st.integers().map(Random)
words = st.lists(st.sampled_from([*PHASES, *GENES, "b<deep>", "b<other>"]), max_size=14)
anything = words.map(lambda phases: Candidate(PhaseOrder(phases)))
GRAPH = PhaseGraph.from_orders([PhaseOrder("abcdef")])


def space_with(**rules):
    return SearchSpace(GRAPH, rules=Rules(**rules))


@settings(max_examples=500)
@given(spaces(), anything, rngs)
def test_repair_brings_any_order_inside_and_leaves_a_good_one_alone(space, candidate, rng):
    assert space.admits(candidate.order) == obeys(space, candidate)
    repaired = space.repair(candidate, rng)
    assert obeys(space, repaired)
    assert (repaired == candidate) == obeys(space, candidate)


@settings(max_examples=300)
@given(spaces(), rngs)
@pytest.mark.slow
def test_every_operator_obeys(space, rng):
    made = [*space.seeds, *space.bases, random_order(space, rng), random_walk(space, rng)]
    made += [graph_walk(space, root, rng) for root in Root]
    odds = moves.graph_odds(space.graph, 0.01)
    for parent in list(made):
        made += [mutate(parent, space, rng), *cross_at_shared_phase(parent, made[-1], space, rng)]
        for move in (moves.insert, moves.replace, moves.delete):
            made.append(moves.neighbour(parent, space, [move], odds, rng))
    assert all(obeys(space, candidate) for candidate in made)


@pytest.mark.parametrize(
    ("rules", "given", "repaired"),
    [
        ({"max_length": 2}, "abc", "ab"),
        ({"min_length": 4}, "bc", "bcde"),
        ({"max_repeats": 1}, "abac", "abc"),
        ({"max_distinct": 2}, "abcab", "abab"),
        ({"avoid": (("a", "b"),)}, "abcb", "acb"),
        ({"needs": (("a", "b"), ("b", "c"))}, "dcc", "dabcc"),
    ],
)
def test_repair_keeps_what_it_can(rules, given, repaired):
    order = space_with(**rules).repair(Candidate(PhaseOrder(given)), Random(0)).order
    assert order == PhaseOrder(repaired)


def test_rules_that_no_order_obeys_are_found_out():
    with pytest.raises(ValueError, match="no order of length 7"):
        fitted(space_with(min_length=7, max_repeats=1))


def test_random_orders_are_uniform_in_length_and_phase():
    space, rng = space_with(min_length=1, max_length=4), Random(0)
    orders = [random_order(space, rng).order.names for _ in range(6000)]
    assert Counter(map(len, orders)) == pytest.approx(dict.fromkeys(range(1, 5), 1500), rel=0.08)
    uses = Counter(name for order in orders for name in order)
    assert uses == pytest.approx(dict.fromkeys(PHASES, 2500), rel=0.08)


@pytest.mark.parametrize(
    ("avoid", "steps"), [((), {"a": 1, "b": 2, "c": 7}), ((("s", "c"),), {"a": 3.33, "b": 6.67})]
)
def test_steps_match_the_weights_of_the_edges_that_are_open(avoid, steps):
    graph = PhaseGraph({("s", "a"): 1, ("s", "b"): 2, ("s", "c"): 7}, starts={"s": 1})
    space, rng = SearchSpace(graph, rules=Rules(avoid=avoid)), Random(0)
    seen = Counter(graph_walk(space, Root.S1C, rng).order.names[1] for _ in range(10_000))
    assert {name: count / 1000 for name, count in seen.items()} == pytest.approx(steps, abs=0.15)


def test_a_walk_that_ends_too_soon_is_drawn_again():
    graph = PhaseGraph({("a", "a"): 3, ("a", "end"): 1}, starts={"a": 1})
    space, rng = SearchSpace(graph, rules=Rules(min_length=6)), Random(0)
    assert all("end" not in graph_walk(space, Root.S1C, rng).order.names[:-1] for _ in range(100))


def test_the_graph_guided_move_follows_its_formula():
    graph = PhaseGraph({("a", "p"): 1, ("a", "q"): 3, ("p", "b"): 1, ("q", "b"): 1, ("q", "a"): 1})
    odds = dict(zip(graph.phases, moves.graph_odds(graph, 0.01)("a", "b"), strict=True))
    assert odds == pytest.approx({"p": 0.26, "q": 0.385, "a": 0.01, "b": 0.01})


def test_a_phase_that_the_graph_lacks_can_be_reached_and_left():
    graph = with_phases(GRAPH, ["a", "c", "new"])
    assert graph.phases == ["a", "c", "new"]
    assert graph.weight("a", "c") > 0.9 > graph.weight("a", "new") > 0 < graph.weight("new", "a")


def test_genes_are_found_in_the_seeds_and_go_with_any_of_their_phases():
    plain = replace(space_with(), seeds=[Candidate(PhaseOrder("abcfddcea"))])
    space = with_genes(plain, GENES, ["f"])
    assert space.seeds[0].order == PhaseOrder("GfHK")
    assert space.expand(space.seeds[0]).order == PhaseOrder("abcfddea")
    assert space.graph.weight("G", "H") == 2 * space.graph.weight("G", "K")
    assert without(space, ["a"]).graph.phases == ["H", "f"]
