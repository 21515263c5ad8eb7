"""`auto`: its model and its knobs."""

import subprocess
from dataclasses import replace
from math import inf
from types import SimpleNamespace

import pytest

from phasewright.evaluator.measure.evaluator import Evaluator
from phasewright.evaluator.measure.suite import Suite
from phasewright.evaluator.metrics import SIZE
from phasewright.evaluator.project.regions import PROGRAM, Assignment
from phasewright.graphs import Level
from phasewright.studies import summary, tune
from phasewright.studies.execution.contest import Contest
from phasewright.studies.execution.finalists import Finalist, simplest
from phasewright.studies.execution.slot import Slot
from phasewright.studies.execution.watcher import Watcher
from phasewright.studies.inputs.models import safe_options
from phasewright.studies.inputs.spaces import build_space
from phasewright.studies.records.settings import Settings

from trying import each_everywhere

QUICK = {"dataset": "mini", "explain": False}


def options_of(study):
    return {option for options in study.trials.options for option in options.items()}


def test_it_borrows_from_other_families_unless_told_not_to(here):
    notes = tune("atax", objective="size", trials=16, **QUICK).trials.note
    sources = {note["from"] for note in notes}
    assert sources
    assert not sources & {"atax", "bicg", "mvt", "gemver", "gesummv"}
    notes = tune("atax", objective="size", trials=16, model="none", **QUICK).trials.note
    assert not any("from" in note for note in notes)


def test_without_knobs_even_borrowed_orders_keep_to_the_starting_levels(here, catalogue):
    o3 = catalogue.levels[Level.O3]
    plain = tune("atax", trials=48, knobs=False, start="O3", **QUICK)
    assert options_of(plain) <= set(o3.options.items())
    assert set(zip(plain.trials.frontend, plain.trials.codegen, strict=True)) == {("O3", 3)}
    turned = tune("atax", objective="size", trials=48, model="none", **QUICK)
    assert {name for name, _ in options_of(turned)} & set(catalogue.knobs) - {"inline-threshold"}


def test_knobs_survive_export(cli, catalogue):
    words = "tune", "lu", "--objective", "size", "--trials", 32
    [result] = cli.json(*words, "--no-explain")["results"]
    assert result["options"].keys() & catalogue.knobs.keys()
    assert [row["knob"] for row in cli.json("list", "knobs")["knobs"]] == list(catalogue.knobs)
    cli("export", "lu", "-o", "lu.recipe.json")
    cli("export", "lu.recipe.json", "-o", "build.sh")
    cli("build", "lu", "-o", "built")
    subprocess.run(["sh", "build.sh", "exported"], cwd=cli.folder, check=True)
    assert (cli.folder / "exported").read_bytes() == (cli.folder / "built").read_bytes()
    assert cli.json("verify", "lu.recipe.json")["same_code"]


@pytest.mark.slow
def test_runs_are_dear_for_a_slow_program(bench, program):
    assert Evaluator(bench, program('usleep(1500000); puts("x");'), [SIZE]).runs_are_dear


def test_a_comparison_gives_its_model_to_auto():
    contest = Contest.read({"programs": "gemm", "model": "none"}, "auto,walk", 1)
    assert [contest.study(side, 0).model for side in contest.sides] == ["none", None]


def test_among_genes_it_borrows_no_empty_orders(here):
    notes = tune("atax", objective="size", genes="paper", trials=12, **QUICK).trials.note
    assert not any("from" in note for note in notes)


def test_a_summary_has_the_size_of_a_winner_whose_trial_was_spliced(here):
    [result] = tune("atax", objective="size", trials=48, **QUICK).results.to_dict("records")
    found = summary("atax", metric="executable_size").to_json()
    assert found["results"][0]["value"] <= result["executable_size"]
    assert any("--full-links" in warning for warning in found["warnings"])


def test_a_forced_width_keeps_its_guard_through_shrinking_and_models(bench, program):
    options = {"force-vector-width": "2", "hints-allow-reordering": "false"}
    loop = 'for (int i = 0; i < argc; i++) a[i] += 3; printf("%d", a[0]);'
    evaluator = Evaluator(bench, program(loop, top="int a[999];"), [SIZE])
    suite = Suite("prog", [evaluator])
    o2 = suite.catalogue.levels[Level.O2]
    genome = replace(o2, options={**o2.options, **options})
    space = build_space(Settings.read({"programs": "gemm"}), suite.catalogue)
    finalist = Finalist(genome, *evaluator.evaluate(each_everywhere([genome])))
    assert (
        simplest(
            Slot(suite, space, PROGRAM, Assignment(Level.O2), Watcher()), [finalist], inf
        ).options
        == options
    )
    assert safe_options(SimpleNamespace(options={"force-vector-width": "2"})) == options
