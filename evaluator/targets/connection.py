"""Talk to a runner, on this machine or at the far end of a command such as ssh."""

import os
import select
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, cast

from ..errors import InputError, MachineError
from ..files import MEGABYTE
from ..host.tools import Command, contents, memory_file
from .counters import Event

End = Literal["exit", "signal", "timeout", "memory", "rejected"]
WORK = "work"  # the folder, in a runner's own, that it restores for each run
_VALUES = "stdin", "expect", "core", "cpu", "clean", "place", "shell", "check", "emulator"
_SWITCHES = "send", "harnessed", "fifo", "bundle", "errors", "notes", "written"
_CLOSING_SECONDS = 5
_BAD_SETTINGS = {
    "there is no core": "Choose another --core.",
    "FIFO scheduling": "--fifo needs root, or an rtprio limit of 2 in /etc/security/limits.conf.",
}


def request(*fields: tuple[str, object]) -> bytes:
    return os.fsencode("".join(f"{k}={v}\0" for k, v in fields if v is not None) + "\0")


@dataclass(frozen=True, slots=True)
class Run:
    """One run. Its output is compared with `expect`, and with `send` comes back unless it is equal.

    With `clean`, it starts in a fresh copy of that folder, and `folder`, `place` and `files` are
    relative to the copy. The runner's first comment has more. A `harnessed` program starts and
    stops the `events` itself, and flushes before each call.
    """

    executable: Path
    argv: tuple[str, ...]
    timeout: float
    memory: int
    output: int
    folder: Path | None = None
    stdin: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    exit_status: int = 0
    expect: Path | None = None
    core: int | None = None  # wraps around the cores that the target has
    cpu: int | None = None  # as the kernel numbers them, and in place of `core`
    send: bool = False
    harnessed: bool = False
    events: tuple[Event, ...] = ()
    flush: int = 0  # megabytes
    fifo: bool = False
    clean: Path | None = None
    place: Path | None = None
    shell: str | None = None
    check: str | None = None
    check_timeout: float = 0
    bundle: bool = False
    files: tuple[Path, ...] = ()
    errors: bool = False
    notes: bool = False
    written: bool = False
    libraries: tuple[Path, ...] = ()  # folders of the copy, in which a lane has the loader look
    emulator: Path | None = None  # a QEMU for Linux programs, which starts the executable

    def encode(self) -> bytes:
        return request(
            ("exe", self.executable),
            ("timeout", round(self.timeout * 1e9)),
            ("check_timeout", round(self.check_timeout * 1e9)),
            ("memory", (self.memory + self.flush) * MEGABYTE),
            ("output", self.output * MEGABYTE),
            ("cwd", self.folder),
            ("status", self.exit_status),
            ("flush", self.flush * MEGABYTE or None),
            *((name, getattr(self, name)) for name in _VALUES),
            *((name, 1) for name in _SWITCHES if getattr(self, name)),
            *(("event", f"{event.type}:{event.config}") for event in self.events),
            *(("file", path) for path in self.files),
            *(("arg", argument) for argument in self.argv),
            *(("env", f"{name}={value}") for name, value in self.environment.items()),
        )


@dataclass(frozen=True, slots=True)
class Ran:
    """`code` is the exit status or the signal. `kernel` is the time that a harness reported.

    `memory` is the peak, in bytes. `counts` has one for each event, or None where it could not be
    counted.
    """

    end: End
    code: int
    wall: float
    kernel: float | None
    memory: int
    same: bool
    detail: str
    counts: tuple[int | None, ...] = ()
    sent: bytes | None = None
    processor: float = 0.0  # seconds

    @property
    def wrote_too_much(self) -> bool:
        return self.end == "signal" and self.code == signal.SIGXFSZ

    @property
    def met_a_cap(self) -> bool:
        return self.end in ("timeout", "memory") or self.wrote_too_much


class Connection:
    """Raises MachineError if the runner stops, or is silent for `patience` seconds."""

    def __init__(
        self, command: Command, environment: Mapping[str, str], patience: float | None = None
    ) -> None:
        self._patience = patience
        self._stderr = memory_file()
        self._received = bytearray()
        self._sending = threading.Lock()
        try:
            self._process = subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._stderr,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise MachineError(f"cannot start {command[0]}: {error.strerror}") from None
        assert self._process.stdin
        assert self._process.stdout
        self._to, self._from = self._process.stdin, self._process.stdout
        os.set_blocking(self._to.fileno(), False)

    def run(self, batch: Sequence[Run], first: bytes = b"") -> list[Ran]:
        """One round trip. `first` has requests that get no reply."""
        self.send(first + b"".join(run.encode() for run in batch))
        return self.replies(batch)

    def replies(self, batch: Sequence[Run]) -> list[Ran]:
        """To runs that have been sent."""
        replies = [self._reply(run) for run in batch]
        for error in (reply for reply in replies if isinstance(reply, str)):
            for start, remedy in _BAD_SETTINGS.items():
                if error.startswith(start):
                    raise InputError(f"{error}. {remedy}")
            raise MachineError(
                f"cannot start the program: {error}. "
                "If programs may not run from the temporary folder, set TMPDIR to another."
            )
        return [reply for reply in replies if isinstance(reply, Ran)]

    def send(self, data: bytes) -> None:
        left = memoryview(data)
        with self._sending, suppress(BrokenPipeError):  # the next reply says why
            while left:
                self._await(self._to.fileno(), select.POLLOUT)
                left = left[self._to.write(left) or 0 :]

    def line(self) -> bytes:
        while (end := self._received.find(b"\n")) < 0:
            self._receive()
        return self._take(end + 1)[:-1]

    def close(self) -> None:
        with self._sending:
            self._to.close()
        self._from.close()
        try:
            self._process.wait(self._patience and _CLOSING_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._stderr.close()

    def _reply(self, run: Run) -> Ran | str:
        while not (line := self.line()):
            pass  # a sign of life
        end, *numbers = line.decode().split()
        code, wall, busy, kernel, memory, same, length, *counts = map(int, numbers)
        while len(self._received) < length:
            self._receive()
        tail = self._take(length)
        clean = (end, code) == ("exit", run.exit_status)
        sent = tail if run.send and clean and not same else None
        detail = tail.decode(errors="replace").strip() if sent is None else ""
        if end == "error":
            return detail
        reported = max(kernel, 1) / 1e9 if kernel >= 0 else None
        counted = tuple(count if count >= 0 else None for count in counts)
        measured = wall / 1e9, reported, memory * 1024
        return Ran(
            cast(End, end), code, *measured, bool(same), detail, counted, sent, max(busy, 1) / 1e9
        )

    def _receive(self) -> None:
        self._await(self._from.fileno(), select.POLLIN)
        if not (data := self._from.read(MEGABYTE)):
            said = contents(self._stderr).decode(errors="replace").strip()
            raise MachineError(f"the runner stopped: {said or 'it was killed'}")
        self._received += data

    def _take(self, size: int) -> bytes:
        taken = bytes(self._received[:size])
        del self._received[:size]
        return taken

    def _await(self, descriptor: int, event: int) -> None:
        poller = select.poll()
        poller.register(descriptor, event)
        if not poller.poll(self._patience and self._patience * 1000):
            raise MachineError(f"no answer for {self._patience:.0f} s")
