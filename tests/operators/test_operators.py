from collections import Counter
from itertools import pairwise
from random import Random

from hypothesis import given, strategies as st

from phasewright.graphs import Candidate, Level, Phase, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace, cross_at_shared_phase, mutate
from phasewright.operators.mutation import insert_phase, insert_walk
from phasewright.operators.rules import Rules
from phasewright.operators.seeds import random_walk
from phasewright.operators.shrinker import shrink

ORDERS = [PhaseOrder(text.split()) for text in ("a b c d e a b", "a c e b d", "b d end")]
SEEDS = [Candidate(ORDERS[0]), Candidate(ORDERS[1], Level.Os, 2, {"x": "1"})]
VARIANTS = {"b": [Phase("b"), Phase("b", ("deep",))]}
SPACE = SearchSpace(
    PhaseGraph.from_orders(ORDERS), SEEDS, variants=VARIANTS, rules=Rules(max_length=12)
)

candidates = st.lists(st.sampled_from(SPACE.graph.phases), max_size=12).map(
    lambda names: Candidate(PhaseOrder(names))
)
rngs = st.integers().map(Random)


def pairs(candidate):
    return set(pairwise(candidate.order.names))


@given(rngs)
def test_a_walk_starts_as_a_seed_order_does_and_keeps_to_edges(rng):
    walk = random_walk(SPACE, rng)
    assert walk.order.names[0] in {"a", "b"}
    assert pairs(walk) <= set(SPACE.graph.digraph.edges)


@given(candidates, rngs)
def test_mutants_stay_in_the_space(parent, rng):
    child = mutate(parent, SPACE, rng)
    assert len(child.order) <= SPACE.rules.max_length
    assert all(phase in SPACE.forms(phase.name) for phase in child.order)
    assert set(child.order.names) <= set(SPACE.graph.phases)


@given(rngs)
def test_a_detour_follows_edges(rng):
    child = insert_walk(Candidate(PhaseOrder(["a"])), SPACE, rng)
    assert len(child.order) > 1
    assert pairs(child) <= set(SPACE.graph.digraph.edges)


def test_a_new_phase_goes_where_the_graph_leads_into_it():
    only_end = {name: float(name == "end") for name in SPACE.graph.phases}
    space, rng = SearchSpace(SPACE.graph, SEEDS, appeal=only_end), Random(0)
    children = (insert_phase(SEEDS[0], space, rng).order.names for _ in range(200))
    before = Counter(names[names.index("end") - 1] for names in children)
    assert before["d"] > 180


@given(candidates, candidates, rngs)
def test_crossing_makes_no_new_pair(a, b, rng):
    children = cross_at_shared_phase(a, b, SPACE, rng)
    assert all(pairs(child) <= pairs(a) | pairs(b) for child in children)
    assert all(len(child.order) <= SPACE.rules.max_length for child in children)


def test_crossing_swaps_tails():
    a, b = (Candidate(PhaseOrder(text.split())) for text in ("a c d", "b c e"))
    children = cross_at_shared_phase(a, b, SPACE, Random(0))
    assert [str(child.order) for child in children] == ["a c e", "b c d"]


def each(holds):
    return lambda candidates: list(map(holds, candidates))


@given(st.lists(st.booleans(), max_size=60))
def test_shrinking_keeps_just_what_matters(matters):
    phases = [Phase(f"p{i}", ("tuned",)) for i in range(len(matters))]
    needed = [phase.name for phase, flag in zip(phases, matters, strict=True) if flag]

    def holds(candidate):
        return set(needed) <= set(candidate.order.names) and "kept" in candidate.options

    shrunk = shrink(Candidate(PhaseOrder(phases), options={"kept": "1", "idle": "1"}), each(holds))
    assert shrunk == Candidate(PhaseOrder(needed), options={"kept": "1"})


def test_shrinking_removes_a_phase_that_only_another_idle_one_needed():
    def holds(candidate):
        names = candidate.order.names
        return "work" in names and ("spoil" not in names or "mend" in names)

    start = Candidate(PhaseOrder(["spoil", "work", "mend"]))
    assert str(shrink(start, each(holds)).order) == "work"


def test_shrinking_keeps_one_of_two_phases_that_do_the_same():
    start = Candidate(PhaseOrder(["work", "work"]))
    assert str(shrink(start, each(lambda candidate: bool(candidate.order))).order) == "work"
