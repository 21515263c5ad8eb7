"""The racing and the verdict, on made-up times. benchmarks/ calibrates them on real ones."""

from collections import Counter
from itertools import count
from math import sin
from pathlib import Path
from random import Random

import pytest
from scipy.stats import quantile_test

from phasewright.evaluator.measure.confirmation import Confirmation, confirm, surer
from phasewright.evaluator.measure.intervals import CONFIDENCE, COVERAGE, median_interval
from phasewright.evaluator.measure.knockout import knockout, mean_ratio
from phasewright.evaluator.measure.race import race
from phasewright.evaluator.outcome import Failure, Status
from phasewright.evaluator.settings.measurement import Method


class Stopwatch:
    """A file's name is its time, on a machine whose speed changes from one heat to the next."""

    is_together = is_exact = False

    def __init__(self, samples=None):
        self.heats = []
        self.method = Method(samples=samples)

    def sample(self, paths, turn):
        self.heats.append([path.name for path in paths])
        broken = Failure(Status.WRONG_OUTPUT, "flaky")
        speed = 1 + len(self.heats) % 3
        return [broken if p.name == "0.5" and turn == 2 else float(p.name) * speed for p in paths]


def test_a_race_interleaves_the_baseline_and_drops_losers_early():
    watch = Stopwatch()
    entrants = race(
        watch, [Path("1")], [[Path(t)] for t in ("0.8", "3", "0.95", "0.5")], 9, best=0.8
    )
    assert [len(entrant.samples) for entrant in entrants] == [9, 1, 2, 2]
    assert [entrant.ratio for entrant in entrants[:3]] == pytest.approx([0.8, 3, 0.95])
    assert entrants[3].failure
    assert all(heat[1] == "1" or heat == ["1", "0.8"] for heat in watch.heats)
    assert {tuple(heat) for heat in watch.heats} >= {("1", "0.8"), ("0.8", "1")}


def test_with_a_number_of_samples_even_a_loser_gets_them_all():
    entrants = race(Stopwatch(samples=10), [Path("1")], [[Path("0.8")], [Path("3")]], 3, best=0.8)
    assert [len(entrant.samples) for entrant in entrants] == [10, 10]


@pytest.mark.parametrize("size", [8, 10, 40, 59])
def test_the_interval_is_scipys(size):
    values = [Random(size + i).random() for i in range(size)]
    assert median_interval(values) == tuple(quantile_test(values).confidence_interval(CONFIDENCE))


@pytest.fixture
def verdicts(tmp_path, monkeypatch):
    """Times that drift, spike, favour whoever goes second, and differ steadily between copies."""
    coin = Random(1)
    monkeypatch.setattr("phasewright.evaluator.measure.confirmation.Random", lambda: coin)

    def judge(gain, comparisons, noise=1.0, pairs=120, more=0):
        rng, ticks = Random(0), count()
        (tmp_path / "before").write_text(str(gain))
        (tmp_path / "after").write_text("1")

        def time_pair(before, after, turn, first):
            def seconds(path, second):
                luck = Random(path.name).gauss(0, 0.02) + rng.expovariate(20)
                drift = 0.3 * sin(next(ticks) / 40) - 0.03 * second
                return float(path.read_text()) * (1 + noise * (luck + drift))

            return seconds(before, first), seconds(after, not first)

        files = [tmp_path / "before"], [tmp_path / "after"]
        return [
            confirm(time_pair, *files, pairs, tmp_path, more=lambda: more)
            for _ in range(comparisons)
        ]

    return judge


@pytest.mark.slow
def test_equal_code_is_seldom_called_improved(verdicts):
    assert Counter(verdict.improved for verdict in verdicts(1.0, 200))[True] <= 10


def test_a_gain_that_few_pairs_cannot_prove_gets_more(verdicts):
    few, extended = (verdicts(1.1, 40, pairs=12, more=more) for more in (0, 100))
    assert sum(each.improved for each in extended) >= sum(each.improved for each in few) + 10
    assert {len(each.samples) for each in extended} <= {12, 59}
    assert sum(each.improved for each in verdicts(1.0, 200, pairs=12, more=100)) <= 6


def test_a_knockout_gives_the_best_the_most_runs():
    class Even(Stopwatch):
        affordable = staticmethod(lambda *_: 3)

    names = "0.9", "3", "0.5", "1", "2", "0.95", "1.5", "4"
    entrants, left = knockout(Even(), {name: [Path(name)] for name in names}, 1, holder="1")
    assert (left, bool(entrants["0.5"].failure)) == (["0.9", "1", "0.95"], True)
    assert [len(entrants[name].samples) for name in ("0.9", "1", "1.5", "4")] == [9, 9, 6, 3]
    assert mean_ratio(entrants["4"]) == pytest.approx(4)


def test_a_disturbed_winner_does_not_flatter_those_knocked_out():
    class Disturbed(Stopwatch):
        affordable = staticmethod(lambda *_: 3)

        def sample(self, paths, turn):
            return [1.4 if p.name == "1" and turn in (1, 2) else float(p.name) for p in paths]

    names = "1", "1.01", "1.5", "1.6", "2", "3"
    entrants, left = knockout(Disturbed(), {name: [Path(name)] for name in names}, 1)
    assert left == ["1", "1.01"]
    assert entrants["3"].ratio == pytest.approx(3, rel=0.02)


def test_a_real_gain_is_found(verdicts):
    found = verdicts(1.1, 50)
    assert Counter(verdict.improved for verdict in found)[True] >= 45
    assert all(v.interval[0] <= v.speedup <= v.interval[1] for v in found)


@pytest.mark.parametrize(("gain", "improved"), [(0.9, False), (1.005, False), (1.02, True)])
def test_a_loss_or_a_sliver_is_no_improvement(verdicts, gain, improved):
    [verdict] = verdicts(gain, 1, noise=0, pairs=10)
    assert verdict.improved is improved
    assert verdict.interval[0] < verdict.speedup == pytest.approx(gain)


@pytest.mark.parametrize("after", [[30e-9] * 120, [30e-9] * 110 + [40e-9] * 10])
def test_times_that_tie_on_a_coarse_clock_still_have_an_interval(after):
    found = Confirmation.timed(([40e-9] * 120, after))
    assert found.interval[0] < found.speedup < found.interval[1]
    assert (found.interval[0] < 1.05) == (40e-9 in after)  # which shows a tick as large as the gain


def test_counts_that_tie_are_exact():
    assert Confirmation.timed(([40] * 10, [20] * 10), clocked=False).interval == (2, 2)


def placed(folder, gain, luck, rng):
    """A verdict on builds whose layouts differ by `luck`, and their ratio in yet another one."""
    sides = [[folder / f"{side}{layout}" for layout in range(16)] for side in "ab"]
    for paths, seconds in zip(sides, (gain, 1), strict=True):
        for path in paths:
            path.write_text(str(seconds * rng.lognormvariate(0, luck)))

    def time_pair(before, after, *_):
        return [float(path.read_text()) * rng.lognormvariate(0, 0.01) for path in (before, after)]

    later = gain * rng.lognormvariate(0, luck) / rng.lognormvariate(0, luck)
    return confirm(time_pair, *sides, 48, folder), later


def test_the_interval_covers_other_layouts(tmp_path):
    rng = Random(0)
    found = [placed(tmp_path, 1.03, 0.04, rng) for _ in range(200)]
    inside = sum(c.interval[0] <= later <= c.interval[1] for c, later in found)
    assert inside / len(found) > COVERAGE - 0.15  # the interval of the median has under half
    assert all(c.interval[0] > 1 for c, _ in found if c.improved)


def test_layouts_that_do_not_matter_leave_the_interval_narrow(tmp_path):
    verdict, _ = placed(tmp_path, 1.05, 0, Random(0))
    assert verdict.improved
    assert verdict.interval[1] / verdict.interval[0] < 1.06


@pytest.mark.parametrize(
    ("alone", "counts"),
    [((0.99, 1.09), "together"), ((0.96, 1.03), "alone"), ((1.035, 1.045), "alone")],
)
def test_runs_together_count_only_if_they_are_surer_and_runs_alone_agree(alone, counts):
    found = {
        "alone": Confirmation(sum(alone) / 2, alone, False, (), ()),
        "together": Confirmation(1.04, (1.02, 1.06), True, (), ()),
    }
    assert surer(**found) is found[counts]
