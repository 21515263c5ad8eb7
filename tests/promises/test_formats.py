"""Files as each release wrote them. Never change a sample: add a folder for a new format."""

import gzip
import json
import re
import shutil
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest

from phasewright import studies
from phasewright.studies.storage import Storage
from phasewright.studies.storage.entry import HEADER
from phasewright.studies.storage.migrations import STUDY_FORMAT

STORAGES = "studies.db", "studies.journal"
GRAPHS = "graph.json", "graph.graphml", "graph.dot"


@pytest.fixture(params=sorted(Path(__file__).parent.glob("formats-*")), ids=lambda path: path.name)
def samples(request, tmp_path, monkeypatch, toolchain):
    shutil.copytree(request.param, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in (*STORAGES, "turns/studies.journal"):
        Path(name).write_bytes(gzip.decompress(Path(f"{name}.gz").read_bytes()))
        # A study resumes only with its own LLVM, and conda-forge installs the newest of a version.
        with closing(Storage(name)) as storage:
            for entry in (entry for each in storage.entries().values() for entry in each):
                if entry.attributes[HEADER]["llvm"]["version"] != toolchain.version:
                    llvm = entry.attributes[HEADER]["llvm"] | {"version": toolchain.version}
                    storage.set(entry, HEADER, entry.attributes[HEADER] | {"llvm": llvm})
    return tmp_path


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.quick
def test_a_study_opens_whole_and_resumes(samples, cli, storage):
    flag = f"--storage={storage}"
    expected = json.loads(gzip.decompress(Path(f"{storage}.json.gz").read_bytes()))
    assert holds(json.loads(cli("export", "tally", "--format=json", flag).stdout), expected)
    before = studies.load("tally", storage=storage)
    stored = len(before.trials)
    cli("build", "tally", "-o", "tally", flag)
    cli("export", "tally", "-o", "again.recipe.json", flag)
    assert cli.json("resume", "tally", "--trials=40", flag)["new_trials"] == 40 - stored
    after = studies.load("tally", storage=storage)
    assert after.trials.phases[:stored].equals(before.trials.phases)
    assert after.results.speedup[0] >= before.results.speedup[0] > 1


def stored_formats(storage):
    with closing(Storage(storage)) as store:
        return [entry.attributes[HEADER]["format"] for entry in store.find("tally")]


@pytest.mark.parametrize("storage", STORAGES)
def test_a_study_is_upgraded_only_when_it_changes(samples, storage):
    before = stored_formats(storage)
    studies.summary("tally", storage=storage)
    studies.resume("tally", storage=storage)
    assert stored_formats(storage) == before
    studies.resume(
        "tally", storage=storage, trials=len(studies.load("tally", storage=storage).trials) + 1
    )
    assert stored_formats(storage) == [STUDY_FORMAT]


@pytest.mark.slow
def test_a_result_of_files_in_turn_builds_verifies_and_resumes(samples, monkeypatch):
    monkeypatch.chdir("turns")
    given = {"storage": "studies.journal"}
    [result] = studies.load("tally", **given).results.to_dict("records")
    assert set(result["files"]) == {"tally.c", "table.c"}
    assert studies.build("tally", "built", **given).metrics["size"] == result["size"]
    assert studies.verify("tally.recipe.json").same_code
    assert studies.resume("tally", trials=64, **given).results["size"][0] <= result["size"]


def test_a_file_that_requires_an_unknown_feature_is_refused(samples):
    recipe, later = Path("tally.recipe.json"), {"format": 2, "requires": ["teleporting"]}
    recipe.write_text(json.dumps(json.loads(recipe.read_text()) | later))
    with closing(Storage("studies.db")) as storage:
        [entry] = storage.find("tally")
        storage.set(entry, HEADER, entry.attributes[HEADER] | later)
    for read in (
        partial(studies.verify, recipe),
        partial(studies.load, "tally", storage="studies.db"),
    ):
        with pytest.raises(studies.InputError, match="newer Phasewright: it requires teleporting"):
            read()


def test_a_printed_number_that_was_called_ram_keeps_its_meaning(cli, program):
    program('puts("done"); puts("uses 7");')
    words = "tune", "prog.c", "--printed", "ram=uses", "--trials=2", "--no-explain"
    assert "write printed-ram" in cli(*words, "--objective=ram", status=2).stderr
    flag = "--storage=s.journal"
    cli(*words, "--objective=size", "--constraint=printed-ram <= 8", flag)
    cli("export", "prog", "-o", "prog.recipe.json", flag)
    # As they were stored before there were targets.
    for file in (cli.folder / "s.journal", cli.folder / "prog.recipe.json"):
        text, found = re.subn(r'"target": ?null,', "", file.read_text())
        assert found or file.suffix == ".json"
        file.write_text(text.replace("printed-ram", "ram"))
    [result] = cli.json("resume", "prog", "--trials=4", flag)["results"]
    assert (result["metrics"]["printed-ram"], "ram" in result["metrics"]) == (7, False)
    assert cli.json("verify", "prog.recipe.json")["finding"] == "holds"


def holds(found, expected):
    """A later release may add keys."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], value) for key, value in expected.items())
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == expected


def test_timed_projects_and_comparisons_open(samples, cli):
    flag = "--storage=studies.db"
    assert len(studies.load("front", storage="studies.db").front) > 0
    assert cli.json("resume", "project", "--trials=24", flag)["trials"] == 24
    resumed = cli.json("resume", "contest", "--trials=6", flag)
    assert {each["name"] for each in resumed["strategies"]} == {"walk", "genetic"}
    assert cli.json("report", "front", flag)["output"].endswith("report.html")


@pytest.mark.parametrize("name", GRAPHS)
def test_a_graph_opens(samples, name):
    graph = studies.load_graph(name)
    assert graph.counts == {("sroa", "licm"): 2, ("licm", "gvn"): 1, ("licm", "sroa"): 1}
    assert (graph.starts, graph.occurrences) == ({"sroa": 2}, {"sroa": 3, "licm": 2, "gvn": 1})


@pytest.mark.slow
def test_a_model_opens_and_guides_a_search(samples):
    assert list(studies.describe_model("model.json").to_json()["programs"]) == ["tally"]
    given = {"objective": "size", "model": "model.json", "trials": 3, "explain": False}
    assert studies.tune("tally.c", strategy="portfolio", **given).results.speedup[0] > 1
    assert len(studies.tune("tally.c", strategy="predict-dfs", **given).trials) == 3


def test_a_recipe_verifies_and_builds(samples, cli):
    assert cli.json("verify", "tally.recipe.json")["finding"] == "holds"
    cli("export", "tally.recipe.json", "-o", "build.sh")
    cli.shell(["sh build.sh tally", "./tally"])


@pytest.mark.slow
def test_a_study_file_runs(samples):
    assert [each.name for each in studies.run("study.toml")] == ["study,seed=1", "study,seed=2"]


@pytest.mark.parametrize(
    ("name", "command"),
    [
        *((name, "graph show") for name in GRAPHS),
        ("model.json", "model show"),
        ("tally.recipe.json", "verify"),
        ("study.toml", "run"),
        ("phasewright.toml", "tune"),
    ],
)
def test_a_newer_format_is_refused(samples, cli, name, command):
    text = Path(name).read_text()
    Path(name).write_text(re.sub(r'(format"?(?:: ?| ?= ?|">))\d+', r"\g<1>99", text, count=1))
    said = cli(*command.split(), name, status=2).stderr
    assert name in said
    assert "newer Phasewright, in format 99" in said
