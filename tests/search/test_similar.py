from collections import Counter
from itertools import pairwise

from pytest import approx

from phasewright.graphs import Candidate, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace
from phasewright.operators.rules import Rules
from phasewright.search import Task
from phasewright.search.learning import advice
from phasewright.search.learning.model import Anatomy, Lesson, Model, Winner
from phasewright.search.learning.nearness import nearest
from phasewright.search.registry import BUILT_IN

from playing import played, proposals_of

PHASES = "abcdefgh"
SPACE = SearchSpace(PhaseGraph({(a, b): 1 for a in PHASES for b in PHASES}), rules=Rules(0, 12))


def winner(phases, speedups=None, taught_by=(), **anatomy):
    pairs = [0] * (len(phases) - 1)
    plain = {"worth": [0] * len(phases), "synergy": pairs, "swapped": pairs, "enables": []}
    own = {
        "speedups": speedups or {},
        "taught_by": taught_by,
        "anatomy": Anatomy(**plain | anatomy),
    }
    return Winner(**Candidate(PhaseOrder(phases)).to_json(), shrunk=True, **own)


def model(*winners, families="", **more):
    lessons = [
        Lesson(program=name, family=family, features=[place], winners=[each], **more)
        for place, (name, family, each) in enumerate(
            zip("pqrstu", families or "PQRSTU", winners, strict=False)
        )
    ]
    return Model(objective="time", llvm="22", target="any", features=["mix.load"], lessons=lessons)


def test_edges_count_for_more_by_their_synergy():
    taught = model(winner("ab", synergy=[0.1]), winner("ac", synergy=[-1]))
    graph = advice.learned_graph(taught, advice.equal_weights(taught))
    assert graph.counts == approx({("a", "b"): 3.05, ("a", "c"): 1}, abs=0.01)
    assert advice.learned_graph(taught, {"p": 0, "q": 2}).counts == {("a", "c"): 2}


def test_rules_need_evidence_from_several_programs_and_none_against():
    harmed = [winner("abc", swapped=[0.3, 0.3], enables=[("a", "b"), ("b", "c")])] * 3
    assert (
        advice.pairs_to_avoid(model(*harmed[:1])) == advice.dependencies(model(*harmed[:2])) == []
    )
    assert advice.pairs_to_avoid(model(*harmed)) == [("b", "a"), ("c", "b")]
    assert advice.dependencies(model(*harmed)) == [("a", "b"), ("b", "c")]
    against = model(*harmed, winner("ba"), failing=[("g", "h")])
    assert advice.pairs_to_avoid(against) == [("c", "b"), ("g", "h")]
    assert advice.dependencies(against) == [("b", "c")]


def test_the_portfolio_covers_programs_and_does_not_repeat_a_gain():
    taught = model(
        winner("a", {"r": 2, "s": 2}),
        winner("b", {"r": 1.9, "s": 1.9}),
        winner("c", {"p": 1.2, "s": 0.1}),
        winner("d"),
    )
    chosen = advice.portfolio(taught, advice.equal_weights(taught))
    assert [each.phases for _, each in chosen] == [["a"], ["c"], ["b"], ["d"]]


def test_leaving_out_leaves_no_trace():
    taught = model(
        winner("a", {"p": 2, "r": 2}),
        winner("b"),
        winner("c", {"q": 3, "r": 2}),
        winner("d", taught_by=["X"]),
        families="XXYZ",
    )
    rest = taught.without(["X"])
    assert [[w.phases for w in each.winners] for each in rest.lessons] == [[["c"]], []]
    assert not any(f'"{word}"' in rest.model_dump_json() for word in "pqabdX")
    assert [each.program for each in taught.without(programs=["p"]).lessons] == ["q", "r", "s"]


def test_features_choose_whose_phases_and_edges_are_favoured():
    taught = model(winner("abab"), winner("cdcd"), winner("efef"))
    assert nearest(taught, {"mix.load": 1.9, "unknown": 5}) == ["r", "q", "p"]
    assert nearest(taught, {}) == []

    def leaning(load, **settings):
        """How much more often than e f its children have a b."""
        task, own = Task(SPACE, model=taught), {"neighbours": 0.3, "portfolio": 0, **settings}
        batches = played(BUILT_IN["similar"](task, **own), 600, tie, lambda _: {"mix.load": load})
        first, *rest = proposals_of(batches)
        assert (first.profile, any(p.profile for p in rest)) == ("features" not in own, False)
        uses = Counter(pair for each in rest for pair in pairwise(each.candidate.order.names))
        return uses["a", "b"] / uses["e", "f"]

    def tie(candidate):
        return None if len(candidate.order) > 2 else (1.0,)

    assert leaning(0) > 2
    assert leaning(2) < 1 / 2
    assert 1 / 2 < leaning(2, features=False) == leaning(0, features=False) < 2
    assert 1 / 2 < leaning(0, randomness=1) == leaning(2, randomness=1) < 2
