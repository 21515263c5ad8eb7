"""Studies of two objectives, and of one order for several programs."""

import subprocess
from itertools import pairwise
from statistics import geometric_mean

import pytest

from phasewright.evaluator.measure.confirmation import Confirmation
from phasewright.evaluator.metrics import SIZE, TIME
from phasewright.evaluator.project.regions import Assignment
from phasewright.graphs import Candidate, Level, PhaseOrder
from phasewright.studies import InputError, build, evaluate, load, tune
from phasewright.studies.execution.front import keep_distinct
from phasewright.studies.records.results import Build, Point

from places import CASES


@pytest.fixture
def sleeper(program):
    """Every level sleeps. An order without inlining does not, and is larger."""
    top = "static int helper(int x) { return __builtin_constant_p(x); }"
    body = """
    #ifdef __OPTIMIZE__
      if (helper(1))
    #endif
        usleep(20000);
      puts("done");"""
    return lambda name: program(body, name=name, top=top).graph.sources[0]


def test_a_front_is_confirmed_and_build_picks_from_it(cli, here):
    [result] = cli.json("tune", "gemm", "--strategy", "nsga2", "--trials", 16, "--no-explain")[
        "results"
    ]
    front = result["front"]
    assert result["objectives"] == ["time", "size"]
    assert len(front) >= 2
    for faster, smaller in pairwise(front):
        assert faster["metrics"]["size"] > smaller["metrics"]["size"]
        assert faster["metrics"]["time"] < smaller["metrics"]["time"]
    for faster, smaller in pairwise(front[1:]):  # the lead stays even if a noisy point reaches it
        intervals = [each["confirmations"]["time"]["interval"] for each in (faster, smaller)]
        assert intervals[0][0] >= intervals[1][1]
    fresh = [
        p["confirmations"]["time"]["samples"] for p in front if p["level"] != result["baseline"]
    ]
    assert all(len(samples) >= 10 for samples in fresh)
    assert front[-1]["metrics"]["size"] <= load("gemm").trials["size"].min()

    picks = {"fastest": front[0], "smallest": front[-1], "2": front[1]}
    for pick, point in picks.items():
        assert build("gemm", "exe", pick=pick).metrics["size"] == point["metrics"]["size"]
    assert "point 1 of the front" in cli("build", "gemm", "--pick", "fastest", "-o", "exe").stdout
    assert "number from 1 to" in cli("build", "gemm", "--pick", 99, "-o", "x", status=2).stderr
    assert list(load("gemm").front["size"]) == [point["metrics"]["size"] for point in front]
    assert "The confirmed Pareto front" in cli("resume", "gemm").stdout


@pytest.mark.parametrize("strategy", ["auto", "tpe"])
def test_the_first_objective_has_the_verdict(here, sleeper, strategy):
    study = tune(
        sleeper("prog"),
        objective=["time", "size"],
        strategy=strategy,
        trials=24,
        llvm=22,
        explain=False,
    )
    [result] = study.results.itertuples()
    assert result.speedup == (study.front.time_speedup[0] if result.verdict == "improved" else 1)
    assert result.verdict == "improved" or strategy == "tpe"


def test_only_a_front_can_be_picked_from(here):
    tune("atax", objective="size", dataset="mini", trials=2, llvm=22)
    with pytest.raises(InputError, match="only a finished study of several objectives"):
        build("atax", "exe", pick="fastest")


def point(size, low, high):
    made = Build(Assignment(Level.O2), Candidate(PhaseOrder()), "", [], {"size": size}, None)
    timed = Confirmation((low + high) / 2, (low, high), low >= 1.01, (), ())
    return Point(made, {TIME: timed, SIZE: Confirmation.exact(100, size)})


def test_a_point_that_is_not_shown_to_be_faster_is_dropped():
    good = [point(100, 0.5, 0.6), point(200, 1, 1), point(400, 1.2, 1.3)]
    bad = [point(100, 0.3, 0.4), point(150, 0.55, 0.9), point(300, 1.001, 1.002)]
    assert keep_distinct([*bad, *good[::-1]]) == good


def test_one_order_is_judged_by_the_geometric_mean(cli, here):
    programs = ["ludcmp", "lu"]
    words = "--shared", "--objective", "size", "--dataset", "mini", "--trials", 60
    [result] = cli.json("tune", *programs, *words, "--name", "both")["results"]
    assert (result["program"], result["verdict"]) == ("ludcmp+lu", "improved")
    settings = {key: result[key] for key in ("frontend", "codegen", "options")}
    alone = [
        evaluate(name, result["phases"], objective="size", dataset="mini", llvm=22, **settings)
        for name in programs
    ]
    sizes = [each.outcome.metrics["size"] for each in alone]
    levels = [
        geometric_mean(each.baselines[level].metrics["size"] for each in alone)
        for level in alone[0].baselines
    ]
    assert result["speedup"] == pytest.approx(min(levels) / geometric_mean(sizes))
    assert [result["parts"][name]["metrics"]["size"] for name in programs] == sizes
    assert build("both", "exe", program="lu").metrics["size"] == sizes[1]
    cli.shell(result["replay"])
    assert subprocess.check_output("./exe") == subprocess.check_output("./lu.tuned")
    assert "gain over -O" in cli("resume", "both").stdout


def test_a_shared_gain_in_time_is_confirmed(here, sleeper):
    study = tune([sleeper("one"), sleeper("two")], shared=True, trials=16, llvm=22, explain=False)
    [result] = study.results.itertuples()
    assert 1 < result.low <= result.speedup <= result.high
    assert all(part["interval"][0] > 1 for part in result.parts.values())


def test_an_order_that_fails_on_any_program_fails(here):
    common = {"objective": "size", "dataset": "mini", "trials": 32, "llvm": 22}
    common |= {"strategy": "random", "phases": "sroa lcssa reassociate", "max_length": 4}
    alone = tune(CASES / "bigstack.c", **common).trials
    shared = tune(["atax", CASES / "bigstack.c", "bicg"], shared=True, **common).trials
    assert list(shared.status) == list(alone.status)
    failed = shared[shared.status != "ok"]
    assert 0 < len(failed) < len(shared)  # it crashes without sroa
    assert failed.message.str.startswith("bigstack: ").all()
    assert failed["size"].isna().all()


@pytest.mark.parametrize("gain", [True, False])
def test_a_noisy_small_point_hides_neither_a_gain_nor_the_fastest_level(gain):
    noisy, level, faster = point(200, 0.78, 1.12), point(400, 1, 1), point(300, 1.11, 1.13)
    assert keep_distinct([noisy, level, *[faster] * gain]) == [noisy, faster if gain else level]


def test_any_size_can_be_the_objective_or_part_of_a_front(cli):
    words = "tune", "atax", "--dataset=mini", "--trials=6", "--no-explain"
    [alone] = cli.json(*words, "--objective=executable_size")["results"]
    levels = [each["metrics"]["executable_size"] for each in alone["baselines"].values()]
    assert alone["metrics"]["executable_size"] * alone["speedup"] == pytest.approx(min(levels))
    assert "Pareto front" in cli(*words, "--objective=text,task-clock", "--name=both").stdout
    sizes = list(load("both", storage=cli.folder / "phasewright.db").front.text)
    assert sizes == sorted(sizes, reverse=True) != []
    assert cli.json(*words, "--objective=text,size", "--name=sizes")["results"][0]["front"]
    assert "only a size can go" in cli(*words, "--objective=text,size,time", status=2).stderr
