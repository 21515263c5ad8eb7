import os
import subprocess
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from elftools.elf.elffile import ELFFile

from phasewright.evaluator.errors import MachineError
from phasewright.evaluator.targets.connection import Run
from phasewright.evaluator.targets.runner import build_runner


def shell(script, **more):
    return replace(Run(Path("/bin/sh"), ("sh", "-c", script), 60, 4096, 16), **more)


def test_the_runner_is_static(toolchain):
    with build_runner(toolchain).open("rb") as file:
        assert not list(ELFFile(file).iter_segments("PT_INTERP"))


def test_arguments_input_folder_and_environment_arrive_untouched(bench, tmp_path):
    (tmp_path / "in").write_bytes(b"\0\xff\n")
    words = ("", "a b", "x=y\n", "é$(z)")
    run = shell("", folder=tmp_path, stdin=tmp_path / "in", send=True)
    script = 'cat; pwd; echo "$KEY"; printf "[%s]" "$@"'
    run = replace(run, argv=("sh", "-c", script, "sh", *words), environment={"KEY": "v=1"})
    [ran] = bench.target.runner.run([run])
    expected = b"\0\xff\n" + f"{tmp_path}\nv=1\n{''.join(f'[{w}]' for w in words)}".encode()
    assert (ran.end, ran.code, ran.sent, ran.kernel) == ("exit", 0, expected, None)


def test_output_is_compared_byte_for_byte(bench, tmp_path):
    (tmp_path / "right").write_text("a\nb\n")
    texts = "a\\nb\\n", "a\\nb", "a\\nb\\n\\n", "a\\nc\\n", ""
    runs = bench.target.runner.run(
        [shell(f"printf '{t}'", expect=tmp_path / "right") for t in texts]
    )
    assert [ran.same for ran in runs] == [True, False, False, False, False]
    assert runs[3].detail == 'line 2 is "c" where "b" was expected'


def test_a_reported_time_and_a_chosen_core(bench):
    run = shell("nproc; echo 1500 >&$PHASEWRIGHT_REPORT_FD", send=True)
    for core, cores in ((5, 1), (None, len(os.sched_getaffinity(0)))):
        [ran] = bench.target.runner.run([replace(run, core=core)])
        assert (ran.kernel, int(ran.sent)) == (1.5e-6, cores)


@pytest.mark.parametrize(("tail", "end"), [("", "exit"), ("sleep 600", "timeout")])
def test_even_a_daemon_does_not_outlive_its_run(bench, tmp_path, tail, end):
    script = f"setsid sh -c 'echo $$ >pid; exec sleep 600' & until [ -s pid ]; do :; done; {tail}"
    [ran] = bench.target.runner.run([shell(script, folder=tmp_path, timeout=2 if tail else 60)])
    assert ran.end == end
    assert not psutil.pid_exists(int((tmp_path / "pid").read_text()))


def test_a_closed_input_ends_the_run_and_deletes_the_folder(toolchain, tmp_path, eventually):
    folder, pid = tmp_path / "owned", tmp_path / "pid"
    (folder / "deep").mkdir(parents=True)
    (folder / "deep" / "link").symlink_to(tmp_path)
    runner = subprocess.Popen([build_runner(toolchain), folder], stdin=subprocess.PIPE, bufsize=0)
    runner.stdin.write(shell("echo $$ >pid; exec sleep 600", folder=tmp_path, timeout=600).encode())
    child = int(eventually(lambda: pid.exists() and pid.read_text()))
    runner.stdin.close()
    assert runner.wait(60) == 0
    assert not psutil.pid_exists(child)
    assert list(tmp_path.iterdir()) == [pid]


def test_a_program_that_cannot_start_is_not_an_outcome(bench, tmp_path):
    with pytest.raises(MachineError, match="No such file"):
        bench.target.runner.run([shell("", executable=tmp_path / "absent")])
    assert bench.target.runner.run([shell("exit 7")])[0].code == 7


@pytest.mark.parametrize(
    "damage",
    [
        "echo more >>a; touch new deep/new",
        "rm -r a deep",
        "cp -p a old; echo y >a; touch -r old a",
        "rm a; mkdir a; rm -r deep; ln -s / deep",
        "mv deep/b a; chmod 0 deep .",
    ],
)
def test_each_run_starts_from_a_clean_copy(bench, tmp_path, damage):
    (tmp_path / "deep" / "empty").mkdir(parents=True)
    (tmp_path / "a").write_text("x\n")
    (tmp_path / "deep" / "b").write_text("z\n")
    look = shell("find . -printf '%p %m %y\\n' | sort; cat a deep/b", clean=tmp_path, send=True)
    before, damaging, after = bench.target.runner.run([look, shell(damage, clean=tmp_path), look])
    assert damaging.code == 0
    assert before.sent == after.sent
    assert before.sent.endswith(b"x\nz\n")
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["a", "b", "deep", "empty"]
