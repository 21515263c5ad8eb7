import inspect
import re
import subprocess
import sys

import pytest
from optuna.samplers import NSGAIISampler

from phasewright import studies
from phasewright.graphs import Candidate, PhaseGraph, PhaseOrder
from phasewright.search import Proposal
from phasewright.search.registry import BUILT_IN, settings_model
from phasewright.studies import InputError, list_studies, resume, tune
from phasewright.studies.cli import searches
from phasewright.studies.records.settings import Settings

from hill_climb import HillClimb
from places import ROOT

QUICK = {"objective": "size", "dataset": "mini", "llvm": 22}


def test_flags_keywords_and_the_docs_have_every_setting():
    settings = set(Settings.declared())
    assert set(inspect.signature(searches.tune).parameters) - {"json"} == settings - {"folder"}
    assert set(inspect.signature(tune).parameters) - {"sampler", "watcher"} == settings
    own = {key for make in BUILT_IN.values() for key in settings_model(make).model_fields}
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md"))
    documented = set(re.findall(r"`([\w-]+)`", manual))
    assert {*settings, *own, *BUILT_IN} <= documented


def test_every_public_name_is_there():
    assert [getattr(studies, name).__name__ for name in dir(studies)] == sorted(studies.__all__)


def test_a_study_comes_as_frames(here):
    study = tune(["atax", "bicg"], name="two", trials=6, try_starts=True, **QUICK)
    assert list(study.trials.groupby("program").number.max()) == [5, 5]
    smallest = study.trials.groupby("program")["size"].min()
    assert list(study.results.set_index("program")["size"]) == list(smallest)
    assert (study.trials.speedup.max() >= 1, study.front.empty, study.finished) == (True,) * 3
    assert list_studies().to_dict("records")[0]["programs"] == ["atax", "bicg"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"trails": 5}, "trails: no such setting. Did you mean 'trials'?"),
        ({"strategy": "walk", "sampler": NSGAIISampler()}, "for the strategy tpe"),
        ({"sampler": NSGAIISampler()}, "each program needs its own"),
        ({"strategy": object()}, "a class or a function"),
        ({"sampler": "random"}, "is an Optuna sampler"),
        ({"strategy": HillClimb, "strategy_settings": {"mutations": "x"}}, "a valid number"),
    ],
)
def test_bad_keywords(here, given, message):
    with pytest.raises(InputError, match=message):
        tune(["atax", "bicg"], **given)


@pytest.mark.parametrize(
    ("key", "make"),
    [
        ("strategy", lambda: HillClimb),
        ("sampler", lambda: NSGAIISampler(population_size=6, seed=1)),
    ],
)
def test_objects_from_python_resume_exactly_when_given_again(here, key, make, caplog):
    whole = tune("atax", name="whole", trials=22, batch=4, **{key: make()}, **QUICK)
    tune("atax", name="cut", trials=10, batch=4, **{key: make()}, **QUICK)
    with pytest.raises(InputError, match=f"resume\\(name, {key}=...\\)"):
        resume("cut", trials=22)
    assert resume("cut", trials=22, **{key: make()}).trials.phases.equals(whole.trials.phases)
    assert "will not go on" not in caplog.text


@pytest.mark.parametrize(
    ("proposals", "message"),
    [
        ([Proposal(0, Candidate(PhaseOrder(["attributor"])))], "has attributor, which the search"),
        ([Proposal(0, Candidate(PhaseOrder()), {"x": {1}})], "not JSON"),
        ([Proposal(0, Candidate(PhaseOrder()))] * 17, "over the 16"),
    ],
)
def test_a_strategy_that_breaks_the_protocol_is_told_how(here, proposals, message):
    class Wayward(HillClimb):
        def ask(self, count):
            return proposals

    with pytest.raises(InputError, match=message):
        tune("atax", strategy=Wayward, **QUICK)


def test_an_entry_point_plugs_a_strategy_into_the_command_line(cli):
    (info := cli.folder / "climbing-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: climbing\nVersion: 1.0")
    (info / "entry_points.txt").write_text(
        "[phasewright.strategies]\nhill-climb = hill_climb:HillClimb\nbroken = absent:Nothing"
    )
    cli.env["PYTHONPATH"] = f"{cli.folder}:{ROOT / 'examples'}"
    listed = {row["strategy"]: row for row in cli.json("list", "strategies")["strategies"]}
    assert listed["hill-climb"]["settings"] == {"mutations": 5}
    assert "does not load" in listed["broken"]["description"]
    words = "tune", "atax", "--objective", "size", "--dataset", "mini", "--trials", 5
    cli(*words, "--strategy", "hill-climb", "--set", "mutations=2")
    assert cli.json("resume", "atax", "--trials", 20)["trials"] == 20
    assert "No module named 'absent'" in cli(*words, "--strategy", "broken", status=2).stderr


def test_a_graph_from_python_is_stored_with_its_study(here):
    graph = studies.merge_graphs([PhaseGraph({("sroa", "gvn"): 1}), "pure"], [1, 0], llvm="22")
    tune("atax", graph=graph, strategy="random", trials=2, **QUICK)
    used = {phase for phases in resume("atax", trials=6).trials.phases for phase in phases}
    assert {phase.partition("<")[0] for phase in used} == {"sroa", "gvn"}


def test_the_example_strategy_runs(here):
    said = subprocess.check_output([sys.executable, ROOT / "examples/hill_climb.py"], text=True)
    assert "ludcmp" in said


def test_the_docs_code_runs(here):
    pages = [(ROOT / "docs" / name).read_text() for name in ("reference.md", "studies.md")]
    tune("bicg", trials=1, **QUICK)
    names = {}
    for code in re.findall(r"```python\n(.*?)```", "".join(pages), re.DOTALL):
        exec(re.sub(r"trials=(\d)00", r"trials=\1", code), names)
    assert list(list_studies().study) == ["bicg", "pair", "atax"]
    assert (here / "bicg").exists()
