"""This machine as a place to run binaries, through the C runner."""

import logging
import os
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, cast

from ..cache import writable_cache
from ..errors import MachineError
from ..llvm.toolchain import Toolchain
from ..outcome import Failure
from ..program import MEGABYTE
from ..tools import Tools, contents, memory_file

log = logging.getLogger(__name__)

_SOURCE = Path(__file__).with_name("runner.c")
End = Literal["exit", "signal", "timeout"]


@dataclass(frozen=True, slots=True)
class Run:
    """One run. Standard output is written to `save`, or compared with `expect`."""

    executable: Path
    argv: tuple[str, ...]
    timeout: float
    memory: int
    output: int
    folder: Path | None = None
    stdin: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    exit_status: int = 0
    save: Path | None = None
    expect: Path | None = None
    core: int | None = None  # wraps around the cores that the target has

    def encode(self) -> bytes:
        fields: list[tuple[str, object]] = [
            ("exe", self.executable),
            ("timeout", round(self.timeout * 1e9)),
            ("memory", self.memory * MEGABYTE),
            ("output", self.output * MEGABYTE),
            ("cwd", self.folder),
            ("stdin", self.stdin),
            ("status", self.exit_status),
            ("save", self.save),
            ("expect", self.expect),
            ("core", self.core),
            *(("arg", argument) for argument in self.argv),
            *(("env", f"{name}={value}") for name, value in self.environment.items()),
        ]
        return os.fsencode("".join(f"{k}={v}\0" for k, v in fields if v is not None) + "\0")


@dataclass(frozen=True, slots=True)
class Ran:
    """`code` is the exit status or the signal. `kernel` is the time that a harness reported."""

    end: End
    code: int
    wall: float
    kernel: float | None
    output_size: int
    same: bool
    detail: str


def build_runner(toolchain: Toolchain) -> Path:
    """The runner, compiled once for each version of its source and each toolchain."""
    key = sha256(_SOURCE.read_bytes() + os.fsencode(toolchain.clang)).hexdigest()[:16]
    runner = writable_cache("runners") / f"{toolchain.triple}-{key}"
    if not runner.exists():
        with TemporaryDirectory(dir=runner.parent) as folder:
            built = Path(folder, "runner")
            _compile_runner(toolchain, built)
            built.replace(runner)
    return runner


def _compile_runner(toolchain: Toolchain, output: Path) -> None:
    tools = Tools(output.parent)
    command = (toolchain.clang, "-O2", "-s", _SOURCE, "-o", output)
    with suppress(Failure):
        tools.run([*command, "-static"])
        return
    try:
        tools.run(command)
    except Failure as failure:
        raise MachineError(
            f"{toolchain.clang} cannot build a C program:\n{failure}\n"
            "Install a linker and the C library's headers (on Debian: binutils and libc6-dev)."
        ) from None
    log.info("There is no static C library, so the runner is linked dynamically")


class LocalTarget:
    """Takes over `scratch`: the runner deletes it when closed, or when this process dies."""

    def __init__(self, toolchain: Toolchain, scratch: Path) -> None:
        runner = build_runner(toolchain)
        self._stderr = memory_file()
        try:
            self._process = subprocess.Popen(
                [runner, scratch],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=os.environ | {"TMPDIR": str(scratch)},
                start_new_session=True,
            )
        except OSError as error:
            raise MachineError(f"cannot start the runner {runner}: {error.strerror}") from None

    def run(self, batch: Sequence[Run]) -> list[Ran]:
        """Run each in turn."""
        return [self._run(run) for run in batch]

    def close(self) -> None:
        for stream in filter(None, (self._process.stdin, self._process.stdout, self._stderr)):
            with suppress(BrokenPipeError):
                stream.close()
        self._process.wait()

    def _run(self, run: Run) -> Ran:
        assert self._process.stdin
        assert self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(run.encode())
            self._process.stdin.flush()
        reply = self._process.stdout.readline().decode()
        if not reply:
            cause = contents(self._stderr).decode(errors="replace").strip() or "it was killed"
            raise MachineError(f"the runner stopped: {cause}")
        end, *numbers = reply.split()
        code, wall, kernel, size, same, length = map(int, numbers)
        detail = self._process.stdout.read(length).decode(errors="replace").strip()
        if end == "error":
            raise MachineError(
                f"cannot start the program: {detail}. "
                "If programs may not run from the temporary folder, set TMPDIR to another."
            )
        reported = max(kernel, 1) / 1e9 if kernel >= 0 else None
        return Ran(cast(End, end), code, wall / 1e9, reported, size, bool(same), detail)
