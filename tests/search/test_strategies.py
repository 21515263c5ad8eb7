"""The conformance suite: every strategy passes these, and so does the example of a plug-in."""

import json
import random
from dataclasses import replace
from functools import partial
from itertools import pairwise, product

import pytest
from hypothesis import given, settings
from optuna.samplers import NSGAIISampler

from phasewright.graphs import Candidate, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace
from phasewright.operators.rules import Rules
from phasewright.search import Task, proposer, tpe
from phasewright.search.learning.model import Lesson, Model, Winner
from phasewright.search.registry import BUILT_IN

from hill_climb import HillClimb
from playing import played, proposals_of
from spaces import obeys, spaces

SEEDS = [Candidate(PhaseOrder(text.split())) for text in ("a b c d a b", "a c b d c", "d a")]
GRAPH = PhaseGraph.from_orders(seed.order for seed in SEEDS)
GRAPH = GRAPH.extended({("c", "rare"): 0.1, ("rare", "a"): 1})
SPACE = SearchSpace(
    GRAPH, SEEDS, SEEDS[:1], rules=Rules(max_length=14), listed={seed: {} for seed in SEEDS[::-1]}
)
LESSONS = [
    Lesson(program=text, family=text, features=[place], winners=[Winner(**order, shrunk=True)])
    for place, text in enumerate(("a b d", "c rare", "d a gone c"))
    for order in [Candidate(PhaseOrder(text.split())).to_json()]
]
MODEL = Model(objective="time", llvm="22", target="any", features=["mix.load"], lessons=LESSONS)
TASK = Task(SPACE, seed=7, trials=200, model=MODEL)
# They need a small space. tests/search/learning has the same checks for them.
IN_A_TREE = ("exhaustive", "predict-dfs", "predict-exhaustive")

OURS = {
    **{name: make for name, make in BUILT_IN.items() if name not in IN_A_TREE},
    "adaptive-alone": lambda task: BUILT_IN["adaptive"](replace(task, model=None)),
    "similar-blind": partial(BUILT_IN["similar"], features=False),
    "anneal-nobre": partial(BUILT_IN["anneal"], rule="nobre"),
    "genetic-generational": partial(BUILT_IN["genetic"], population=20, elitism=1),
    **{
        f"genetic-{selection}": partial(BUILT_IN["genetic"], selection=selection)
        for selection in ("rank", "roulette", "uniform")
    },
    "tpe": partial(BUILT_IN["tpe"], edits=2),
    "tpe-path": partial(BUILT_IN["tpe"], encoding="path", length=8),
    "tpe-own": lambda task: tpe.Tpe(task, NSGAIISampler(population_size=8, seed=task.seed)),
}
ALL = OURS | {"example": HillClimb}
FIXED = BUILT_IN["standard"], BUILT_IN["list"], BUILT_IN["portfolio"]
BLIND = ("standard", "list", "portfolio", "random", "walk", "s1a", "s1b", "s1c", "s1d", "s1e")


@pytest.fixture(params=ALL)
def make(request):
    return ALL[request.param]


@pytest.fixture(autouse=True)
def small_numbers(monkeypatch):
    """So that TPE forgets, and a search of a tiny space gives up, within a short test."""
    monkeypatch.setattr(tpe, "_WINDOW", 10)
    monkeypatch.setattr(tpe, "_MOST_MISSES", 60)
    monkeypatch.setattr(proposer, "_MOST_MISSES", 500)


def cost(candidate):
    """Fails some. Gains from the rare phase, and from c after a."""
    names = candidate.order.names
    if names[-2:] == ("b", "b"):
        return None
    return (0.8 ** (names.count("rare") + list(pairwise(names)).count(("a", "c"))),)


def run(strategy, trials=48, score=cost, **more):
    return played(strategy, trials, score, lambda _: {"mix.load": 1}, **more)


def test_proposals_have_new_ids_and_notes_that_are_json(make):
    proposals = proposals_of(run(make(TASK)))
    assert len({p.id for p in proposals}) == len(proposals) >= len(SEEDS)
    assert all(json.loads(json.dumps(p.note)) == p.note for p in proposals)


@pytest.mark.parametrize("name", ALL)
@pytest.mark.slow
def test_any_search_space_is_obeyed(name):
    @settings(max_examples=15)
    @given(spaces())
    def check(space):
        space = replace(space, listed={seed: {} for seed in space.seeds})
        proposals = proposals_of(run(ALL[name](replace(TASK, space=space)), trials=24))
        assert proposals or name == "portfolio"  # the space may have none of its phases
        assert all(p.profile or obeys(space, p.candidate) for p in proposals)

    check()


def test_the_seed_alone_decides_and_the_global_state_is_left_alone(make):
    random.seed(1)
    state = random.getstate()
    first = run(make(TASK))
    assert random.getstate() == state
    random.seed(2)
    assert run(make(TASK)) == first
    assert run(make(replace(TASK, seed=8))) != first or make in FIXED


def test_it_carries_on_when_everything_fails(make):
    proposed = len(proposals_of(run(make(TASK), score=lambda _: None)))
    assert proposed >= (len(SEEDS) if make in FIXED else 48)


@pytest.mark.parametrize("outstanding", [0, 24])
@pytest.mark.slow
def test_it_resumes_exactly_from_any_trial(make, outstanding, caplog):
    whole = run(make(TASK), outstanding=outstanding)
    assert len({p.id for p in proposals_of(whole)}) == len(proposals_of(whole))
    for stored in (2, 8, 21, 40):
        kept = []
        for batch in whole:
            if part := batch[: stored - sum(map(len, kept))]:
                kept.append(part)
        assert run(make(TASK), outstanding=outstanding, stored=kept) == whole
    assert not caplog.records


@pytest.mark.parametrize("name", OURS)
def test_ours_can_try_the_starting_orders_first_and_still_resume(name):
    task = replace(TASK, try_starts=True)
    whole = run(OURS[name](task), trials=24)
    candidates = [proposal.candidate for proposal in proposals_of(whole)]
    assert candidates[: len(SEEDS)] == SEEDS
    assert len(set(candidates)) == len(candidates)
    assert run(OURS[name](task), trials=24, stored=whole[:2]) == whole


def test_stored_trials_that_it_would_not_propose_are_told_all_the_same(make, caplog):
    foreign = run(make(replace(TASK, seed=8)), trials=24)
    resumed = run(make(TASK), stored=foreign)
    assert resumed[: len(foreign)] == foreign
    if make not in FIXED:
        assert "will not go on as it would have" in caplog.text
        assert len(resumed) > len(foreign)


@pytest.mark.parametrize("name", OURS)
def test_ours_propose_nothing_twice_and_say_when_they_are_exhausted(name):
    order = Candidate(PhaseOrder(["a", "b"]))
    space = SearchSpace(
        PhaseGraph.from_orders([order.order]),
        [order],
        [order],
        rules=Rules(0, 2),
        listed={order: {}},
    )
    strategy = OURS[name](Task(space, model=MODEL))
    # Only an empty answer can end this run: there are 7 orders.
    orders = [p.candidate.order.names for p in proposals_of(run(strategy)) if not p.profile]
    everything = {names for length in range(3) for names in product("ab", repeat=length)}
    assert 0 < len(orders) == len(set(orders) & everything)
    if name == "random":
        assert len(orders) == 1 + 2 + 4


@pytest.mark.parametrize("name", [name for name in ALL if name not in BLIND])
@pytest.mark.slow
def test_the_others_learn_from_feedback(name, monkeypatch):
    monkeypatch.undo()

    def late_mean(score):
        late = proposals_of(run(ALL[name](TASK), 144, score))[-50:]
        return sum((cost(proposal.candidate) or [1])[0] for proposal in late) / len(late)

    assert late_mean(cost) < 0.85 * late_mean(lambda _: (1.0,))
