"""Builds that need LLVM and a shell, but not Phasewright. They run a study's own commands."""

import re
import shlex
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from ...evaluator.errors import InputError
from ...evaluator.files import shown_path
from ...evaluator.host.cache import cache_folder
from ...evaluator.host.tools import Command
from ...evaluator.llvm.commands import Commands
from ...evaluator.llvm.hardening import ASK_FOR_DEFAULTS, known_defaults
from ...evaluator.llvm.wrappers import wrapped_symbols
from ...evaluator.project.arguments import WITHOUT_PCH, shell_cases
from ...evaluator.project.graph import FORTIFY, IR_SUFFIXES, SOURCE_SUFFIXES, Module, still_wanted
from ...evaluator.project.regions import Assignment, Standard
from ...graphs import Candidate, Level
from ..records.footprint import TunedFile

_WORK = Path("/\0work")  # no real path has this
_FLAGS = "\0flags"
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
        executable = self._commands.executable(_WORK)
        variables = {str(executable): "$out", str(_WORK): "$work"}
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
            *self._lines(self._commands.replay(self._build, _WORK), variables),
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
        return self._around_launcher("tuned.mk")

    def cmake(self) -> str:
        return self._around_launcher("tuned.cmake")

    def _around_launcher(self, template: str) -> str:
        """Users' text is only in the launcher, which both kinds of build take as it is."""
        root = f'root=$(cd "$(cat "$state/home")"/{shlex.quote(self._root)} && pwd)'
        script = self._launcher(f'state=$(dirname "$0")\n{root}\n{_WITHOUT_STAND_INS}')
        fence = "=" * (max(map(len, re.findall("=+", script))) + 1)
        digest = sha256(script.encode(errors="replace")).hexdigest()[:12]
        return _filled(template, HEADING=self._heading, SCRIPT=script, FENCE=fence, HASH=digest)

    def _launcher(self, places: str) -> str:
        if self._graph.harness or self._graph.from_ir:
            raise InputError(f"{self._graph.name} has no build of its own to join: export it as sh")
        commands = self._commands.with_build_flags((_FLAGS, "-Qunused-arguments"))
        joined = next((module for module in commands.graph.tunable if module.parts), None)
        files = joined.parts if joined else commands.graph.tunable
        words = [self._word(each.step.source, {}) for each in files]
        steps = self._parts(commands, joined) if joined else self._each_files_steps(commands)
        ways = {lines: number for number, lines in enumerate(dict.fromkeys(steps))}
        tests = defaultdict(list)
        for number, module in enumerate(files):
            seen_as = (self._files[number].ending, self._files[number].level) if self._files else ()
            test = f"is_file {number} {ways[steps[number]]} {words[number]} {shlex.join(seen_as)}"
            tests[shlex.quote(module.step.source.name)].append(test)
        replaced = (
            f'{shlex.quote(flag)}) set -- "$@" {shlex.join(others)} && continue ;;'
            for flag, others in (commands.replaced_flags | WITHOUT_PCH).items()
        )
        seen = [
            f"check_seen {number} {words[number]}"
            for number, each in enumerate(files)
            if joined or isinstance(each.build_in(self._build), Candidate)
        ]
        is_real = bool(self._graph.command)  # whose sources may all be yet to be generated
        return _filled(
            "launcher.sh",
            HEADING=self._heading,
            PLACES=places,
            REAL="yes" * is_real,
            TOOLS=self._tools(),
            ROLES=_block(shell_cases(), 4),
            SOURCES=_block((f"{name}) {' || '.join(each)} ;;" for name, each in tests.items()), 4),
            FOUND="true" if is_real else " ||\n  ".join(f"[ -e {word} ]" for word in words),
            ASKING=shlex.join(ASK_FOR_DEFAULTS),
            DEFAULTS=_block(self._defaults(), 2),
            STEPS=_block((f"{n})\n{_block([*lines, ';;'], 6)}" for lines, n in ways.items()), 4),
            REPLACED=_block(replaced, 6),
            SUFFIXES=" | ".join(f"*{each}" for each in SOURCE_SUFFIXES if each not in IR_SUFFIXES),
            PROGRAM=shlex.quote(self._graph.link.output.name),
            SEEN=_block(seen or [":"], 2),
            WHOLE=self._whole(commands, joined) if joined else "is_whole() { false; }\n",
        )

    def _each_files_steps(self, commands: Commands) -> list[tuple[str, ...]]:
        """Most files of a large project have the same."""
        known: dict[Hashable, tuple[str, ...]] = {}

        def steps(module: Module) -> tuple[str, ...]:
            step, build = module.step, module.build_in(self._build)
            is_plain = isinstance(build, Level) and module != self._graph.tunable[0]
            if (key := (step.added, step.language) if is_plain else module) not in known:
                known[key] = self._steps(commands, module)
            return known[key]

        return list(map(steps, commands.graph.tunable))

    def _defaults(self) -> Iterator[str]:
        """The build's compiler is asked when it runs, since it may not be the one here."""
        known = known_defaults(self._commands.toolchain.triple, self._commands.toolchain.major)
        wanted = still_wanted(known.values(), self._graph.link.flags)
        for sign, flag in ((sign, flag) for sign, flag in known.items() if flag in wanted):
            add = f'defaults="$defaults {flag}"'
            add = f'case "$*" in *{FORTIFY}*) ;; *) {add} ;; esac' if FORTIFY in flag else add
            yield f"case $said in *{shlex.quote(sign)}*) {add} ;; esac"

    def _steps(self, commands: Commands, module: Module) -> tuple[str, ...]:
        """Clang writes to $out even for bitcode, since it names the dependency file after that."""
        steps, output = commands.object(module, build := module.build_in(self._build), _WORK)
        front = commands.frontend(module, _level_of(build), _WORK).output
        variables = dict.fromkeys((str(output), str(front)), "$out")
        variables |= {str(output.with_suffix(".bc")): "$out.bc", str(module.step.source): "$source"}
        warns = isinstance(build, Candidate) or module == self._graph.tunable[0]
        return *["check_llvm"] * warns, *self._lines(steps, variables)

    def _parts(self, commands: Commands, joined: Module) -> list[tuple[str, ...]]:
        """Bitcode is put aside for the link. The object serves the build's other programs."""
        build, found = joined.build_in(self._build), []
        steps = commands.object(joined, build, _WORK).commands
        for number, part in enumerate(joined.parts):
            plain, output = commands.object(part, _level_of(build), _WORK)
            lines = self._lines(
                [steps[number], *plain], {str(output): "$out", str(_WORK): "$state"}
            )
            found.append((*lines, f'ln -sf "$(realpath "$out")" "$state/{number}.object"'))
        return found

    def _whole(self, commands: Commands, joined: Module) -> str:
        steps = commands.object(joined, joined.build_in(self._build), _WORK).commands
        lines = self._lines(steps[len(joined.parts) :], {str(_WORK): "$state"})
        numbers = " ".join(map(str, range(len(joined.parts))))
        wrapped = " ".join(wrapped_symbols(self._graph.link))
        return _filled("whole.sh", NUMBERS=numbers, WRAPPED=wrapped, STEPS=_block(lines, 2))

    def _tools(self) -> str:
        major = self._version.partition(".")[0]
        return _filled("tools.sh", MAJOR=shlex.quote(major), VERSION=shlex.quote(self._version))

    def _lines(self, commands: Iterable[Command], variables: Mapping[str, str]) -> list[str]:
        return [" ".join(self._word(word, variables) for word in command) for command in commands]

    def _word(self, word: str | Path, variables: Mapping[str, str]) -> str:
        """Quoted, with a variable for each place that differs between machines."""
        toolchain, text = self._commands.toolchain, str(word)
        if "\n" in text + self._root:  # in Make, the next line could end the script
            raise InputError(f"a script cannot hold the line break in {text!r} or its folder")
        tools = {toolchain.clang: "$clang", toolchain.opt: "$opt", toolchain.llc: "$llc"}
        whole = {
            str(path): name for path, name in (tools | {toolchain.linker: "$llvm_link"}).items()
        }
        if name := (whole | {_FLAGS: "$@"}).get(text) or variables.get(text):
            return f'"{name}"'
        places = {**variables, str(self._graph.folder): "$root", str(cache_folder()): "$cache"}
        pieces = re.split(f"({'|'.join(map(re.escape, places))})(?=/|$)", text)
        return (
            "".join(
                f'"{places[piece]}"' if place % 2 else shlex.quote(piece) * bool(piece)
                for place, piece in enumerate(pieces)
            )
            or "''"
        )


def _level_of(build: Candidate | Standard) -> Level:
    return build.frontend if isinstance(build, Candidate) else Level(build)


def _block(lines: Iterable[str], indent: int) -> str:
    return "\n".join(" " * indent + line for line in lines)


def _filled(template: str, **values: str) -> str:
    text = Path(__file__).with_name(template).read_text()
    return re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], text)
