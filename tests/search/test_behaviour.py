"""What each strategy does that the others do not."""

from itertools import pairwise
from math import exp, log

import pytest
from optuna.samplers import BruteForceSampler, RandomSampler

from phasewright.graphs import Candidate, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace
from phasewright.operators.rules import Rules
from phasewright.search import Feedback, Proposal, Task
from phasewright.search.registry import BUILT_IN, settings_model
from phasewright.search.tpe import Tpe

SEEDS = [Candidate(PhaseOrder(text)) for text in ("abcdab", "acbdce")]
GRAPH = PhaseGraph.from_orders(seed.order for seed in SEEDS).extended({("e", "a"): 1})
SPACE = SearchSpace(GRAPH, SEEDS, SEEDS[:1], rules=Rules(max_length=12))
EDGES = set(GRAPH.counts)


def make(name, trials=None, objectives=1, **settings):
    return BUILT_IN[name](Task(SPACE, 0, objectives, trials), **settings)


def step(strategy, score=lambda _: (1.0,), count=8):
    proposals = strategy.ask(count)
    strategy.tell([Feedback(p, score(p.candidate.order.names)) for p in proposals])
    return [p.candidate.order.names for p in proposals]


def test_standard_is_the_seeds():
    assert step(make("standard")) == [seed.order.names for seed in SEEDS]


@pytest.mark.parametrize(
    ("name", "roots"), [("s1a", "b"), ("s1b", "abcde"), ("s1c", "a"), ("s1d", "a"), ("s1e", "a")]
)
def test_walks_start_by_their_policy_and_keep_to_edges(name, roots):
    walks = step(make(name), count=40)
    assert {walk[0] for walk in walks} == set(roots)
    assert all(len(walk) == 12 and set(pairwise(walk)) <= EDGES for walk in walks)


def test_the_temperature_follows_the_published_schedule():
    anneal = make("anneal", trials=101)
    hot, cold = 1 / log(2), 1e-5 / log(100)
    expected = [hot, (hot * cold) ** 0.5, cold, cold]
    assert list(map(anneal.temperature, (0, 50, 100, 500))) == pytest.approx(expected)


def test_nobres_rule_starts_empty_inserts_and_then_replaces():
    anneal = make("anneal", rule="nobre")
    orders = [order for _ in range(20) for order in step(anneal)]
    assert list(map(len, orders)) == [*range(12), *[12] * 8]
    for before, after in pairwise(orders[:13]):
        assert any(after[:i] + after[i + 1 :] == before for i in range(len(after)))
    assert all(sum(a != b for a, b in zip(*p, strict=True)) == 1 for p in pairwise(orders[12:]))


@pytest.mark.parametrize(
    ("values", "share"), [((0.9,), 1), ((1.5,), exp(-1)), ((2.0,), exp(-2)), (None, 0)]
)
def test_a_worse_order_is_accepted_by_its_odds_and_an_invalid_one_never(values, share):
    def accepts(seed):
        heat = {"start_temperature": 0.5, "end_temperature": 0.5}
        anneal = BUILT_IN["anneal"](Task(SPACE, seed), rule="nobre", **heat)
        step(anneal)
        step(anneal, lambda _: values)
        return bool(anneal.current.order)

    assert sum(map(accepts, range(2000))) / 2000 == pytest.approx(share, abs=0.03)


def test_annealing_with_the_graph_makes_its_pairs():
    def share_of_edges(name):
        anneal = make(name, rule="nobre")
        pairs = [pair for _ in range(300) for order in step(anneal) for pair in pairwise(order)]
        return sum(pair in EDGES for pair in pairs) / len(pairs)

    assert share_of_edges("anneal-graph") > 0.8 > 0.5 > share_of_edges("anneal")


def test_genetic_starts_from_the_seeds_and_walks():
    first = step(make("genetic", population=30), count=30)
    assert first[:2] == [seed.order.names for seed in SEEDS]
    assert all(set(pairwise(order)) <= EDGES for order in first[2:10])


@pytest.mark.parametrize(("elitism", "survivors"), [(None, 4), (1, 1), (0, 0)])
def test_elitism_is_how_many_parents_may_outlive_worse_children(elitism, survivors):
    genetic = make("genetic", population=4, elitism=elitism)
    step(genetic)
    step(genetic, lambda _: (2.0,))
    values = [each.fitness.values[0] for each in genetic.population]
    assert values == [1.0] * survivors + [2.0] * (4 - survivors)


@pytest.mark.parametrize(
    ("settings", "share"),
    [
        ({"selection": "uniform"}, 1 / 2),
        ({"selection": "rank"}, 2 / 3),
        ({"selection": "roulette"}, 9 / 10),
        ({"tournament": 2}, 3 / 4),
    ],
)
def test_selection_favours_the_fitter_parent_by_its_rule(settings, share):
    genetic = make("genetic", population=2, **settings)
    genetic.tell([Feedback(Proposal(i, seed), (1.0 + 8 * i,)) for i, seed in enumerate(SEEDS)])
    picks = [parent.candidate for _ in range(5000) for parent in genetic.parents()]
    assert picks.count(SEEDS[0]) / len(picks) == pytest.approx(share, abs=0.03)


def test_operator_rates_choose_the_operators():
    def children(**rates):
        genetic = make("genetic", **rates)
        return step(genetic, count=16), step(genetic)

    founders, crossed = children(crossover_rate=1, mutation_rate=0)
    assert {p for c in crossed for p in pairwise(c)} <= {p for f in founders for p in pairwise(f)}
    only_deleting = dict.fromkeys(("insert_phase", "insert_walk", "reroute", "repeat_run"), 0)
    founders, cut = children(crossover_rate=0, mutations=1, **only_deleting)
    assert all(len(child) < max(map(len, founders)) for child in cut)


def test_nsga2_spreads_along_a_front():
    def score(names):  # every a helps the first objective, and every phase hurts the second
        return 1 / (1 + names.count("a")), 1.0 + len(names)

    nsga2 = make("nsga2", objectives=2, population=8)
    for _ in range(60):
        step(nsga2, score)
    orders = [each.candidate.order.names for each in nsga2.population]
    assert min(map(len, orders)) == 0
    assert max(order.count("a") for order in orders) >= 5
    assert sum(set(order) <= {"a"} for order in orders) >= 4


def test_the_sampler_alone_chooses_the_order():
    class Last(RandomSampler):
        def sample_independent(self, study, trial, name, distribution):
            return (
                distribution.choices[-1] if hasattr(distribution, "choices") else distribution.high
            )

    [proposal] = Tpe(Task(SPACE), Last(), encoding="path", length=4).ask(1)
    assert proposal.candidate.order == PhaseOrder("eabd")
    assert proposal.note["params"] == {"length": 4, "0": "e", "2 after a": "b", "3 after b": "d"}


def test_tpe_edits_a_level_where_the_graph_leads():
    orders = step(make("tpe", edits=1), count=16)
    assert SEEDS[0].order.names in [*orders, *step(make("tpe", edits=1), count=200)]
    paths = step(make("tpe", encoding="path"), count=16)
    assert all(set(pairwise(path)) <= EDGES for path in paths)


@pytest.mark.slow
def test_tpe_learns_from_failures_alone():
    def late_share(score):
        tpe = make("tpe", edits=2)
        orders = [order for _ in range(15) for order in step(tpe, score)]
        return sum("e" in order for order in orders[-60:]) / 60

    shunned = late_share(lambda names: None if "e" in names else (1.0,))
    sought = late_share(lambda names: (1.0,) if "e" in names else None)
    assert shunned + 0.1 < late_share(lambda _: (1.0,)) < sought - 0.1


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_sampler_that_runs_out_ends_the_search():
    tpe = Tpe(Task(SPACE), BruteForceSampler(seed=0), encoding="path", length=2)
    orders = [order for _ in range(5) for order in step(tpe)]
    assert sorted(orders) == sorted([(), *((name,) for name in "abcde"), *EDGES])


def test_settings_come_from_the_signature_and_those_that_it_passes_on():
    fields = settings_model(BUILT_IN["anneal-graph"]).model_fields
    assert {"epsilon", "rule", "steps"} <= fields.keys()
    assert not settings_model(BUILT_IN["random"]).model_fields

    def unannotated(task, *, depth=2): ...

    assert settings_model(unannotated)(depth="3").depth == 3
