from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest
from pytest import approx

from phasewright.graphs import Candidate, PhaseGraph, PhaseOrder
from phasewright.operators import SearchSpace
from phasewright.operators.rules import Rules
from phasewright.operators.subspaces import with_genes
from phasewright.search import Task
from phasewright.search.learning.assessment import assess
from phasewright.search.learning.heuristics import Need, by_product, depth_first
from phasewright.search.learning.model import Lesson, Model, Tree
from phasewright.search.learning.regression import KINDS, m5_regression
from phasewright.search.registry import BUILT_IN

from playing import played, proposals_of

GENES = {"A": ["a"], "B": ["b"], "C": ["c"], "D": ["d"]}
PATHS = [path for length in range(5) for path in product(GENES, repeat=length)]
NAMES = ["mix.load", "mix.store"]


def state(loads, path):
    """A halves the loads. B helps once, and only a program that has few."""
    return [loads / 2 ** path.count("A"), float("B" in path)]


def speedup(loads, path):
    total = 1.0
    for place, gene in enumerate(path):
        left, used = state(loads, path[:place])
        total *= {"A": 1 + left, "B": 0.9 if used else 1.3 - left, "C": 0.8, "D": 0.95}[gene]
    return total


def lesson(loads, family=None):
    growing = [path for path in PATHS if len(path) < 4]
    tree = Tree(
        speedups={" ".join(path): speedup(loads, path) / 2 for path in PATHS},
        states={" ".join(path): place for place, path in enumerate(growing)},
        features=[state(loads, path) for path in growing],
    )
    return Lesson(program=f"p{loads}", family=family or f"p{loads}", tree=tree)


HEAD = {"objective": "time", "llvm": "22", "target": "any", "features": NAMES, "max_length": 4}
MODEL = Model(**HEAD, genes=GENES, lessons=[lesson(n / 10) for n in (2, 4, 6, 8)])
SPACE = with_genes(
    SearchSpace(PhaseGraph.from_names(["abcd"]), rules=Rules(0, 4)),
    {name: PhaseOrder(run) for name, run in GENES.items()},
    (),
)
TASK = Task(SPACE, model=MODEL)
STRATEGIES = {
    "exhaustive": partial(BUILT_IN["exhaustive"], features=True),
    "dfs": BUILT_IN["predict-dfs"],
    "ranked": BUILT_IN["predict-exhaustive"],
}


def run(strategy, trials=999, describe=None, **more):
    def features(candidate):
        return dict(zip(NAMES, state(0.5, candidate.order.names), strict=True))

    def score(candidate):
        return (1 / speedup(0.5, candidate.order.names),)

    return played(strategy, trials, score, describe or features, **more)


def orders(batches, profile=False):
    return [p.candidate.order.names for p in proposals_of(batches) if p.profile == profile]


def test_the_heuristics_by_hand():
    gains = {(): {"A": 1.1, "B": 1.2}, ("A",): {"A": 0.5, "B": 1.5}, ("B",): {"A": 0.9, "B": 1.0}}

    def steps(heuristic):
        found = heuristic(lambda path: "AB" * (len(path) < 2), gains)
        return [[*map("".join, s.paths)] if isinstance(s, Need) else "".join(s) for s in found]

    assert steps(depth_first) == [[""], ["B"], "B", "BB", "BA", ["A"], "AB", "A", "AA", ""]
    assert steps(by_product) == [["", "A", "B"], "AB", "B", "BB", "A", "BA", "", "AA"]


def test_m5_keeps_what_matters_and_drops_the_collinear():
    rng = np.random.default_rng(0)
    attributes = np.c_[rng.normal(size=(200, 4)) * [1, 10, 1, 1], np.ones(200)]
    noise = rng.normal(size=200) * 0.1
    basis = np.linalg.qr(attributes)[0]
    noise -= basis @ (basis.T @ noise)  # so that no attribute explains any of it
    line = m5_regression(attributes, 3 + attributes @ [2, -0.1, 0, 0, 0] + noise)
    assert (line.intercept, *line.coefficients) == approx((3, 2, -0.1, 0, 0, 0))
    assert np.count_nonzero(line.coefficients) == 2

    twins = np.c_[attributes[:, 0], attributes[:, 0] + 0.01 * attributes[:, 2]]
    assert np.count_nonzero(m5_regression(twins, attributes[:, 2]).coefficients) < 2
    assert m5_regression(attributes, np.full(200, 1.5)).intercept == 1.5


@pytest.mark.parametrize("name", STRATEGIES)
def test_each_covers_the_space_once_and_profiles_only_what_can_grow(name):
    for describe in (None, lambda _: {}):  # the second time, every instrumented run fails
        batches = run(STRATEGIES[name](TASK), describe=describe)
        assert sorted(orders(batches)) == sorted(PATHS)
        assert sorted(orders(batches, True)) == sorted(path for path in PATHS if len(path) < 4)
    assert (len(PATHS), len(proposals_of(batches))) == (341, 341 + 85)

    space = replace(SPACE, rules=Rules(2, 4, max_repeats=1, avoid=(("A", "B"),)))
    allowed = [path for path in PATHS if space.admits(PhaseOrder(path))]
    assert sorted(orders(run(STRATEGIES[name](Task(space, model=MODEL))))) == sorted(allowed)


@pytest.mark.parametrize("outstanding", [0, 24])
@pytest.mark.parametrize("name", STRATEGIES)
def test_each_resumes_exactly(name, outstanding, caplog):
    whole = run(STRATEGIES[name](TASK), 120, outstanding=outstanding)
    for stored in (1, 2, 9, 40, 87, 100):
        kept = []
        for batch in whole:
            if part := batch[: stored - sum(map(len, kept))]:
                kept.append(part)
        assert run(STRATEGIES[name](TASK), 120, outstanding=outstanding, stored=kept) == whole
    assert not caplog.records


@pytest.mark.parametrize("kind", KINDS)
def test_the_first_guess_for_a_new_program_is_nearly_the_best(kind):
    best = max(speedup(0.5, path) for path in PATHS)
    for name in ("dfs", "ranked"):
        first = orders(run(STRATEGIES[name](TASK, predictor=kind), 90))[0]
        assert speedup(0.5, first) > 0.97 * best


def test_a_space_that_is_too_large_or_of_other_genes_is_refused():
    with pytest.raises(ValueError, match="over 100,000 orders"):
        BUILT_IN["exhaustive"](Task(replace(SPACE, rules=Rules(0, 9))))
    other = replace(SPACE, genes={**SPACE.genes, "A": PhaseOrder("d")})
    with pytest.raises(ValueError, match="for other genes"):
        BUILT_IN["predict-dfs"](Task(other, model=MODEL))
    assert SPACE.expand(Candidate(PhaseOrder("AB"))).order.names == ("a", "b")


def test_the_assessment_beats_random_and_knows_what_repeats_add():
    found = assess(MODEL, whole_family=False)
    *learned, chance = found.scores
    means = [np.mean([np.log(speedup(n / 10, p)) for p in PATHS]) for n in (2, 4, 6, 8)]
    assert chance.over_empty == approx(np.exp(np.mean(means)), rel=0.05)
    for each in learned:
        assert each.over_empty == approx(2 * each.over_level)
        assert each.gain_at(0.01) > 0.8 > 0.5 > chance.gain_at(0.01)
        assert each.share_for_goal < chance.share_for_goal
        assert each.curve[-1] == 1
    assert [each.profiles for each in found.scores[:2]] == [4, 85]
    best = found.bests[-1]
    assert (best.order, best.without_repeats) == ("A A A B", "A")
    assert best.repeats == approx(1.4 * 1.2 * 1.2)


def test_a_program_is_predicted_without_its_own_measurements_or_its_familys():
    def guess(own, twin, whole_family):
        lessons = [*MODEL.lessons, own, twin]
        found = assess(MODEL.model_copy(update={"lessons": lessons}), whole_family, [own.program])
        return [each.first_guesses for each in found.scores[:-1]]

    def upside_down(each):
        speedups = {order: 1 / value**9 for order, value in each.tree.speedups.items()}
        return each.model_copy(update={"tree": each.tree.model_copy(update={"speedups": speedups})})

    own, twin = lesson(0.5, "twins"), lesson(0.51, "twins")
    assert guess(own, twin, True) == guess(own, upside_down(twin), True)
    assert guess(own, twin, False) != guess(own, upside_down(twin), False)
