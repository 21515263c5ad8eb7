import csv
import json
import shlex
import subprocess

import pytest

from phasewright.evaluator.metrics import TIME
from phasewright.studies import InputError, evaluate, export, load, summary, tune
from phasewright.studies.analysis.curves import progress
from phasewright.studies.analysis.searches import read_study

from made_up import CRASH, invent


@pytest.fixture
def studies(here):
    invent("phasewright.db", "one", {"a": 2, "b": 1.05, "c": 1}, lucky=1.5)
    invent("phasewright.db", "two", {"a": 1.25, "b": 1.05, "d": None}, lucky=1.5)


def test_a_summary_gives_confirmed_speedups(cli, studies):
    found = cli.json("summary", "one")
    assert [
        (r["program"], r["baseline"], r["verdict"], r["speedup"]) for r in found["results"]
    ] == [
        ("a", "O3", "improved", 2),
        ("b", "O3", "improved", 1.05),
        ("c", "O3", "no-improvement", 1),
    ]
    assert found["geometric_mean"] == pytest.approx(2.1 ** (1 / 3))
    assert (found["trials"], found["above_1"], found["above_1_1"]) == (60, 2, 1)
    assert (found["invalid"], found["failures"][0]["message"]) == ({"run-crash": 12}, CRASH)
    assert found["overall"]["speedup"] == pytest.approx(1.5 * 2.1 ** (1 / 3))
    assert found["explored"]["orders"] == 20
    shown = cli("summary", "one").stdout
    assert all(part in shown for part in (found["results"][0]["phases"][0], "Above 1.1: 1", CRASH))


def test_against_a_level_another_study_and_in_another_metric(studies):
    assert [line.speedup for line in summary("one", "-O0").lines] == pytest.approx([8, 4.2, 4])
    versus = summary("one", "two")
    assert [(line.speedup, line.verdict) for line in versus.lines] == [
        (pytest.approx(1.6), "improved"),
        (pytest.approx(1), "no-improvement"),
    ]
    assert "Left out, for want of a figure on both sides: c, d." in versus.obstacles
    assert [(x.speedup, x.verdict) for x in summary("two").lines][-1] == (1.5, "unconfirmed")
    sizes = summary("one", metric="size").lines[0]
    assert (sizes.baseline, sizes.speedup, sizes.best.value) == ("Oz", 1, 300)
    with pytest.raises(InputError, match=r"'cycles' was not measured\. There are: time, size"):
        summary("one", metric="cycles")


def test_a_curve_ends_at_the_confirmed_result(studies):
    curves = [list(progress(run, TIME)) for run in read_study("one", "phasewright.db").runs]
    assert curves[0] == [1] * 9 + [2] * 11
    assert curves[2] == [1] * 20


def test_the_shell_has_frames(cli, studies):
    def shell(script):
        with cli.start("shell", "one", "two", stdin=subprocess.PIPE) as process:
            return *process.communicate(script), process.returncode

    script = (
        "len(trials)\nfor name, best in speedups.groupby('study').time.max().items():\n"
        "    print(name, round(best, 3))\nprint(*results.verdict[-2:], len(levels))\n1 / 0"
    )
    shown, said, status = shell(script)
    assert shown.splitlines() == ["120", "one 3.0", "two 1.875", "improved unconfirmed 36"]
    assert ("ZeroDivisionError" in said, status) == (True, 1)


def test_exports(here):
    invent("phasewright.db", "s", {"=cmd()": 2}, message='=a,"b"\nc')
    export("s", "s.csv")
    rows = list(csv.DictReader((here / "s.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["program"], rows[0]["message"]) == (20, "'=cmd()", '\'=a,"b" c')
    assert (rows[9]["speedup"], rows[9]["phases"].split()) == ("2", load("s").trials.phases[9])
    export("s", "s.json", format="json")
    [search] = json.loads((here / "s.json").read_text())["searches"]
    assert (search["result"]["speedup"], len(search["trials"])) == (2, 20)


def test_contributions_and_the_replay_of_a_failure_hold_for_real(cli, here, case):
    given = {"objective": "size", "dataset": "mini", "llvm": 22}
    (here / "orders.txt").write_text("sroa indvars loop-deletion dce\n")
    study = tune("durbin", orders="orders.txt", **given)
    [run] = read_study(study.name, "phasewright.db").runs
    build, [first, *_] = run.result.build, run.result.contributions
    assert [each.phase for each in run.result.contributions] == build.candidate.order.to_json()
    settings = {"frontend": build.candidate.frontend, "codegen": build.candidate.codegen}
    shorter = str(build.candidate.order[1:])
    without = evaluate("durbin", shorter, options=build.candidate.options, **settings, **given)
    assert first.ratio == without.outcome.metrics["size"] / build.metrics["size"]

    (here / "orders.txt").write_text("sroa internalize globaldce\n")
    [carry] = case("carry").graph.sources
    tune(carry, orders="orders.txt", cflags="-DNOTE='b c'", run_memory=500, **given)
    [failed] = summary("carry").failures
    again = cli.json(*shlex.split(failed.replay)[1:])
    assert (again["status"], again["message"]) == (failed.status, failed.message)
    assert "-DNOTE=b c" in again["replay"][0]
