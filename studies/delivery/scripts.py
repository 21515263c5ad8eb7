"""Builds that need LLVM and a shell, but not Phasewright. They run a study's own commands."""

import re
import shlex
from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path

from ...evaluator.chips import CHIPS
from ...evaluator.errors import InputError
from ...evaluator.files import shown_path
from ...evaluator.llvm.commands import Commands
from ...evaluator.project.graph import Module
from ...evaluator.project.regions import Assignment
from ..records.footprint import TunedFile
from .launcher import Launcher
from .shell_words import WORK, ShellWords, filled

# Or the launcher would find itself, where Make has put it in the compilers' place.
_WITHOUT_STAND_INS = 'PATH=$(printf %s "$PATH" | sed "s|[^:]*/[.]phasewright/bin:||g")'
_FIND_ROOT = 'root=$(cd "$(dirname "$0")"/{} && pwd)'


class Scripts:
    """Each is for a file in the folder `home`, and finds the project from there."""

    def __init__(
        self,
        commands: Commands,
        build: Assignment,
        heading: str,
        version: str,
        home: Path,
        files: Sequence[TunedFile] = (),
    ):
        """For a project's own build, `files` has one for each step."""
        self._files = files
        self._commands, self._build, self._version = commands, build, version
        self._graph = graph = commands.graph
        self._heading = "\n".join(f"# {line}" for line in heading.splitlines())
        self._root = shown_path(graph.folder.resolve(), home.resolve())
        self._words = ShellWords(commands.toolchain, graph.folder, self._root)

    @property
    def modules(self) -> list[Module]:
        """Those that the launcher compiles, by its number for each."""
        return [module for module in self._graph.files if module.step.tunable]

    def shell(self) -> str:
        if self._graph.command:
            raise InputError(
                f"{self._graph.name} is built by its own command: export a recipe, for "
                "phasewright apply, or a file for Make or CMake"
            )
        executable = self._commands.executable(WORK)
        variables = {str(executable): "$out", str(WORK): "$work"}
        lines = [
            "#!/bin/sh",
            self._heading,
            "# Usage: sh THIS-FILE [EXECUTABLE]",
            "set -eu",
            _FIND_ROOT.format(shlex.quote(self._root)),
            f"out=${{1:-{shlex.quote(executable.name)}}}",
            "case $out in /*) ;; *) out=$PWD/$out ;; esac",
            'if [ -s "$out" ] && ! { [ -x "$out" ] && head -c 4 "$out" | grep -q ELF; }; then',
            '  echo "error: $out exists and is not an executable, so it is kept" >&2 && exit 1',
            "fi",
            self._tools(),
            "find_llvm",
            "check_llvm",
            "work=$(mktemp -d)",
            "trap 'rm -r \"$work\"' EXIT",
            'cd "$root"',
            *self._words.lines(self._commands.replay(self._build, WORK), variables),
        ]
        return "\n".join(lines) + "\n"

    def launcher(self) -> str:
        state = 'state=$(cd "$(dirname "$0")" && pwd)/.phasewright'
        return self._launcher(f"{_FIND_ROOT.format(shlex.quote(self._root))}\n{state}")

    def for_applying(self) -> str:
        """It lies in a folder of its own, in which it leaves a note of each compile."""
        root = shlex.quote(str(self._graph.folder))
        return self._launcher(f"root={root}\nstate=${{0%/*}}\nnotes=yes")

    def make(self) -> str:
        """A Makefile for firmware often names its cross compiler in a variable of its own."""
        names = {name for chip in CHIPS.values() if chip.is_bare for name in chip.family.compilers}
        names |= {name.replace("gcc", "g++") for name in names}
        cross = sorted(names) if self._commands.is_firmware else ()
        return self._around_launcher("tuned.mk", COMPILERS=" ".join(cross))

    def cmake(self) -> str:
        return self._around_launcher("tuned.cmake")

    def _around_launcher(self, template: str, **more: str) -> str:
        """Users' text is only in the launcher, which both kinds of build take as it is."""
        root = f'root=$(cd "$(cat "$state/home")"/{shlex.quote(self._root)} && pwd)'
        script = self._launcher(f'state=$(dirname "$0")\n{root}\n{_WITHOUT_STAND_INS}')
        fence = "=" * (max(map(len, re.findall("=+", script))) + 1)
        digest = sha256(script.encode(errors="replace")).hexdigest()[:12]
        return filled(
            template, HEADING=self._heading, SCRIPT=script, FENCE=fence, HASH=digest, **more
        )

    def _launcher(self, places: str) -> str:
        if self._graph.harness or self._graph.from_ir:
            raise InputError(f"{self._graph.name} has no build of its own to join: export it as sh")
        launcher = Launcher(self._commands, self._build, self._files, self._words)
        return launcher.text(HEADING=self._heading, PLACES=places, TOOLS=self._tools())

    def _tools(self) -> str:
        major = self._version.partition(".")[0]
        return filled("tools.sh", MAJOR=shlex.quote(major), VERSION=shlex.quote(self._version))
