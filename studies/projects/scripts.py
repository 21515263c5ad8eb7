"""Builds that need LLVM and a shell, but not Phasewright. Their commands are the recipe's own."""

import re
import shlex
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path

from ...evaluator.cache import cache_folder
from ...evaluator.errors import InputError
from ...evaluator.llvm.recipe import WHOLE, Recipe
from ...evaluator.program import IR_SUFFIXES, SOURCE_SUFFIXES, Buildable, shown_path
from ...evaluator.tools import Command
from ...graphs import Candidate, Level

_WORK = Path("/\0work")  # no real path has this
_FLAGS = "\0flags"
_FIND_ROOT = 'root=$(cd "$(dirname "$0")"/{} && pwd)'


class Scripts:
    """Each is for a file in the folder `home`, and finds the project from there."""

    def __init__(self, recipe: Recipe, build: Buildable, heading: str, version: str, home: Path):
        self._recipe, self._build, self._version = recipe, build, version
        self._program = program = recipe.program
        self._heading = "\n".join(f"# {line}" for line in heading.splitlines())
        self._root = shown_path(program.folder.resolve(), home.resolve())

    def shell(self) -> str:
        executable = self._recipe.executable(_WORK)
        variables = {str(executable): "$out", str(_WORK): "$work"}
        lines = [
            "#!/bin/sh",
            self._heading,
            "# Usage: sh THIS-FILE [EXECUTABLE]",
            "set -eu",
            _FIND_ROOT.format(shlex.quote(self._root)),
            f"out=${{1:-{shlex.quote(executable.name)}}}",
            "case $out in /*) ;; *) out=$PWD/$out ;; esac",
            self._tools(),
            "find_llvm",
            "check_llvm",
            "work=$(mktemp -d)",
            "trap 'rm -r \"$work\"' EXIT",
            'cd "$root"',
            *self._lines(self._recipe.replay(self._build, _WORK), variables),
        ]
        return "\n".join(lines) + "\n"

    def launcher(self) -> str:
        state = 'state=$(cd "$(dirname "$0")" && pwd)/.phasewright'
        return self._launcher(f"{_FIND_ROOT.format(shlex.quote(self._root))}\n{state}")

    def make(self) -> str:
        root = self._root.replace("$", "$$").replace("#", "\\#")
        script = self._launcher('root=$(cd "$1" && pwd) state=$(dirname "$0")\nshift')
        start = "sh $(call phasewright_quote,$(CURDIR)/.phasewright/cc) $(phasewright_root)"
        compilers = (
            f"override {name} := {start} '$(filter-out -%,$({name}))' $(filter -%,$({name}))\n"
            for name in ("CC", "CXX")
        )
        return (
            f"{self._heading}\n"
            "# Include it at the end of a Makefile that compiles with $(CC) or $(CXX), or run\n"
            "# make -f Makefile -f THIS-FILE. It needs GNU Make 4.\n"
            "phasewright_file := $(lastword $(MAKEFILE_LIST))\n"
            "phasewright_quote = '$(subst ','\\'',$1)'\n"
            "phasewright_root := $(call phasewright_quote,"
            f"$(if $(filter /%,$(phasewright_file)),,$(CURDIR)/)$(dir $(phasewright_file)){root})\n"
            f"define phasewright_launcher\n{script}endef\n"
            "$(shell mkdir -p .phasewright)\n"
            "$(file >.phasewright/cc,$(value phasewright_launcher))\n"
            f"{''.join(compilers)}"
            ".EXTRA_PREREQS += $(phasewright_file)\n"
        )

    def cmake(self) -> str:
        script = self._launcher('root=$(cd "$1" && pwd) state=$(dirname "$0")\nshift')
        root = re.sub(r'([\\"$;])', r"\\\1", self._root)
        kinds = ["COMPILER", *["LINKER"] * (WHOLE in self._recipe.units)]
        launchers = (
            f"set(CMAKE_{language}_{kind}_LAUNCHER ${{phasewright_launcher}})\n"
            for kind in kinds
            for language in ("C", "CXX")
        )
        return (
            f"{self._heading}\n"
            "# Include it after project() and before the targets, or configure with\n"
            "# -DCMAKE_PROJECT_INCLUDE=THIS-FILE. It needs CMake 3.21, and Make or Ninja.\n"
            "include_guard(GLOBAL)\n"
            f'file(WRITE "${{CMAKE_BINARY_DIR}}/phasewright/cc" [=====[\n{script}]=====])\n'
            "set(phasewright_launcher\n"
            f'    sh "${{CMAKE_BINARY_DIR}}/phasewright/cc" "${{CMAKE_CURRENT_LIST_DIR}}/{root}")\n'
            f"{''.join(launchers)}"
            "# So that a new recipe rebuilds the objects.\n"
            f"add_compile_definitions(PHASEWRIGHT_{sha256(script.encode()).hexdigest()[:12]})\n"
        )

    def _launcher(self, places: str) -> str:
        program = self._program
        if program.harness or any(source.suffix in IR_SUFFIXES for source in program.sources):
            raise InputError(f"{program.name} has no build of its own to join: export it as sh")
        recipe = self._recipe.with_build_flags((_FLAGS, "-Qunused-arguments"))
        numbered = list(enumerate(program.tunable))
        whole = WHOLE in recipe.units
        steps = self._parts(recipe) if whole else [self._steps(recipe, s) for _, s in numbered]
        tests = (
            f'  if [ "$1" -ef {self._word(source, {})} ]; then number={number} && return; fi'
            for number, source in numbered
        )
        cases = (
            f"    {number})\n" + "".join(f"      {line}\n" for line in lines) + "      ;;"
            for number, lines in enumerate(steps)
        )
        return _filled(
            "launcher.sh",
            HEADING=self._heading,
            PLACES=places,
            TOOLS=self._tools(),
            SOURCES="\n".join(tests),
            STEPS="\n".join(cases),
            UNKNOWN="".join(f" | {shlex.quote(flag)}" for flag in sorted(recipe.unknown_flags)),
            SUFFIXES=" | ".join(f"*{each}" for each in SOURCE_SUFFIXES if each not in IR_SUFFIXES),
            WHOLE=self._whole(recipe) if whole else "is_whole() { false; }\n",
        )

    def _steps(self, recipe: Recipe, source: Path) -> list[str]:
        """Clang writes to $out even for bitcode, since it names the dependency file after that."""
        build = recipe.build_of(source, self._build)
        commands, output = recipe.object(source, build, _WORK)
        front = recipe.frontend(source, _level_of(build), _WORK).output
        variables = {
            str(output): "$out",
            str(front): "$out",
            str(output.with_suffix(".bc")): "$out.bc",
        }
        warns = isinstance(build, Candidate) or source == self._program.tunable[0]
        return [*["check_llvm"] * warns, *self._lines(commands, variables)]

    def _parts(self, recipe: Recipe) -> list[list[str]]:
        """Bitcode is put aside for the link. The object serves the build's other programs."""
        build = recipe.build_of(WHOLE, self._build)
        commands, steps = recipe.object(WHOLE, build, _WORK).commands, []
        for number, source in enumerate(self._program.tunable):
            plain, output = recipe.compile(source, _level_of(build), _WORK)
            variables = {str(output): "$out", str(_WORK): "$state"}
            lines = self._lines([commands[number], *plain], variables)
            steps.append([*lines, f'ln -sf "$(realpath "$out")" "$state/{number}.object"'])
        return steps

    def _whole(self, recipe: Recipe) -> str:
        commands = recipe.object(WHOLE, recipe.build_of(WHOLE, self._build), _WORK).commands
        lines = self._lines(commands[len(self._program.tunable) :], {str(_WORK): "$state"})
        name = shlex.quote(self._program.place.name)
        return (
            f'is_whole() {{ [ "$mode" = link ] && [ "${{output##*/}}" = {name} ]; }}\n'
            "is_part() {\n"
            "  case $1 in -*) return 1 ;; esac\n"
            '  for part in "$state"/*.object; do [ ! "$1" -ef "$part" ] || return 0; done\n'
            "  return 1\n"
            "}\n"
            "build_whole() {\n  check_llvm\n" + "".join(f"  {line}\n" for line in lines) + "}\n"
        )

    def _tools(self) -> str:
        major = self._version.partition(".")[0]
        return _filled("tools.sh", MAJOR=shlex.quote(major), VERSION=shlex.quote(self._version))

    def _lines(self, commands: Iterable[Command], variables: Mapping[str, str]) -> list[str]:
        return [" ".join(self._word(word, variables) for word in command) for command in commands]

    def _word(self, word: str | Path, variables: Mapping[str, str]) -> str:
        """Quoted, with a variable for each place that differs between machines."""
        toolchain, text = self._recipe.toolchain, str(word)
        tools = {toolchain.clang: "$clang", toolchain.opt: "$opt", toolchain.llc: "$llc"}
        whole = {
            str(path): name for path, name in (tools | {toolchain.linker: "$llvm_link"}).items()
        }
        if name := (whole | {_FLAGS: "$@"}).get(text) or variables.get(text):
            return f'"{name}"'
        places = {**variables, str(self._program.folder): "$root", str(cache_folder()): "$cache"}
        pieces = re.split(f"({'|'.join(map(re.escape, places))})(?=/|$)", text)
        return (
            "".join(
                f'"{places[piece]}"' if place % 2 else shlex.quote(piece) * bool(piece)
                for place, piece in enumerate(pieces)
            )
            or "''"
        )


def _level_of(build: Candidate | Level) -> Level:
    return build if isinstance(build, Level) else build.frontend


def _filled(template: str, **values: str) -> str:
    text = Path(__file__).with_name(template).read_text()
    return re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], text)
