"""One board over real SSH, with an aarch64 runner and aarch64 programs under QEMU."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from phasewright.evaluator.errors import InputError, MachineError
from phasewright.evaluator.targets.boards import session as sessions
from phasewright.evaluator.targets.boards.cross import cross_toolchain
from phasewright.evaluator.targets.boards.facts import probe
from phasewright.evaluator.targets.boards.remote import Remote
from phasewright.evaluator.targets.boards.session import Session, Throttled
from phasewright.evaluator.targets.connection import Run
from phasewright.evaluator.targets.runner import build_runner

from processes import commands_below

SOURCE = b"""#include <stdio.h>
#include <string.h>
#include <unistd.h>
int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "hang")) for (fork();;) pause();
  for (int i = 0; i < argc; i++) printf("[%s]", argv[i]);
  for (int c; (c = getchar()) != EOF;) putchar(c);
}"""
ECHO = Run(Path("echo"), ("echo",), 60, 4096, 16, send=True)
HANG = replace(ECHO, argv=("echo", "hang"))
GOVERNOR = "sys/devices/system/cpu/cpufreq/policy0/scaling_governor"


@pytest.fixture
def board(lab):
    return lab.add("pi")


@pytest.fixture
def remote(lab, board):
    return Remote("pi", str(lab.config))


@pytest.fixture
def connect(remote, toolchain, tmp_path):
    facts = probe(remote)
    cross = cross_toolchain(toolchain, facts.device)
    flags = *cross.flags, *cross.link_flags, "-x", "c", "-", "-o", tmp_path / "echo"
    subprocess.run([cross.clang, *flags], input=SOURCE, check=True)
    assert (tmp_path / "echo").read_bytes()[18] == 183  # aarch64
    with closing(Session(remote)) as session:

        def opened(governor=None):
            session.open(build_runner(cross).read_bytes(), governor)
            session.run([], {"echo": (tmp_path / "echo").read_bytes()}, [], timed=False)
            return session

        yield opened


def test_a_batch_runs_with_its_files_and_no_shell_sees_its_words(connect, board):
    words = "a b", "$(touch ~/pwned)", "'; `x` \n", "é"
    batch = [replace(ECHO, argv=("name", *words), stdin=Path("in"))]
    batch += [replace(ECHO, send=False, expect=Path(name)) for name in ("right", "in")]
    files = {"in": b"\0\xff" * 300_000, "right": b"[echo]"}
    echoed, right, wrong = connect().run(batch, files, [], timed=True)
    assert echoed.sent == "".join(f"[{w}]" for w in ("name", *words)).encode() + files["in"]
    assert (right.same, wrong.same, (board.root / "pwned").exists()) == (True, False, False)


def test_the_runner_is_uploaded_once_unless_it_is_damaged(connect, board):
    connect()
    [runner] = (board.root / "cache/phasewright").iterdir()
    first = runner.stat()
    connect()
    assert (runner.stat().st_ino, runner.stat().st_mtime_ns) == (first.st_ino, first.st_mtime_ns)
    connect().close()
    runner.write_bytes(bytes(first.st_size))
    assert connect().run([ECHO], {}, [], timed=True)[0].sent == b"[echo]"


def test_a_second_runner_must_wait_for_the_first(connect, remote, board):
    first = connect("performance")
    [runner] = (board.root / "cache/phasewright").iterdir()
    with closing(Session(remote)) as second:
        with pytest.raises(MachineError, match="a lost connection, has this board"):
            second.open(runner.read_bytes(), "performance")
        first.close()
        second.open(runner.read_bytes(), "performance")
        assert (board.root / GOVERNOR).read_text() == "performance"


def test_a_run_may_not_take_more_memory_than_the_board_has(connect, lab):
    (lab.boards["pi"].root / "proc/meminfo").write_text("MemTotal: 65536 kB\n")
    hog = Run(
        Path("/bin/sh"), ("sh", "-c", "x=$(head -c 200M /dev/zero | tr '\\0' x)"), 60, 2**30, 1
    )
    assert [ran.end for ran in connect().run([hog, ECHO], {}, [], timed=False)] == [
        "memory",
        "exit",
    ]


def test_a_candidate_that_hangs_is_ended_on_the_board(connect, lab):
    hung, after = connect().run([replace(HANG, timeout=0.5), ECHO], {}, [], timed=True)
    assert (hung.end, after.sent) == ("timeout", b"[echo]")
    assert len(lab.processes("pi")) == 1


def ssh_client(lab):
    [client] = [child for child, words in commands_below().items() if str(lab.config) in words]
    return client


@pytest.mark.parametrize("how", ["kill", "suspend"])
def test_a_dropped_or_silent_connection_ends_all_and_undoes_the_governor(
    connect, lab, board, eventually, monkeypatch, how
):
    for name, seconds in (("_PING_SECONDS", 0.2), ("_ITS_PATIENCE", 3), ("_OUR_PATIENCE", 6)):
        monkeypatch.setattr(sessions, name, seconds)
    monkeypatch.setattr("phasewright.evaluator.targets.connection._CLOSING_SECONDS", 0.1)
    session = connect("performance")
    assert (board.root / GOVERNOR).read_text() == "performance"
    with ThreadPoolExecutor() as pool:
        running = pool.submit(session.run, [HANG], {}, [], timed=True)
        eventually(lambda: len(lab.processes("pi")) == 3)
        getattr(ssh_client(lab), how)()
        assert isinstance(running.exception(), MachineError)
    eventually(lambda: not lab.leftovers("pi"))
    assert (board.root / GOVERNOR).read_text() == "ondemand\n"


@pytest.mark.parametrize(("asked", "held"), [("ondemand", "ondemand\n"), ("on", "on")])
def test_a_governor_is_left_alone_only_if_its_whole_name_was_asked_for(connect, board, asked, held):
    connect(asked)
    assert (board.root / GOVERNOR).read_text() == held


@pytest.mark.parametrize(("said", "cause"), [("0x4", "throttled"), ("0x10000", "under-voltage")])
def test_samples_are_void_if_it_throttles_during_them(connect, board, said, cause):
    session = connect()
    (board.root / "throttled").write_text(f"throttled={said}\n")
    assert session.run([ECHO], {}, [], timed=False)
    with pytest.raises(Throttled, match=cause):
        session.run([ECHO], {}, [], timed=True)
    (board.root / "throttled").write_text("throttled=0x50000\n")
    session.check_cool()
    assert session.run([ECHO], {}, [], timed=True)[0].sent == b"[echo]"


def test_a_host_key_that_is_wrong_or_unknown_is_refused(remote, lab):
    known = lab.folder / "known_hosts"
    known.write_text(f"pi {(lab.folder / 'id.pub').read_text()}")
    with pytest.raises(InputError, match="its host key has changed"):
        probe(remote)
    known.write_text("")
    with pytest.raises(InputError, match="its host key is not known"):
        probe(remote)
    assert known.read_text() == ""
