import itertools
import json
import os
import re
import shutil
import signal
import subprocess

import optuna
import pytest

from phasewright.evaluator.build.linker import Linker
from phasewright.evaluator.llvm.commands import Commands
from phasewright.evaluator.outcome import Failure, Status
from phasewright.studies import InputError, Watcher, load, tune

from places import ROOT

SIZE = "--objective", "size"
RESULT_KEYS = {"program", "baseline", "verdict", "speedup", "interval", "phases", "pipeline"}


def stored(cli, name):
    return optuna.load_study(study_name=name, storage=f"sqlite:///{cli.folder}/phasewright.db")


def output_of(cli, *command, **more):
    return subprocess.check_output(command, cwd=cli.folder, stderr=subprocess.DEVNULL, **more)


@pytest.mark.quick
def test_a_size_study_from_search_to_executable(cli):
    study = cli.json("tune", "ludcmp", "--trials", 150, "--dataset", "mini", *SIZE)
    [result] = study["results"]
    assert (study["study"], study["trials"], result["verdict"]) == ("ludcmp", 150, "improved")
    assert result.keys() >= RESULT_KEYS
    smallest = min(level["metrics"]["size"] for level in result["baselines"].values())
    assert result["speedup"] == smallest / result["metrics"]["size"] > 1
    assert len(result["phases"]) < 25

    trials = stored(cli, "ludcmp").trials
    assert len(trials) == 150
    assert all(Status(t.user_attrs["status"]) and "phases" in t.user_attrs for t in trials)
    assert stored(cli, "ludcmp").best_value == result["metrics"]["size"]

    cli.shell(result["replay"])
    assert cli.json("build", "ludcmp", "-o", "built")["metrics"] == result["metrics"]
    assert (cli.folder / "built").read_bytes() == (cli.folder / "ludcmp.tuned").read_bytes()
    assert re.fullmatch(rb"(\w+ [0-9a-f]{16}\n){4}", output_of(cli, "./built"))

    settings = "--frontend", result["frontend"], "--codegen", result["codegen"], "--dataset", "mini"
    options = [f"--option={name}={value}" for name, value in result["options"].items()]
    again = cli.json("eval", "ludcmp", "--passes", result["pipeline"], *settings, *options, *SIZE)
    assert again["code"] == result["code"]

    [listed] = cli.json("list")["studies"]
    assert (listed["trials"], listed["speedup"]) == (150, pytest.approx(result["speedup"]))
    assert "finished" in cli("list").stdout


def test_a_gain_in_time_is_confirmed_on_fresh_runs(cli, program):
    # Every level sleeps, and few mutants do not: a gain that no noise can hide.
    top = "static int helper(int x) { return __builtin_constant_p(x); }"
    body = """
    #ifdef __OPTIMIZE__
      if (helper(1))
    #endif
        usleep(30000);
      puts("done");"""
    program(body, top=top)
    ran = cli("tune", "prog.c", "--trials", 32)
    assert re.search(r"improved: \S+x as fast as -O\w \(90% interval \S+ to \S+", ran.stdout)
    assert all(f"\n-{level} " in ran.stdout for level in ("O0", "O1", "O2", "O3", "Os", "Oz"))
    assert all(f"/{tool} " in ran.stdout for tool in ("clang", "opt", "llc"))
    assert "32 trials, best so far" in ran.stderr
    result = stored(cli, "prog").user_attrs["result"]
    assert 1 < result["interval"][0] <= result["speedup"] <= result["interval"][1]
    assert len(result["confirmation"]["samples"]) >= 10


@pytest.mark.parametrize("llvm", [14, 19, 22])
def test_no_improvement_delivers_the_baseline(cli, program, llvm):
    program('puts("hello");')
    [result] = cli.json("tune", "prog.c", "--trials", 5, "--llvm", llvm)["results"]
    assert (result["verdict"], result["speedup"]) == ("no-improvement", 1)
    assert result["interval"] == [1, 1]
    assert f"-{result['baseline']} -c" in result["replay"][0]
    assert "which nothing beat" in cli("build", "prog", "-o", "hello").stdout
    assert output_of(cli, "./hello") == b"hello\n"


def test_the_seed_decides_a_size_search_whatever_the_jobs(cli):
    def search(name, *flags):
        cli("tune", "atax", "--dataset", "mini", "--name", name, *SIZE, *flags)
        trials = [trial.user_attrs for trial in stored(cli, name).trials]
        return [trial | {"details": trial["details"] | {"elapsed": 0}} for trial in trials]

    longer = search("three", "--trials", 48, "--jobs", 3)
    assert search("one", "--trials", 40, "--jobs", 1) == longer[:40]
    assert search("other", "--trials", 40, "--seed", 1) != longer[:40]


def test_a_study_goes_on_past_miscompiles(cli):
    source = ROOT / "tests/cases/bigstack.c"
    space = "--phases", "sroa lcssa reassociate", "--max-length", 6  # it crashes without sroa
    search = "--strategy=random", "--trials=32"
    [result] = cli.json("tune", source, *search, *space, *SIZE)["results"]
    assert result["statuses"]["run-crash"] > 0
    assert result["trials"] == 32
    failed = [t for t in stored(cli, "bigstack").trials if t.user_attrs["status"] != "ok"]
    assert {trial.state.name for trial in failed} == {"FAIL"}


def test_several_files_flags_arguments_and_input_with_awkward_paths(cli, clang):
    folder = cli.folder / "mon projét $x"
    (folder / "inc").mkdir(parents=True)
    (folder / "inc/util.h").write_text("#include <stdio.h>\nint twice(int);")
    (folder / "main.c").write_text(
        """#include "util.h"
        int main(int argc, char **argv) {
          printf("%s %d", argv[1], twice(getchar() + K));
          return 4;
        }"""
    )
    (folder / "util.c").write_text("int twice(int x) { return 2 * x; }")
    subprocess.run([clang, "-O1", "-c", "-emit-llvm", "util.c"], cwd=folder, check=True)
    (cli.folder / "in.txt").write_text("A")
    sources = f"{folder.name}/util.bc", f"{folder.name}/main.c"
    flags = "--cflags", f"-O2 -Werror -DK=1 '-I{folder.name}/inc'", "--args", "'a b'"
    flags += "--stdin", "in.txt", "--exit-status", 4
    [result] = cli.json("tune", *sources, *flags, "--trials", 20, *SIZE)["results"]
    assert result["program"] == "main"
    cli.shell(result["replay"])
    storage, home = cli.folder / "phasewright.db", cli.folder
    cli.folder = folder  # a study remembers where it was started
    cli("build", "main", "--storage", storage, "-o", home / "built")
    for name in ("built", "main.tuned"):
        ran = subprocess.run([home / name, "a b"], input=b"A", capture_output=True)
        assert (ran.stdout, ran.returncode) == (b"a b 132", 4)


def test_several_programs_and_names_that_never_collide(cli, program):
    program('puts("x");', name="atax")
    words = "tune", "atax", "atax.c", "--trials", 2, "--dataset", "mini", "--model", "none", *SIZE
    said = cli(*words).stdout
    assert "geometric mean 1.000x, median 1.000x" in said
    assert len(stored(cli, "atax-and-1-more/atax-2").trials) == 2
    assert cli.json(*words)["study"] == "atax-and-1-more-2"
    assert "already has a study" in cli(*words, "--name", "atax-and-1-more", status=2).stderr
    assert "atax, atax-2" in cli("build", "atax-and-1-more", "-o", "x", status=2).stderr


def test_a_time_budget_ends_the_search(cli):
    study = cli.json("tune", "atax", "--time", "1s", "--dataset", "mini", *SIZE)
    assert study["results"][0]["seconds"] >= 1
    assert stored(cli, "atax").user_attrs["phasewright"]["settings"]["trials"] is None


def test_build_refuses_changed_code_and_spares_other_files(cli, program):
    program('puts("one");')
    cli("tune", "prog.c", "--trials", 2, *SIZE)
    assert "not an executable" in cli("build", "prog", "-o", "prog.c", status=2).stderr
    assert "Did you mean 'prog'?" in cli("build", "prig", "-o", "x", status=2).stderr
    program('puts("two");')
    assert "the source prog.c has changed" in cli("build", "prog", "-o", "x", status=2).stderr
    assert not (cli.folder / "x").exists()


@pytest.mark.parametrize("lto", [None, False])
def test_an_edit_during_the_study_is_not_taken_for_a_gain(program, tmp_path, caplog, lto):
    class Editor(Watcher):
        def stage(self, _, activity):
            if activity in ("choosing finalists", "building the smallest again"):
                program('puts("x");')

    [source] = program('puts("x");').graph.sources
    # Something that the search can gain on, so that there is a finalist.
    shutil.copy(ROOT / "examples/programs/interpreter.c", source)
    storage = tmp_path / "x.db"
    with caplog.at_level("INFO"), pytest.raises(InputError, match="source or header changed"):
        tune(source, objective="size", trials=40, storage=storage, lto=lto, watcher=Editor())
    study = load("prog", storage=storage)
    assert (len(study.results), len(study.trials)) == (0, 40)
    assert "stored as 'prog'" in caplog.text


def test_a_program_may_print_when_it_was_compiled(cli, program):
    program('puts(__DATE__ " " __TIME__);')
    [result] = cli.json("tune", "prog.c", "--trials", 5, *SIZE)["results"]
    assert result["statuses"] == {"ok": 5}
    cli("build", "prog", "-o", "later")
    assert re.fullmatch(rb"\w{3} [ \d]\d \d{4} [\d:]{8}\n", output_of(cli, "./later"))


def test_phases_that_the_flags_turn_off_stay_off(cli):
    flags = "--cflags", "-fno-vectorize -fno-tree-slp-vectorize", "--dataset", "mini"
    cli("tune", "gemm", "--trials", 64, *flags, *SIZE)
    used = {phase for trial in stored(cli, "gemm").trials for phase in trial.user_attrs["phases"]}
    assert "gvn" in used
    assert not [phase for phase in used if "vectoriz" in phase]


def test_a_read_only_storage_can_be_read(cli, program):
    program('puts("x");')
    (shelf := cli.folder / "on the shelf?").mkdir()
    storage = "--storage", shelf / "old.db"
    cli("tune", "prog.c", "--trials", 2, *SIZE, *storage)
    (shelf / "old.db").chmod(0o444)
    shelf.chmod(0o555)
    if os.geteuid() == 0:  # root heeds permissions only without this capability
        cli.wrapper = ["setpriv", "--bounding-set=-dac_override"]
    assert cli.json("list", *storage)["studies"][0]["trials"] == 2
    cli("build", "prog", "-o", "built", *storage)
    assert "cannot write the storage" in cli("tune", "prog.c", *storage, status=2).stderr
    shelf.chmod(0o755)


def test_an_interruption_outside_a_study_is_json_too(cli, program, eventually):
    program(f'fclose(fopen("{cli.folder}/started", "w")); pause();')
    process = cli.start("eval", "prog.c", "--passes", "gvn", "--json")
    eventually((cli.folder / "started").exists)
    os.killpg(process.pid, signal.SIGINT)
    assert json.loads(process.communicate()[0]) == {"error": "interrupted"}
    assert (process.returncode, cli.leftovers()) == (130, [])


def test_the_example_works(cli):
    shutil.copy(ROOT / "examples/life.c", cli.folder)
    assert cli.json("tune", "life.c", "--args", "40", "--trials", 16)["trials"] == 16


@pytest.fixture
def running(cli, eventually):
    """An endless study, once it has stored some trials."""
    process = cli.start("tune", "gemm", "--trials", 10**6, "--dataset", "mini", "--json")
    for line in process.stderr:
        if re.search(r"trials, best so far \S+, [\d:]+ left", line):
            break
    yield process
    process.kill()
    process.wait()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_shows_the_best_so_far(cli, running, number):
    os.killpg(running.pid, number)  # as a terminal does
    stdout, stderr = running.communicate()
    assert (running.returncode, "Traceback" in stderr, cli.leftovers()) == (130, False, [])
    study = json.loads(stdout)
    assert (study["interrupted"], study["results"]) == (True, [])
    assert study["best_so_far"]["estimate"] >= 1
    assert study["trials"] == len(stored(cli, "gemm").trials) > 0
    cli.shell(study["best_so_far"]["replay"])
    assert "unconfirmed" in cli("build", "gemm", "-o", "x").stderr


def test_a_kill_keeps_the_trials_and_leaves_nothing_else(cli, running, eventually):
    assert len(cli.processes()) > 2
    running.kill()
    running.wait()
    eventually(lambda: not cli.leftovers())
    [study] = cli.json("list")["studies"]
    assert study["trials"] > 0
    assert study["state"] == "unfinished"


@pytest.mark.parametrize("objective", ["size", "size,time"])
def test_an_order_whose_code_varies_is_never_delivered(here, monkeypatch, caplog, objective):
    real, turns = Commands.optimise, itertools.count()

    def fickle(self, unit, candidate, *files):
        order = candidate.order[: None if next(turns) % 2 else 0]
        return real(self, unit, candidate.with_order(order), *files)

    given = {"objective": objective, "dataset": "mini", "explain": False}
    given |= {"strategy": "portfolio", "leave_out": "none", "trials": 16}
    assert tune("2mm", **given).results.verdict[0] == "improved"
    monkeypatch.setattr(Commands, "optimise", fickle)
    with caplog.at_level("INFO"):
        assert tune("2mm", **given).results.verdict[0] == "no-improvement"
    assert "differs from build to build" in caplog.text


def test_a_size_leader_that_is_right_only_when_spliced_costs_no_result(here, monkeypatch):
    given = {"objective": "size", "dataset": "mini", "trials": 60, "explain": False}
    [leader] = tune("symm", **given).trials.nsmallest(1, "size").code
    link = Linker.link

    def linked_wrongly(self, code, layout=0):
        if code.identity == leader:
            raise Failure(Status.LINK_ERROR, "the linker refuses it")
        return link(self, code, layout)

    monkeypatch.setattr(Linker, "link", linked_wrongly)
    study = tune("symm", **given)
    assert study.trials.nsmallest(1, "size").code.item() == leader
    assert study.results.verdict[0] == "improved"
    assert study.results["size"][0] >= study.trials["size"].min()
