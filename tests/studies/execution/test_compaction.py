"""The default search for size, on this machine."""

import json
import shutil
from contextlib import closing

import pytest

from phasewright.studies import tune
from phasewright.studies.execution import compaction
from phasewright.studies.storage import Storage

from places import ROOT


@pytest.fixture
def app(cli):
    shutil.copy(ROOT / "examples/programs/interpreter.c", cli.folder / "app.c")
    return "app.c", "--objective", "size"


def trials_of(cli, name):
    with closing(Storage(str(cli.folder / "phasewright.db"))) as storage:
        return list(storage.each_trial(storage.find(name)[0]))


def test_only_the_leaders_are_run_and_the_smallest_is_delivered(cli, app, tmp_path):
    runs = tmp_path / "runs.log"
    words = "--check", f"echo >>{runs}", "--trials", 150, "--name", "s"
    [result] = cli.json("tune", *app, *words)["results"]
    trials = trials_of(cli, "s")
    sizes = [each.outcome.metrics["size"] for each in trials if each.outcome.ok]
    assert (
        result["metrics"]["size"] == min(sizes) < result["baselines"]["Oz+lto"]["metrics"]["size"]
    )
    smallest = float("inf")
    for outcome in (each.outcome for each in trials):
        assert outcome.metrics["size"] >= smallest or outcome.ok
        smallest = min(smallest, outcome.metrics["size"])
    assert len(runs.read_text()) < result["binaries"] - 10
    assert any(each.candidate.hints for each in trials)
    assert any(each.candidate.touch_ups for each in trials)
    assert "failures" not in cli("summary", "s").stdout


def test_large_always_inline_functions_are_kept_apart(cli, shell):
    steps = "".join(f'if (n % {k} == 1) printf("%d ", n / {k});' for k in range(2, 30))
    (cli.folder / "app.c").write_text(f"""#include <stdio.h>
        static inline __attribute__((always_inline)) void inner(int n) {{ {steps} }}
        static inline __attribute__((always_inline)) void outer(int n) {{ inner(n); inner(n * n); }}
        int main(int n, char **_) {{ outer(n + 6); outer(n * 13); outer(n << 4); }}
    """)
    build = "cc -O2 app.c -o app"
    words = "--run", "./app", "--objective", "text", "--trials", 24, "--name", "s"
    assert "always_inline" in cli("tune", "--build", build, *words).stdout
    sizes = [each.outcome.metrics["text"] for each in trials_of(cli, "s") if each.outcome.ok]
    assert min(sizes) < sizes[0] / 2
    cli("export", "s", "-o", "s.recipe.json")
    applied = cli("apply", "s.recipe.json", "--json", "--", *build.split())
    assert json.loads(applied.stdout)["stale"] == []
    assert "inner" in shell("nm app").stdout


def test_a_resumed_search_is_the_same_as_one_in_one_go(cli, app):
    cli("tune", *app, "--trials", 60, "--name", "whole")
    cli("tune", *app, "--trials", 60, "--binaries", 9, "--name", "parts", "--jobs", 1)
    cli("resume", "parts", "--trials", 60)
    whole, parts = (
        [(t.candidate, t.outcome) for t in trials_of(cli, n)] for n in ("whole", "parts")
    )
    assert whole == parts


def test_a_budget_in_time_becomes_trials_so_that_the_study_repeats(here, monkeypatch):
    shutil.copy(ROOT / "examples/programs/interpreter.c", here / "app.c")
    monkeypatch.setattr(compaction, "_BYTES_A_SECOND", 5)
    first, second = (tune("app.c", objective="size", time="1h", jobs=2).results for _ in "ab")
    assert (first.stopped[0], 3 < first.trials[0] < 20) == ("trials", True)
    assert (first.trials[0], first.pipeline[0]) == (second.trials[0], second.pipeline[0])


def test_apply_runs_the_touch_ups_of_a_recipe(cli, app, shell):
    build = "cc -O2 app.c -o app"
    cli("tune", "--build", build, "--run", "./app", *app[1:], "--trials", 80, "--name", "s")
    cli("export", "s", "-o", "s.recipe.json")
    recipe = json.loads((file := cli.folder / "s.recipe.json").read_text())
    applying = "apply", "--json", file, "--", *build.split()
    assert json.loads(cli(*applying).stdout)["stale"] == []
    before = shell("./app").stdout
    step = {"phases": "gvn-hoist sink", "options": {"attribute:minsize": "false"}, "functions": []}
    recipe["assignment"]["orders"][0]["touch_ups"] = [step]
    file.write_text(json.dumps(recipe))
    assert json.loads(cli(*applying).stdout)["stale"] == ["app"]
    assert shell("./app").stdout == before
    step["functions"] = ["main; rm app.c"]
    file.write_text(json.dumps(recipe))
    assert "damaged" in cli(*applying, status=2).stderr


@pytest.mark.parametrize("more", [["--no-lto"], ["--scope", "all"]])
def test_a_chosen_scope_keeps_the_search_of_orders(cli, app, more):
    cli("tune", *app, *more, "--trials", 2, "--name", "s", "--no-explain")
    assert "adaptive" in cli("summary", "s").stdout
