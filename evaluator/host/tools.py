"""Run a compiler or linker under caps, and name the way it failed."""

import ctypes
import errno
import os
import re
import resource
import select
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from math import ceil
from pathlib import Path
from threading import Lock

from ..errors import MachineError
from ..files import MEGABYTE
from ..outcome import Failure, Status

Command = Sequence[str | Path]

_LARGEST_FILE = 1024 * MEGABYTE
_MESSAGE_LINES = 8
_OUT_OF_MEMORY = re.compile(r"out of memory|bad_alloc|Allocation failed|cannot allocate memory")
_CRASH_DUMP = re.compile(r"^(PLEASE submit a bug report|Stack dump).*", re.DOTALL | re.MULTILINE)
_POLL_SECONDS = 0.002
_PLAIN_MESSAGES = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LC_ALL": "C"}
# A third of a short link goes on growing the heap page by page.
_FEWER_PAGE_FAULTS = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=12000000"}
_LIBC = ctypes.CDLL(None, use_errno=True)  # conda's Python lacks os.memfd_create and os.pidfd_open
_CLOSE_ON_EXEC, _PIDFD_OPEN = 1, 434


@dataclass(frozen=True, slots=True)
class Caps:
    """Processor seconds and megabytes of address space for one step of a build."""

    seconds: float = 600
    memory: int | None = None


@dataclass(frozen=True, slots=True)
class Finished:
    stdout: bytes
    stderr: str
    seconds: float
    peak_memory: int


def memory_file() -> FileIO:
    """A file that leaves nothing behind and that, unlike a pipe, needs no reader."""
    if (handle := _LIBC.memfd_create(b"phasewright", _CLOSE_ON_EXEC)) < 0:
        raise OSError(number := ctypes.get_errno(), os.strerror(number))
    return FileIO(handle, "r+")


def contents(file: FileIO, most: int = -1) -> bytes:
    file.seek(0)
    return file.read(most)


def lower_limit(pid: int, kind: int, value: int) -> None:
    with suppress(ProcessLookupError):
        hard = resource.prlimit(pid, kind)[1]
        soft = value if hard == resource.RLIM_INFINITY else min(value, hard)
        resource.prlimit(pid, kind, (soft, hard))


def failure(returncode: int, stderr: str, caps: Caps) -> Failure:
    """Why a compiler died. Raises if the machine was to blame."""
    if os.strerror(errno.ENOSPC) in stderr or os.strerror(errno.EDQUOT) in stderr:
        raise MachineError(f"the disk is full: {brief(stderr)}")
    if -returncode in (signal.SIGKILL, signal.SIGTERM):
        raise MachineError("the compiler was killed from outside, perhaps for lack of memory")
    if -returncode in (signal.SIGXCPU, signal.SIGPROF):
        return Failure(Status.COMPILE_LIMIT, f"compiling took over {caps.seconds:.3g} s")
    if -returncode == signal.SIGXFSZ:
        return Failure(Status.COMPILE_LIMIT, "the compiler wrote over 1 GB")
    if caps.memory and _OUT_OF_MEMORY.search(stderr):
        return Failure(Status.COMPILE_LIMIT, f"compiling needed over {caps.memory} MB")
    if returncode < 0:
        cause = f"LLVM died of {signal_name(-returncode)}"
        return Failure(Status.COMPILER_CRASH, f"{cause}\n{brief(stderr)}".strip())
    return Failure(Status.COMPILE_ERROR, brief(stderr) or f"exit status {returncode}")


def signal_name(number: int) -> str:
    return f"signal {number} ({signal.strsignal(number)})"


# GNU ld does not call its own errors so. A driver's word that the linker failed comes after them.
_ERROR = re.compile(r"error:(?! ld returned| linker command failed)|undefined|multiple")


def brief(stderr: str) -> str:
    """A few lines of a tool's complaint, from its first error on."""
    lines = _CRASH_DUMP.sub("", stderr).strip().splitlines()
    errors = (i for i, line in enumerate(lines) if _ERROR.search(line))
    first = next(errors, 0)
    return "\n".join(line[:300] for line in lines[first : first + _MESSAGE_LINES])


class Tools:
    """Starts tools, from any thread, and can end all that are running."""

    def __init__(self, scratch: Path | None = None) -> None:
        self._scratch = scratch
        self._environment = {**_FEWER_PAGE_FAULTS, **os.environ, **_PLAIN_MESSAGES}
        if scratch:
            self._environment["TMPDIR"] = str(scratch)
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = Lock()
        self._stopped = False

    def start(
        self,
        command: Command,
        streams: tuple[FileIO | int, FileIO | int, FileIO],
        folder: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> subprocess.Popen[bytes]:
        """Start a process, which the caller must pass to `end`."""
        with self._lock:
            if self._stopped:
                raise MachineError("the evaluator has been closed")
            try:
                # In a group of its own, Ctrl-C cannot look like a compiler crash.
                process = subprocess.Popen(
                    command,
                    stdin=streams[0],
                    stdout=streams[1],
                    stderr=streams[2],
                    cwd=folder or self._scratch,
                    env=environment or self._environment,
                    process_group=0,
                )
            except OSError as error:
                raise MachineError(f"cannot start {command[0]}: {error.strerror}") from None
            self._running.add(process)
        lower_limit(process.pid, resource.RLIMIT_CORE, 0)
        if not environment:  # a command of the user's may write what it likes
            lower_limit(process.pid, resource.RLIMIT_FSIZE, _LARGEST_FILE)
        return process

    def end(self, process: subprocess.Popen[bytes]) -> resource.struct_rusage:
        """Kill what is left of a process and its children, and set its `returncode`."""
        with self._lock:
            self._running.discard(process)
        _kill(process)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        return usage

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in self._running:
                _kill(process)

    def run(
        self,
        command: Command,
        caps: Caps | None = None,
        stdin: bytes = b"",
        folder: Path | None = None,
    ) -> Finished:
        """Run a tool to its end. Raises `Failure` unless it succeeds."""
        caps = caps or Caps()
        with memory_file() as given, memory_file() as stdout, memory_file() as stderr:
            given.write(stdin)
            given.seek(0)
            process = self.start(command, (given, stdout, stderr), folder)
            try:
                lower_limit(process.pid, resource.RLIMIT_CPU, ceil(caps.seconds))
                if caps.memory:
                    lower_limit(process.pid, resource.RLIMIT_AS, caps.memory * MEGABYTE)
                # The wall clock only catches a tool that hangs without using the processor.
                exited = await_exit(process.pid, 60 + 10 * caps.seconds)
            finally:
                usage = self.end(process)
            complaint = contents(stderr, MEGABYTE).decode(errors="replace")
            if process.returncode:
                raise failure(process.returncode if exited else -signal.SIGXCPU, complaint, caps)
            seconds = usage.ru_utime + usage.ru_stime
            return Finished(contents(stdout), complaint, seconds, usage.ru_maxrss // 1024)


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def await_exit(pid: int, seconds: float) -> bool:
    """Wait without reaping, so that the process group's id stays ours to kill."""
    poller = select.poll()
    if (handle := _LIBC.syscall(_PIDFD_OPEN, pid, 0)) < 0:  # before Linux 5.3
        for _ in range(int(seconds / _POLL_SECONDS)):
            if os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                return True
            poller.poll(_POLL_SECONDS * 1000)
        return False
    try:
        poller.register(handle, select.POLLIN)
        return bool(poller.poll(min(seconds * 1000, 2**31 - 1)))
    finally:
        os.close(handle)
