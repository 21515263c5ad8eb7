"""The small C program that starts, caps and times each run, on every target."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Protocol

from ..errors import InputError, MachineError
from ..host.cache import built_entry
from ..host.tools import Command, Tools
from ..llvm.toolchain import Toolchain
from ..outcome import Failure
from .connection import Connection, Ran, Run, request
from .counters import Event

log = logging.getLogger(__name__)

_FILES = "runner.c", "machine.c", "machine.h", "folder.c", "folder.h"
_SOURCES = [Path(__file__).with_name(name) for name in _FILES]
GOVERNORS = "/sys/devices/system/cpu/cpufreq/policy*/scaling_governor"
# Until the next start. Pi OS asks for a password for sudo, which nobody could type in a study.
UNLOCK_GOVERNORS = f'sudo chown "$USER" {GOVERNORS}'


class Runner(Protocol):
    """`name` is a board's, or None for this machine. `events` are the counters that it may have."""

    name: str | None
    events: Mapping[str, Event]

    def run(self, batch: Sequence[Run]) -> list[Ran]:
        """Run each in turn. Paths are this machine's."""
        ...


def build_runner(toolchain: Toolchain) -> Path:
    """The runner, compiled once for each version of its source and each toolchain."""
    recipe = os.fsencode(repr([toolchain.clang, toolchain.flags]))
    key = sha256(b"".join(map(Path.read_bytes, _SOURCES)) + recipe).hexdigest()[:16]
    return built_entry(f"runner-{toolchain.triple}-{key}", partial(_compile_runner, toolchain))


def _compile_runner(toolchain: Toolchain, output: Path) -> None:
    tools, flags = Tools(output.parent), (*toolchain.flags, *toolchain.link_flags, "-O2", "-s")
    command: Command = (
        toolchain.clang,
        *flags,
        *(s for s in _SOURCES if s.suffix == ".c"),
        "-o",
        output,
    )
    with suppress(Failure):
        tools.run([*command, "-static"])
        return
    try:
        tools.run(command)
    except Failure as failure:
        raise MachineError(
            f"{toolchain.clang} cannot build a C program for {toolchain.triple}:\n{failure}\n"
            "Install a linker and the C library's headers (on Debian: binutils and libc6-dev)."
        ) from None
    log.info("There is no static C library, so the runner is linked dynamically")


def set_governor(
    link: Connection,
    files: Sequence[str],
    governor: str,
    machine: str,
    unlock: str = UNLOCK_GOVERNORS,
) -> None:
    """The runner puts the old one back when it ends, however that comes about."""
    if not files:
        raise InputError(f"{machine} has no frequency governor to set")
    for file in files:
        link.send(request(("set", file), ("to", governor)))
        if link.line() != b"done":
            raise InputError(
                f"cannot set the governor of {machine} to {governor}: that needs a governor of "
                f"this name, and the right to set it. If sudo wants a password, run: {unlock}"
            )
