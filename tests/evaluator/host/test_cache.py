import os
import subprocess
import sys

import pytest

FILL = """
import sys
from phasewright.evaluator.host.cache import entry_path
(path := entry_path(sys.argv[1])).mkdir()
(path / "data").write_bytes(bytes(10 * 2**20))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def cache(cli, tmp_path):
    cli.env["PHASEWRIGHT_CACHE"] = str(folder := tmp_path / "cache")
    return folder


def user_of(name, cache):
    environment = os.environ | {"PHASEWRIGHT_CACHE": str(cache)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    process = subprocess.Popen([sys.executable, "-c", FILL, name], env=environment, **pipes)
    process.stdout.readline()
    return process


def names(cli):
    return [entry["name"].partition("-")[0] for entry in cli.json("cache", "show")["entries"]]


def test_clearing_spares_what_is_in_use_and_what_is_not_ours(cli, cache):
    assert "holds 0.0 of at most 10 GB" in cli("cache", "show").stdout
    user_of("idle", cache).communicate()
    (cache / "notes").mkdir()
    with user_of("busy", cache):
        assert "Did you mean 'idle'" in cli("cache", "clear", "idel", status=2).stderr
        assert "no entry" in cli("cache", "clear", "notes", status=2).stderr
        assert cli.json("cache", "clear") == {"deleted": ["idle"], "in_use": ["busy"]}
    assert cli("cache", "clear").stdout == "Deleted busy.\n"
    assert sorted(path.name for path in cache.iterdir()) == ["locks", "notes"]


def test_an_addition_evicts_what_was_used_longest_ago(cli, cache, toolchain):
    with user_of("busy", cache):
        for name in ("old", "new"):
            user_of(name, cache).communicate()
        cli("doctor", "--llvm", toolchain.bindir, PHASEWRIGHT_CACHE_GB=str(25 / 1024))
    assert names(cli) == ["busy", "new", "runner"]
    assert "not 'lots'" in cli("cache", "show", status=2, PHASEWRIGHT_CACHE_GB="lots").stderr


def test_an_llvm_that_is_named_by_its_folder_counts_as_in_use(cli, cache, toolchain, eventually):
    (bindir := cache / "llvm-22" / "bin").mkdir(parents=True)
    (bindir.parent / "phasewright-complete").touch()
    for tool in ("clang", "opt", "llc"):
        (bindir / tool).write_text(f'#!/bin/sh\nexec "{getattr(toolchain, tool)}" "$@"\n')
        (bindir / tool).chmod(0o755)
    study = cli.start("tune", "atax", "--objective=size", "--time=10m", f"--llvm={bindir}")
    try:
        eventually((cli.folder / "phasewright.db").exists)
        stdout, _ = cli.start("cache", "clear", "llvm-22").communicate()
    finally:
        study.terminate()
        study.communicate()
    assert "running command uses: llvm-22" in stdout
