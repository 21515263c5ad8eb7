"""Input past a stated limit, and a system that is not supported, get a plain message."""

import json
import os
import subprocess
import sys

import pytest

from phasewright.evaluator.errors import MachineError
from phasewright.evaluator.llvm.conda import llvm_specs

FILES = {
    "long.txt": "gvn " * 2001,
    "deep.txt": "function(" * 33 + "gvn" + ")" * 33,
    "wide.txt": "gvn" + " " * 10**6,
    "many.json": json.dumps({"nodes": [{"id": f"p{n}"} for n in range(2001)], "edges": []}),
}
MEGABYTES = {"big.toml": 5, "big.dot": 3, "big.json": 65, "big.json.gz": 257, "big.csv": 513}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("graph build --orders long.txt", "at most 2000 phases"),
        ("graph build --orders deep.txt", "more than 32 deep"),
        ("graph build --orders wide.txt", "at most 1,000,000 characters"),
        ("graph show many.json", "1 to 2000"),
        ("propose --cardinality [1,10001]", "over 10,000 values"),
        ("run big.toml", "larger than 4 MB"),
        ("tune big.toml", "larger than 4 MB"),
        ("verify big.json", "larger than 64 MB"),
        ("run /dev/zero", "larger than 4 MB"),
        ("graph show big.dot", "larger than 2 MB"),
        ("graph show big.json", "larger than 64 MB"),
        ("model show big.json.gz", "larger than 256 MB"),
        ("import big.csv", "larger than 512 MB"),
    ],
)
def test_past_a_limit(cli, command, message):
    if (name := command.split()[-1]) in FILES:
        (cli.folder / name).write_text(FILES[name])
    elif name in MEGABYTES:
        with (cli.folder / name).open("wb") as sparse:
            sparse.truncate(MEGABYTES[name] * 2**20)
    assert message in cli(*command.split(), status=2).stderr


@pytest.mark.parametrize(
    "use",
    ["from phasewright.studies.cli import main; main()", "from phasewright.studies import tune"],
)
def test_windows_is_told_before_an_import_fails(use):
    pretend = "import sys; sys.platform = 'win32'; sys.modules.update(fcntl=None, resource=None)"
    done = subprocess.run(
        [sys.executable, "-c", f"{pretend}; {use}"], capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.endswith("runs only on Linux, and this is win32. Use WSL 2.\n")
    assert ("Traceback" in done.stderr) == ("import tune" in use)


@pytest.mark.parametrize(
    ("function", "answer", "message"),
    [("machine", "riscv64", "no LLVM for riscv64"), ("libc_ver", ("", ""), "without glibc")],
)
def test_a_linux_that_conda_forge_lacks_is_told_to_bring_llvm(
    monkeypatch, function, answer, message
):
    monkeypatch.setattr(f"platform.{function}", lambda: answer)
    with pytest.raises(MachineError, match=f"{message}.*--llvm"):
        llvm_specs(22)


def test_names_that_the_terminal_or_the_storage_cannot_hold(cli, program):
    def tune(name, status):
        [source] = program('puts("1");', name).graph.sources
        words = "tune", source, "--objective=size", "--trials=2"
        process = cli.start(*words, PYTHONIOENCODING="ascii")
        shown = "".join(process.communicate())
        assert process.returncode == status, shown
        return shown

    assert "stored as 't\\xe4lly'" in tune("tälly", 0)
    assert "is not UTF-8: rename it" in tune(os.fsdecode(b"t\xe4lly"), 2)


def test_a_word_like_no_phase_gets_no_guess(cli):
    (cli.folder / "o.txt").write_text("gvn 65")
    assert cli("graph", "build", "--orders=o.txt", status=2).stderr.endswith("no phase '65'.\n")
