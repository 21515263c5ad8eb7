import json
import os
import random
import shutil
import signal
import time
from contextlib import closing

import pytest
from optuna.study import StudyDirection
from pandas.testing import assert_frame_equal

from phasewright.studies import InputError, Watcher, list_studies, load, resume, tune
from phasewright.studies.storage import Storage
from phasewright.studies.storage.entry import HEADER

QUICK = {"objective": "size", "dataset": "mini", "llvm": 22}
FLAGS = "--objective", "size", "--dataset", "mini", "--llvm", 22
STRATEGIES = ["standard", "random", "walk", "anneal", "anneal-graph", "genetic", "nsga2", "tpe"]


def trials_of(name, storage="phasewright.db"):
    return load(name, storage=storage).trials.drop(columns="elapsed").to_json(orient="records")


class StopAt(Watcher):
    """Presses Ctrl-C."""

    def __init__(self, program=None, trials=None, activity=None):
        self.wanted = program, trials, activity

    def trial(self, program, trials, *_):
        if self.wanted[0] in (None, program) and trials >= (self.wanted[1] or float("inf")):
            raise KeyboardInterrupt

    def stage(self, program, activity):
        if self.wanted[0] in (None, program) and self.wanted[2] == activity:
            raise KeyboardInterrupt


@pytest.mark.parametrize(
    ("strategy", "kind"),
    [
        *((name, "sqlite") for name in STRATEGIES),
        ("genetic", "journal"),
        ("genetic", "postgres"),
    ],
)
def test_three_kills_change_nothing(cli, here, storages, eventually, optuna_study, strategy, kind):
    storage, rng, ends = storages(kind), random.Random(kind), strategy == "standard"
    common = {"strategy": strategy, "seed": 3, "batch": 4, "storage": storage}
    words = "tune", "atax", *FLAGS, "--name", "cut", *(f"--{k}={v}" for k, v in common.items())
    words += "--trials", 9999  # so that every kill lands in the search
    before = 0
    with closing(Storage(storage)) as store:

        def stored():
            return sum(map(store.count_trials, store.entries().get("cut", [])))

        for jobs in (2, 3, 1):
            process = cli.fork(*words, "--jobs", jobs)
            eventually(lambda n=before: stored() > (0 if ends else n))
            time.sleep(rng.random() / 20)
            seen = stored()
            process.kill()
            process.communicate()
            assert process.returncode == -signal.SIGKILL or ends
            before = stored()
            assert before >= seen
            words = "resume", "cut", "--storage", storage
    eventually(lambda: not cli.leftovers())
    total = 5 if ends else before + 18
    ran = cli(*words, "--trials", total, "--json")
    assert "warning" not in ran.stderr
    assert json.loads(ran.stdout)["trials"] == total
    cooling = {"steps": 9999} if "anneal" in strategy else {}
    whole = tune("atax", name="whole", trials=total, strategy_settings=cooling, **common, **QUICK)
    assert trials_of("cut", storage) == trials_of("whole", storage)
    assert load("cut", storage=storage).results.phases.equals(whole.results.phases)
    assert [trial.number for trial in optuna_study("cut", storage).trials] == list(range(total))
    assert not list(here.glob(".*lock"))


def test_a_kill_while_the_study_is_created_leaves_its_name_free(here, storage):
    store = Storage(storage)
    with store.access() as backend:
        backend.create_new_study([StudyDirection.MINIMIZE], "atax")
    store.close()
    assert tune("atax", trials=2, storage=storage, **QUICK).name == "atax-2"
    assert tune("atax", name="atax", trials=2, storage=storage, **QUICK).finished


def test_a_larger_budget_extends_a_study_as_if_it_had_been_the_first(cli, here):
    tune("atax", name="long", trials=45, **QUICK)
    tune("atax", name="short", trials=21, **QUICK)
    study = cli.json("resume", "short", "--trials", 45)
    assert (study["trials"], study["new_trials"]) == (45, 24)
    assert trials_of("short") == trials_of("long")
    assert "45 trials, none of them now" in cli("resume", "short").stdout
    assert cli.json("resume", "short", "--trials", 10)["results"][0]["trials"] == 45
    assert list(list_studies().state) == ["finished"] * 2


def test_an_interrupted_extension_keeps_its_budget_and_the_earlier_result(here):
    first = tune("atax", trials=16, **QUICK)
    with pytest.raises(KeyboardInterrupt):
        resume("atax", trials=80, watcher=StopAt(trials=32))
    cut = load("atax")
    assert not cut.finished
    assert list(cut.results.trials) == list(first.results.trials) == [16]
    assert list(resume("atax").results.trials) == [80]
    with pytest.raises(KeyboardInterrupt):
        resume("atax", trials=200, watcher=StopAt(trials=96))
    back = resume("atax", trials=80)
    assert (back.finished, list(back.results.trials)) == (True, [96])


def test_times_keep_their_scale_and_no_code_is_run_again(here):
    first = tune("atax", trials=20, dataset="mini", llvm=22).trials
    trials = resume("atax", trials=60).trials
    # One failed trial, which has no sizes, makes their columns floats.
    assert_frame_equal(trials[:20], first, check_dtype=False, check_exact=True)
    worked = trials[trials.status == "ok"]
    assert (worked.groupby("code").time.nunique() == 1).all()
    assert worked[~worked.duplicate].code.is_unique
    assert trials.elapsed.is_monotonic_increasing


def test_a_time_budget_counts_the_earlier_runs(here):
    first = tune("atax", time=1, **QUICK)
    assert list(first.results.stopped) == ["time"]
    spent = first.trials.elapsed.max()
    assert len(resume("atax", time=spent).trials) == len(first.trials)
    assert resume("atax", time=spent + 0.3).trials.elapsed.max() >= spent + 0.3


def test_patience_counts_from_the_last_improvement_over_all_runs(here):
    with pytest.raises(KeyboardInterrupt):
        tune("atax", strategy="random", patience=25, watcher=StopAt(trials=16), **QUICK)
    study = resume("atax")
    assert list(study.results.stopped) == ["patience"]
    assert len(study.trials) == study.trials["size"].idxmin() + 1 + 25


@pytest.mark.parametrize(
    "stop",
    [
        StopAt("atax", activity="choosing finalists"),
        StopAt("bicg", 16),
        StopAt("mvt", None, "measuring the standard levels"),
    ],
)
def test_a_study_of_several_programs_goes_on_where_it_stopped(here, stop):
    programs = ["atax", "bicg", "mvt"]
    tune(programs, name="whole", trials=20, **QUICK)
    with pytest.raises(KeyboardInterrupt):
        tune(programs, name="cut", trials=20, watcher=stop, **QUICK)
    assert list(resume("cut").results.program) == programs
    assert trials_of("cut") == trials_of("whole")


def test_one_order_for_all_with_genes_resumes_exactly(here):
    genes = {"A": "sroa instcombine", "B": "loop-rotate licm", "C": "gvn simplifycfg"}
    common = {"shared": True, "genes": genes, "max_length": 6, "trials": 40, **QUICK}
    tune(["atax", "bicg"], name="whole", **common)
    tune(["atax", "bicg"], name="cut", **common | {"trials": 19})
    resume("cut", trials=40)
    assert trials_of("cut") == trials_of("whole")


@pytest.fixture
def project(here, program):
    (here / "k.h").write_text("#define K 1")
    (here / "in.txt").write_text("x")
    (here / "data").write_text("y")
    (here / "g.dot").write_text("digraph { sroa -> gvn -> licm }")
    program('printf("%d", K + getchar() + fgetc(fopen("data", "r")));', top='#include "k.h"')
    tune("prog.c", stdin="in.txt", graph="g.dot", trials=4, llvm=22)
    return here


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("prog.c", "K +", "K -", "the source prog.c has changed"),
        ("in.txt", "x", "z", "the input in.txt has changed"),
        ("k.h", "1", "2", "compiles to other code with -O0 .* a header"),
        ("data", "y", "z", "a file that it reads has changed"),
        ("g.dot", "licm", "licm -> dse", "g.dot has changed: it had 3 phases .* and has 4"),
        ("g.dot", "licm", "licm [weight=2]", "g.dot has changed: its weights differ"),
    ],
)
def test_a_change_is_refused_by_name_and_nothing_is_lost(project, file, old, new, message):
    original = (project / file).read_text()
    (project / file).write_text(original.replace(old, new))
    with pytest.raises(InputError, match=message):
        resume("prog", trials=8)
    assert load("prog").finished
    (project / file).write_text(original)
    assert len(resume("prog", trials=8).trials) == 8


def rewrite_header(name, change):
    store = Storage("phasewright.db")
    [entry] = store.find(name)
    header = json.loads(json.dumps(entry.attributes[HEADER]))
    change(header)
    store.set(entry, "phasewright", header)
    store.close()


def test_another_toolchain_or_target_is_refused(project, cli, benches):
    said = cli("resume", "prog", "--llvm", benches(19).toolchain.bindir, status=2).stderr
    assert "the toolchain was LLVM 22" in said
    rewrite_header("prog", lambda header: header["machine"].update(cpu="Cortex-A53"))
    rewrite_header("prog", lambda header: header["llvm"].update(triple="aarch64-linux-gnu"))
    said = cli("resume", "prog", status=2).stderr
    assert "the target was aarch64-linux-gnu" in said
    assert "the target processor was Cortex-A53" in said


def test_a_newer_format_is_listed_and_refused(project, cli):
    rewrite_header("prog", lambda header: header.clear() or header.update(format=99))
    assert "newer format" in cli("list").stdout
    for command in ("resume", "summary", "report", "export", "shell"):
        assert "newer Phasewright, in format 99" in cli(command, "prog", status=2).stderr


def test_the_name_and_the_storage_are_enough(project, tmp_path_factory, monkeypatch):
    (project / "g.dot").unlink()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert len(resume("prog", trials=6, storage=project / "phasewright.db").trials) == 6
    shutil.move(project, "moved")
    os.chdir("moved")
    assert len(resume("prog", trials=8).trials) == 8
