"""Run one of the user's shell commands in a copy of the project."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from ..host.tools import Tools, await_exit

# The pipe closes when this process dies, however it does, and that ends the command's group.
_TIED = 'exec 3<&0 </dev/null; (read -r _ <&3; kill 0) & sh -c "$1" 3<&- <"$2" >"$3"'
_GLANCE_SECONDS = 0.05
_LINES_SHOWN, _BYTES_READ = 20, 2**14


def run_shell(
    tools: Tools,
    command: str,
    folder: Path,
    environment: Mapping[str, str],
    log: Path,
    goes_on: Callable[[], bool],
    streams: tuple[Path | str, Path | str] | None = None,
) -> int:
    """Its exit status. It is ended once `goes_on` says no.

    All that it prints goes to `log`, unless `streams` names its standard input and output.
    """
    script = _TIED if streams else _TIED.removesuffix(' <"$2" >"$3"')
    reading, writing = os.pipe()
    with os.fdopen(reading), os.fdopen(writing, "w"), log.open("ab", buffering=0) as file:
        words = ["sh", "-c", script, "sh", command, *(streams or ())]
        given = {**environment, "PWD": str(folder)}
        process = tools.start(words, (reading, file, file), folder, given)
        try:
            while not await_exit(process.pid, _GLANCE_SECONDS) and goes_on():
                pass
        finally:
            tools.end(process)
    return process.returncode


def last_lines(log: Path) -> str:
    with log.open("rb") as file:
        with suppress(OSError):  # it is shorter
            file.seek(-_BYTES_READ, os.SEEK_END)
        lines = file.read().decode(errors="replace").splitlines()
    return "\n".join(f"  {line[:300]}" for line in lines[-_LINES_SHOWN:])
