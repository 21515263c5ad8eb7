"""Whole studies on boards: real sshd, real Ray, and aarch64 programs under QEMU."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from phasewright.studies import load, tune

from processes import commands_below

SIZE = "--objective", "size", "--dataset", "mini"
GOVERNOR = "sys/devices/system/cpu/cpufreq/policy0/scaling_governor"


def until(process, text):
    said, deadline = "", time.monotonic() + 300
    for line in process.stderr:
        said += line
        if text in line:
            return said
        if time.monotonic() > deadline:
            break
    pytest.fail(f"it never said {text!r}:\n{said}")


def actors(process):
    below = commands_below(process.pid, recursive=True).items()
    return [child for child, words in below if "".join(words).startswith("ray::Session")]


def assert_each_failure_is_its_orders_own(cli, lab, trials):
    """A timed search differs from run to run, and may meet an order that really fails."""
    # The compile cap is on processor time, which does not repeat, and no board has a say in it.
    for trial in trials[~trials.status.isin(["ok", "compile-limit"])].itertuples():
        words = [trial.program, *SIZE, "--passes", ",".join(trial.phases)]
        words += "--frontend", trial.frontend, "--codegen", trial.codegen
        words += (f"--option={name}={value}" for name, value in trial.options.items())
        again = cli.json("eval", *words, *lab.flags("pi1"))
        assert again["status"] == trial.status, trial


def test_three_boards_finish_several_kernels_through_failures(
    cli, here, lab, count_trials, eventually
):
    for name in ("pi1", "pi2", "pi3"):
        lab.add(name)
    words = "atax", "gemm", "--dataset", "mini", "--name", "s", "--samples", 2
    words += "--trials", 9999  # so that every failure lands in the search
    process = cli.start("tune", *words, "--governor", "performance", *lab.flags())
    eventually(lambda: count_trials("s", "phasewright.db"))
    eventually(lambda: set(load("s").trials.board) >= set(lab.boards))
    lab.pull_the_plug("pi2")
    until(process, "[emulated: ")
    until(process, "pi2 is lost")
    lab.boards["pi2"].start()
    until(process, "pi2 is back")
    for actor in actors(process):
        actor.kill()
    assert "raylet" not in until(process, "its actor died") + until(process, "is back")
    before = count_trials("s", "phasewright.db")
    eventually(lambda: count_trials("s", "phasewright.db") > before)
    process.send_signal(signal.SIGINT)
    stdout, stderr = process.communicate()
    assert process.returncode == 130, stderr
    total = count_trials("s", "phasewright.db") + 4
    process = cli.start("resume", "s", "--trials", total, *lab.flags())
    shown, said = process.communicate()
    assert process.returncode == 0, said
    assert "raylet" not in stdout + stderr + shown + said
    assert "These timings say nothing about a real board" in shown
    study = load("s")
    trials, run = study.trials, study.trials[~study.trials.duplicate]
    assert list(trials.groupby("program").size()) == [total, total]
    assert set(run[run.status == "ok"].board) == set(lab.boards)
    assert trials.emulated.all() and study.results.emulated.all()
    assert "emulated Raspberry Pi 3" in cli("list").stdout
    for name in ("pi1", "pi3"):
        eventually(lambda name=name: not lab.leftovers(name))
        assert (lab.boards[name].root / GOVERNOR).read_text() == "ondemand\n"
    assert_each_failure_is_its_orders_own(cli, lab, trials)
    lab.close()
    cli("build", "s", "--program", "gemm", "-o", "gemm")
    assert (here / "gemm").read_bytes()[18] == 183  # aarch64


def test_an_order_that_rounds_differently_on_a_pi_is_right(cli, lab):
    lab.add("pi1")
    # Interleaving splits the fused multiply-adds of a sum.
    order = "loop-rotate gvn instcombine simplifycfg loop-unroll loop-versioning licm dse licm"
    words = "eval", "atax", *SIZE, "--passes", f"{order} loop-vectorize", *lab.flags()
    words += "--option", "force-vector-interleave=2"
    split = cli.json(*words)
    assert split["status"] == "ok"
    cli.shell(split["replay"])
    objdump = Path(split["replay"][0].split()[0]).with_name("llvm-objdump")
    assert b"fmul" in subprocess.check_output([objdump, "-d", cli.folder / "atax.tuned.o"])


def test_a_wrong_sum_on_a_pi_is_still_caught(cli, lab, case):
    lab.add("pi1")
    text = case("carried").graph.sources[0].read_text().replace("int *", "double *")
    text = text.replace("int a[200], b[200], k = 3", "double a[200], b[200], k = 0.3")
    (cli.folder / "sums.c").write_text(text.replace("unsigned s", "double s").replace("%u", "%a"))
    order = "sroa instcombine simplifycfg loop-rotate licm loop-versioning-licm licm gvn"
    words = "eval", "sums.c", *SIZE, "--llvm", 19, *lab.flags()
    wrong = cli.json(*words, "--passes", f"{order} instcombine loop-vectorize")
    assert wrong["status"] == "wrong-output"


def test_a_binary_that_brings_its_board_down_is_named_and_the_study_goes_on(cli, lab):
    lab.add("pc", model=None)
    (cli.folder / "fell.c").write_text(
        "#include <signal.h>\n#include <stdio.h>\n#include <unistd.h>\n"
        "int main(void) {\n"
        "  int k = 1;\n"
        "#ifdef __OPTIMIZE__\n"
        "  if (!__builtin_constant_p(k)) kill(getppid(), SIGKILL); /* the board's runner */\n"
        "#endif\n"
        '  puts("fine");\n'
        "}\n"
    )
    (cli.folder / "orders.txt").write_text("lower-constant-intrinsics\nsroa instcombine\n")
    done = cli("tune", "fell.c", "--objective", "size", "--orders", "orders.txt", *lab.flags())
    assert "of fell (lower-constant-intrinsics), which brings boards down" in done.stderr
    trials = load("fell", storage=cli.folder / "phasewright.db").trials
    assert list(trials.status) == ["run-crash", "ok"]


def test_however_it_stops_nothing_is_left_and_it_resumes_exactly(
    cli, here, lab, count_trials, eventually
):
    """Its boards are this machine, so a study without boards must give the same trials."""
    for name in ("one", "two"):
        lab.add(name, model=None)

    def under_way(*words):
        before, process = count_trials("s", "phasewright.db"), cli.start(*words, "--trials", 9999)
        eventually(lambda: count_trials("s", "phasewright.db") > before)
        return process

    def all_is_quiet():
        return not (cli.leftovers() or lab.leftovers("one") or lab.leftovers("two"))

    process = under_way("tune", "atax", *SIZE, "--name", "s", *lab.flags())
    [folder] = {
        word.split("/ray/session_")[0].rpartition("=")[2]
        for words in commands_below(process.pid).values()
        for word in words
        if word.startswith("--session_dir=")
    }
    process.kill()
    process.communicate()
    eventually(lambda: all_is_quiet() and not Path(folder).exists())

    process = under_way("resume", "s", "--board", "two")
    os.killpg(process.pid, signal.SIGINT)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    eventually(all_is_quiet)

    process = under_way("resume", "s", "--board-wait", "1s")
    lab.pull_the_plug("two")
    stderr = process.communicate()[1]
    assert process.returncode == 1
    assert "Waiting up to 1 s" in stderr
    assert "To carry on: phasewright resume s" in stderr
    assert "no board answers" in cli("resume", "s", status=1).stderr

    study = load("s")
    same = {"outstanding": study.settings["outstanding"], "trials": len(study.trials)}
    local = tune("atax", objective="size", dataset="mini", **same).trials
    columns = ["phases", "status", "size", "duplicate"]
    assert study.trials[columns].equals(local[columns])


def test_a_comparison_runs_on_boards(cli, lab):
    lab.add("pi")
    words = "compare", "atax", "--strategies", "walk,genetic", "--repeats", 1, "--time", "0.3s"
    process = cli.start(*words, *SIZE, "--no-explain", "--max-length", 6, *lab.flags(), "--json")
    found = json.loads(process.communicate()[0])
    assert all(each["trials"] and each["seconds"] >= 0.3 for each in found["strategies"])
    assert "emulated Raspberry Pi 3" in found["settings"]["target"]
    assert "say nothing about a real board" in found["warnings"][0]


CLUSTER = """
import json, os, sys
from phasewright.evaluator.targets.boards.cluster import live_nodes, own_node, ray_started

with ray_started(nodes=2):
    import ray
    [other] = [node["NodeID"] for node in live_nodes() if node["NodeID"] != own_node()]
    token = {key: value for key, value in os.environ.items() if key.startswith("RAY_AUTH")}
    print(json.dumps([ray.get_runtime_context().gcs_address, other, token]), flush=True)
    sys.stdin.read()
"""
# The driver alone sees its sources and its scratch folder.
PRIVATE = 'mount -t tmpfs own "$TMPDIR" && cp prog.c "$TMPDIR/own.c" && exec "$@" "$TMPDIR/own.c"'


def test_a_cluster_of_two_nodes_compiles_and_measures(cli, program):
    program('for (int i = 0; i < argc * 9; i++) printf("%d", i * i);')
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **pipes) as cluster:
        address, other, token = json.loads(cluster.stdout.readline())
        words = "tune", "--objective", "size", "--trials", 16, "--llvm", 22, "--json"
        local = json.loads(cli(*words, "prog.c").stdout)["results"][0]
        stranger = token | {"RAY_AUTH_TOKEN": "0" * 64}
        cli.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", PRIVATE, "sh"]
        assert "cannot join" in cli(*words, "--ray", address, status=2, **stranger).stderr
        spread = cli(*words, "--ray", address, **token)
        assert "Other nodes did" in spread.stderr
        measured = cli(*words, "--ray", address, "--board", f"ray:{other[:8]}", **token)
        assert "Other nodes did" not in measured.stderr
        cli.wrapper, own = [], ("--build", "make prog CFLAGS=-O2", "--run", "./prog")
        real = cli(*words, *own, "--ray", address, "--name", "real", **token)
        assert "Other nodes did" in real.stderr
        assert json.loads(real.stdout)["results"][0]["own"]["speedup"] >= 1
    for ran in (spread, measured):
        assert json.loads(ran.stdout)["results"][0]["metrics"]["size"] == local["metrics"]["size"]
    trials = load("own-2", storage=cli.folder / "phasewright.db").trials
    assert set(trials.board[trials.status == "ok"]) == {f"ray:{other[:8]}"}


def test_a_wrong_host_key_or_another_model_is_refused_before_any_work(cli, lab):
    for name, model in (("a", "3"), ("b", "4"), ("c", "3")):
        lab.add(name, model)
    said = cli("tune", "gemm", *lab.flags(), status=2).stderr
    assert "Model B Plus (cortex-a53, aarch64): --board a --board c" in said
    assert "Pi 4 Model B (cortex-a72, aarch64): --board b" in said
    known = lab.folder / "known_hosts"
    known.write_text(known.read_text().replace("a ssh", "x ssh").replace("b ssh", "a ssh"))
    said = cli("tune", "gemm", *lab.flags("a", "c"), status=2).stderr
    assert "board a: its host key has changed" in said
    assert list(cli.folder.iterdir()) == []


def test_check_reports_each_board_and_how_to_mend_it(cli, lab):
    (lab.add("pi", "5").root / "throttled").write_text("throttled=0x50000")
    lab.add("pc", model=None)
    lab.add("off").stop()
    report = cli.json("boards", "check", *lab.boards, "--ssh-config", lab.config, status=1)
    pi, pc, off = ({c["name"]: c for c in board["checks"]} for board in report["boards"])
    assert [board["ok"] for board in report["boards"]] == [True, True, False]
    assert "emulated Raspberry Pi 5 Model B (cortex-a76" in pi["model"]["found"]
    assert "--governor performance" in pi["governor"]["advice"]
    assert "since it started: under-voltage, throttled" in pi["throttling"]["found"]
    assert "(emulated)" in pi["timing noise"]["found"]
    assert "page-faults" in pi["counters"]["found"].partition("missing")[2]
    assert "page-faults" in pc["counters"]["found"].partition("missing")[0]
    assert "refused" in off["connection"]["found"]


def test_a_pi_whose_sudo_wants_a_password_or_that_slows_from_60_degrees(cli, lab):
    for name in "34":
        root = lab.add(f"pi{name}", name).root
        (zone := root / "sys/class/thermal/thermal_zone0").mkdir(parents=True)
        (zone / "temp").write_text("61000\n")
    (root / "tools/sudo").write_text("#!/bin/sh\necho a password is required >&2\nexit 1\n")
    (root / "tools/sudo").chmod(0o755)
    (root / GOVERNOR).unlink()
    (root / GOVERNOR).symlink_to("/proc/sys/kernel/ostype")  # which not even root may write
    report = cli.json("boards", "check", *lab.boards, "--ssh-config", lab.config)
    three, four = ({c["name"]: c["advice"] for c in b["checks"]} for b in report["boards"])
    assert ("60 C" in three["temperature"], four["temperature"]) == (True, "")
    assert "password" not in three["governor"]
    assert "-t pi4 'sudo chown" in four["governor"]
    words = "eval", "atax", *SIZE, "--passes", "O2", "--governor", "performance", *lab.flags("pi4")
    assert "-t pi4 'sudo chown" in cli(*words, status=2).stderr


def test_users_can_emulate_boards_and_evaluate_an_order_there(cli, eventually):
    process = cli.start("boards", "emulate", 1, "--pi", 4)
    command = next(line for line in process.stdout if "phasewright tune" in line).split()
    evaluation = cli.start("eval", *command[2:], "--passes", "O2", "--objective", "size", "--json")
    result = json.loads(evaluation.communicate()[0])
    assert (result["status"], result["emulated"]) == ("ok", True)
    assert result["code"] == result["baselines"]["O2"]["code"]
    assert "-mcpu=cortex-a72" in result["replay"][0]
    process.terminate()
    assert process.wait() == 0
    eventually(lambda: not cli.leftovers())


def test_a_counter_can_be_the_objective(cli, here):
    words = "--objective", "task-clock", "--counters", "page-faults", "--dataset", "mini"
    said = cli("tune", "atax", *words, "--trials", 16).stdout
    assert "task-clock  page-faults" in said
    trials = load("atax").trials
    assert (trials["task-clock"] > 0).all()
    assert trials["page-faults"].notna().all()
    assert trials.time.isna().all()


def test_a_comparison_by_printed_metrics_runs_on_a_board(cli, lab):
    lab.add("pi")
    (cli.folder / "own.c").write_text(
        '#include <stdio.h>\nint main(void) { puts("1200"); fputs("right", stderr); }\n'
    )
    words = "--printed-metrics", "--strategies", "walk,random", "--trials", 2, "--repeats", 1
    found = cli.json("compare", "own.c", *words, *lab.flags())
    assert [each["speedup"] for each in found["strategies"]] == [1, 1]
    [result] = cli.json("resume", "compare-own,strategy=walk,seed=0")["results"]
    assert (result["metrics"]["cycles"], result["emulated"]) == (1200, True)
