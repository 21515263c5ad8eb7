import numpy as np
import pytest

from phasewright.studies.analysis import statistics
from phasewright.studies.execution.tournament import turns


def test_holm_steps_down_and_never_falls():
    assert statistics.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
    assert statistics.holm([0.6, 0.7]) == [1, 1]


def test_signed_ranks_by_hand():
    assert statistics.signed_ranks(np.arange(1.0, 7)) == (2 / 64, 1)
    # Ranks 2 to 6 lie above, and rank 1 below. The tie is left out.
    test = statistics.signed_ranks(np.array([-1.0, 0, 2, 3, 4, 5, 6]))
    assert test == pytest.approx((4 / 64, 19 / 21))
    assert statistics.signed_ranks(np.zeros(9)) == (1, 0)


def test_ranks_share_ties():
    scores = np.array([[0.3, 0.0], [0.2, 0.005], [0.1, 0.5]])
    assert list(statistics.mean_ranks(scores, 0.01)) == [1.75, 2.25, 2]


def test_a12_is_the_chance_of_winning():
    first, second = [np.array([1.0, 3]), np.array([5.0, 5])], [np.array([2.0, 0]), np.array([5.0])]
    assert statistics.a12(first, second) == (0.75 + 0.5) / 2


def test_a_strategy_against_itself_is_seldom_called_better_and_its_interval_holds_one():
    rng, called, held = np.random.default_rng(1), 0, 0
    for _ in range(100):
        room = rng.exponential(0.2, (10, 1))
        a, b = (list(room * rng.random((10, 3)) * (rng.random((10, 3)) < 0.7)) for _ in "ab")
        differences = statistics.beyond(statistics.paired_runs(a, b), 0.01)
        called += statistics.signed_ranks(differences).p < 0.05
        gap = statistics.scores(a).mean() - statistics.scores(b).mean()
        again = statistics.resampled([a, b])
        low, high = statistics.interval((again[0] - again[1]).mean(axis=1), gap)
        held += low <= 1 <= high
    assert called <= 8
    assert held >= 93


def test_all_take_turns_on_each_program_and_each_goes_first_equally_often():
    order = turns(2, ["a", "b", "c"], 3)
    blocks = [order[start : start + 3] for start in range(0, 18, 3)]
    assert len(set(order)) == len(order) == 18
    assert all(len({run[:2] for run in block}) == 1 for block in blocks)
    for place in range(3):
        assert sorted(block[place][2] for block in blocks) == [0, 0, 1, 1, 2, 2]
