"""The clang driver for one program: how to start it, and what it makes of flags."""

import logging
import re
import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from ..errors import InputError
from ..host.tools import Command, Tools
from ..outcome import Failure
from ..project.graph import BuildGraph
from .backend import Backend, read_backend
from .hardening import in_place_of
from .system import system_flags
from .toolchain import Toolchain

log = logging.getLogger(__name__)

# Its words are quoted, and may hold line breaks.
_COMMAND = re.compile(r'^(?: "(?:\\.|[^"\\])*")+$', re.MULTILINE)
# Even a dry run starts these, to find a graphics card, and flags from anyone could name them.
_TOOLS_SINCE = {"--amdgpu-arch-tool": 14, "--nvptx-arch-tool": 16, "--offload-arch-tool": 21}


class Clang:
    """It compiles nothing itself."""

    def __init__(self, toolchain: Toolchain, graph: BuildGraph, tools: Tools) -> None:
        self._toolchain, self._graph, self._tools = toolchain, graph, tools
        self._from_ir = graph.from_ir

    def start(self, flags: Sequence[str]) -> Command:
        """The start of a command."""
        toolchain, graph = self._toolchain, self._graph
        # Compiling ignores some flags, and linking others; -Werror must not make that fatal.
        more = ["-Qunused-arguments"] if "-Werror" in flags else []
        system: Sequence[str] = ()
        if self._from_ir:
            more.append("-Wno-override-module")
        elif not graph.harness:
            # Or __FILE__, and so the code, would depend on where the project lies.
            more.append(f"-fmacro-prefix-map={graph.folder}/=")
            system = system_flags(toolchain)
        # A project's own build says what it is for, in its flags.
        target = () if graph.command else toolchain.flags
        return [toolchain.clang, *system, *target, *flags, *more]

    def expand(self, command: Command) -> list[list[str]]:
        """The commands that the driver would run for `command`."""
        major = self._toolchain.major
        inert = (f"{flag}=/dev/null" for flag, since in _TOOLS_SINCE.items() if major >= since)
        dry_run = [*command, *inert, "-Qunused-arguments", "-###"]
        try:
            said = self._tools.run(dry_run, folder=self._graph.folder).stderr
        except Failure as failure:
            raise _refusal(str(failure)) from None
        commands, rest = _COMMAND.findall(said), _COMMAND.sub("", said)
        if "error: " in rest or not commands:
            raise _refusal(rest)
        # Inside its quotes, clang escapes $ as well, which shlex leaves in place.
        return [[word.replace("\\$", "$") for word in shlex.split(each)] for each in commands]

    def backend(self, source: Path, flags: Sequence[str]) -> Backend:
        command = [*self.start(flags), "-O2", "-c", source, "-o", "out.o"]
        return read_backend(self.expand(command)[0], self._toolchain.major, self._from_ir)

    def lacking(self, flags: Iterable[Sequence[str]]) -> set[str]:
        """Those of a build with GCC that clang does not have."""
        given = {flag for each in flags for flag in each if flag.startswith(("-f", "-m"))}
        given -= {"-mllvm"}
        if not (given and self._has_unknown(sorted(given))):
            return set()
        return {flag for flag in given if self._has_unknown([flag])}

    def replacements(self, flags: Iterable[Sequence[str]]) -> dict[str, tuple[str, ...]]:
        """For each flag that it lacks, those that it gets."""
        found = {flag: in_place_of(flag) for flag in sorted(self.lacking(flags))}
        if left_out := [flag for flag, others in found.items() if not others]:
            log.warning("Leaving out what clang does not have: %s", " ".join(left_out))
        return found

    def _has_unknown(self, flags: Sequence[str]) -> bool:
        try:
            self.expand([*self.start(flags), "-c", "-xc", "-"])
        except InputError as error:
            return "unknown argument" in str(error)
        return False


def _refusal(said: str) -> InputError:
    errors = (line for line in said.splitlines() if "error: " in line)
    return InputError(f"clang refuses the flags: {next(errors, said)}")
