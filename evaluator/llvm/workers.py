"""Keep one libLLVM worker for each compiling thread, and replace those that die."""

import marshal
import resource
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..errors import MachineError
from ..files import MEGABYTE
from ..host.tools import Caps, Tools, contents, failure, lower_limit, memory_file
from ..outcome import Failure, Status
from . import worker

# LLVM leaks a little, and a huge module leaves the heap huge.
_MOST_JOBS = 2000
_MOST_PRIVATE_MEMORY = 150 * MEGABYTE


class Unsupported(Exception):
    """libLLVM cannot do this as opt or llc would."""


class _Worker:
    def __init__(self, library: Path, tools: Tools) -> None:
        self._tools = tools
        self._stderr = memory_file()
        self._jobs = 0
        self.alive = True
        command = [sys.executable, "-I", "-S", worker.__file__, str(library)]
        self._process = tools.start(command, (subprocess.PIPE, subprocess.PIPE, self._stderr))
        try:
            loaded, cause = self._receive()
        except EOFError:
            loaded, cause = False, "the worker did not start"
        if not loaded:
            self.close()
            raise Unsupported(cause)

    @property
    def used(self) -> bool:
        return self._jobs > 0

    def call(self, action: str, caps: Caps, arguments: tuple[Any, ...]) -> bytes:
        assert self._process.stdin
        self._stderr.truncate(self._stderr.seek(0))
        memory = caps.memory * MEGABYTE if caps.memory else sys.maxsize
        lower_limit(self._process.pid, resource.RLIMIT_AS, memory)
        try:
            self._process.stdin.write(marshal.dumps((action, caps.seconds, *arguments)))
            self._process.stdin.flush()
            done, result = self._receive()
        except (EOFError, BrokenPipeError):
            stderr = contents(self._stderr, MEGABYTE).decode(errors="replace")
            self.close()
            raise failure(self._process.returncode, stderr, caps) from None
        self._jobs += 1
        if self._jobs >= _MOST_JOBS or self._private_memory() > _MOST_PRIVATE_MEMORY:
            self.close()
        if isinstance(result, bytes) and done:
            return result
        if result == worker.UNSUPPORTED:
            raise Unsupported
        raise Failure(Status.COMPILE_ERROR, str(result))

    def close(self) -> None:
        if self.alive:
            self.alive = False
            self._tools.end(self._process)
            for stream in filter(None, (self._process.stdin, self._process.stdout, self._stderr)):
                with suppress(BrokenPipeError):
                    stream.close()

    def _receive(self) -> tuple[bool, bytes | str]:
        assert self._process.stdout
        done, result = marshal.load(self._process.stdout)
        return done, result

    def _private_memory(self) -> int:
        _, resident, shared, *_ = Path(f"/proc/{self._process.pid}/statm").read_text().split()
        return (int(resident) - int(shared)) * resource.getpagesize()


class Workers:
    """A worker dies with the thread that started it, so call this from lasting threads only."""

    def __init__(
        self,
        library: Path | None,
        tools: Tools,
        elsewhere: Callable[..., bytes | None] | None = None,
    ) -> None:
        """`elsewhere` is offered each call first, and gives None for those that it leaves."""
        self._elsewhere = elsewhere
        self._library = library
        self._tools = tools
        self._workers: dict[int, _Worker] = {}
        self.unavailable = "" if library else "there is no libLLVM beside opt"

    def call(self, action: str, caps: Caps, *arguments: object) -> bytes:
        """Run a method of `worker.Library`. Raises `Failure` or `Unsupported`."""
        if self._elsewhere and (answer := self._elsewhere(action, caps, *arguments)) is not None:
            return answer
        own = self._own()
        used = own.used
        try:
            return own.call(action, caps, arguments)
        except Failure as error:
            # An earlier job may have damaged the process, so only a fresh one can convict.
            if error.status is not Status.COMPILER_CRASH or not used:
                raise
        except MachineError:
            pass  # killed from outside, which is worth one more try
        return self._own().call(action, caps, arguments)

    def probe(self) -> str:
        """Why libLLVM cannot be used, or nothing."""
        with suppress(Unsupported):
            self._own()
        return self.unavailable

    def close(self) -> None:
        for each in self._workers.values():
            each.close()

    def _own(self) -> _Worker:
        if self.unavailable or not self._library:
            raise Unsupported
        thread = threading.get_ident()
        if thread not in self._workers or not self._workers[thread].alive:
            try:
                self._workers[thread] = _Worker(self._library, self._tools)
            except Unsupported as cause:
                self.unavailable = f"{self._library} cannot be used: {cause}"
                raise
        return self._workers[thread]
