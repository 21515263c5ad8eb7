"""Every strategy in the registry passes these."""

import random
from itertools import pairwise

import pytest

from phasewright.graphs import Candidate, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace
from phasewright.search import STRATEGIES, Feedback

ORDERS = [PhaseOrder(text.split()) for text in ("a b c d a b", "a c b d c")]
GRAPH = PhaseGraph.from_orders(ORDERS).extended({("c", "rare"): 0.1, ("rare", "a"): 1})
SPACE = SearchSpace(GRAPH, [Candidate(order) for order in ORDERS], max_length=14)


@pytest.fixture(params=STRATEGIES)
def make(request):
    return STRATEGIES[request.param]


def cost(candidate):
    return (10.0 - list(pairwise(candidate.order.names)).count(("c", "rare")),)


def run(strategy, score=cost, batches=25):
    proposed = []
    for _ in range(batches):
        batch = strategy.ask(8)
        assert 0 < len(batch) <= 8
        strategy.tell([Feedback(p.id, score(p.candidate), str(p.candidate.order)) for p in batch])
        proposed += batch
    return proposed


def test_proposals_have_new_ids_and_stay_in_the_space(make):
    proposals = run(make(SPACE, 0))
    assert len({p.id for p in proposals}) == len({p.candidate for p in proposals}) == len(proposals)
    assert all(len(p.candidate.order) <= SPACE.max_length for p in proposals)


def test_the_seed_alone_decides_and_the_global_state_is_left_alone(make):
    random.seed(1)
    state = random.getstate()
    first = run(make(SPACE, 7))
    assert random.getstate() == state
    random.seed(2)
    assert run(make(SPACE, 7)) == first
    assert run(make(SPACE, 8)) != first


def test_it_carries_on_when_everything_fails(make):
    assert len(run(make(SPACE, 0), score=lambda _: None)) == 200


def test_it_says_when_it_is_exhausted(make):
    order = PhaseOrder(["a"])
    strategy = make(
        SearchSpace(PhaseGraph.from_orders([order]), [Candidate(order)], max_length=1), 0
    )
    proposals = strategy.ask(8)
    assert sorted(str(proposal.candidate.order) for proposal in proposals) == ["", "a"]
    strategy.tell([Feedback(proposal.id, (1.0,)) for proposal in proposals])
    assert strategy.ask(8) == []


def test_genetic_starts_from_the_seeds_and_walks():
    first = [proposal.candidate for proposal in STRATEGIES["genetic"](SPACE, 0).ask(6)]
    assert first[:2] == SPACE.seeds
    assert all(set(pairwise(c.order.names)) <= set(GRAPH.digraph.edges) for c in first[2:])


def test_genetic_learns_from_feedback():
    def late_mean(score):
        late = run(STRATEGIES["genetic"](SPACE, 0), score)[-50:]
        return sum(cost(proposal.candidate)[0] for proposal in late) / len(late)

    assert late_mean(cost) < late_mean(lambda _: (1.0,)) - 1
