"""The plain clang, opt and llc commands that build a program. Replays are made of these."""

import logging
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...graphs import Candidate, Level, PhaseOrder
from ..errors import InputError
from ..outcome import Failure
from ..program import IR_SUFFIXES, Buildable, Mix, Program, Scope
from ..tools import Command, Tools
from .catalogue import load_catalogue
from .flags import Backend, absolute_flags, read_backend
from .system import system_flags
from .toolchain import Toolchain

log = logging.getLogger(__name__)

WHOLE = Path("whole-program")
# The C and C++ libraries call a program's own allocator, if it has one.
_KEPT = "main", "malloc", "calloc", "realloc", "free", "_Zn*", "_Zd*"
_EXPORTS_ALL = r"^-rdynamic$|^-Wl,(.*,)?(-E|--?export-dynamic)(,|$)"
# Renamed rather than deleted, because an attribute group may not be empty.
_STRIP_OPTNONE = r'/^attributes #/s/ (optnone|noinline)\b/ "was-\1"/g'


def shell(commands: Iterable[Command]) -> list[str]:
    return [shlex.join(map(str, command)) for command in commands]


class Steps(NamedTuple):
    commands: list[Command]
    output: Path


class Recipe:
    """Commands for one program and toolchain. They run in the program's folder.

    Each of `units` becomes one object. A unit is a source, or `WHOLE` for the linked bitcode.
    """

    def __init__(self, toolchain: Toolchain, program: Program, tools: Tools) -> None:
        self.toolchain = toolchain
        self.program = program
        self.catalogue = load_catalogue(toolchain)
        self._tools = tools
        self._from_ir = any(source.suffix in IR_SUFFIXES for source in program.sources)
        self.unknown_flags = self._unknown(program.build_flags)
        known = {
            source: tuple(flag for flag in flags if flag not in self.unknown_flags)
            for source, flags in program.build_flags.items()
        }
        self.program = program = replace(program, build_flags=known)
        self.units, self.tunable = list(program.sources), program.tunable
        by_flags = {(source.suffix, program.flags(source)): source for source in self.tunable}
        read = {key: self._read_backend(source) for key, source in by_flags.items()}
        self.backends = {s: read[s.suffix, program.flags(s)] for s in self.tunable}
        self.forbidden = {name for backend in read.values() for name in backend.forbidden}
        if program.scope is Scope.WHOLE:
            self.backends[WHOLE] = self.backends[self.tunable[0]]
            self.units = [WHOLE, *(unit for unit in self.units if unit not in self.tunable)]
            self.tunable = [WHOLE]

    def with_build_flags(self, flags: tuple[str, ...]) -> "Recipe":
        """For a build system, which gives every source its own and runs in any folder."""
        other, program = copy(self), self.program
        other.program = replace(
            program,
            build_flags=dict.fromkeys(program.sources, flags),
            cflags=absolute_flags(program.cflags, program.folder),
        )
        return other

    def check(self, build: Buildable) -> None:
        """Raises InputError unless this LLVM has all that its orders use."""
        for own in {self.build_of(unit, build) for unit in self.units}:
            if isinstance(own, Candidate):
                self.catalogue.check(own)

    def expand(self, command: Command) -> list[list[str]]:
        """The commands that the clang driver would run for `command`."""
        try:
            said = self._tools.run([*command, "-###"], folder=self.program.folder).stderr
        except Failure as failure:
            said = str(failure)
        lines = said.splitlines()
        errors = [line for line in lines if "error: " in line and not line.startswith(' "')]
        commands = [shlex.split(line) for line in lines if line.startswith(' "')]
        if errors or not commands:
            raise InputError(f"clang refuses the flags: {errors[0] if errors else said}")
        # Inside its quotes, clang escapes $ as well, which shlex leaves in place.
        return [[word.replace("\\$", "$") for word in words] for words in commands]

    def stem(self, unit: Path) -> str:
        """A name for the files made from `unit`, unlike that of any other."""
        sources = self.program.sources
        twins = sum(other.stem == unit.stem for other in (*sources, WHOLE)) > 1 and unit in sources
        return (f"{unit.stem}-{sources.index(unit)}" if twins else unit.stem).lstrip("-")

    def build_of(self, unit: Path, build: Buildable) -> Candidate | Level:
        """What one unit gets of a build."""
        if unit not in self.tunable:
            return Level.O2
        return build.orders.get(unit, build.rest) if isinstance(build, Mix) else build

    def compile(self, source: Path, level: Level, folder: Path) -> Steps:
        """The real thing: clang at a standard level."""
        return self._clang_steps(source, [level.flag], folder / f"{self.stem(source)}.tuned.o")

    def frontend(self, unit: Path, level: Level, folder: Path) -> Steps:
        """IR that no phase has touched."""
        flags = [level.flag, "-Xclang", "-disable-llvm-passes", "-emit-llvm"]
        output = folder / f"{self.stem(unit)}.front.bc"
        if unit == WHOLE:
            return self._linked(flags, [], output)
        return self._clang_steps(unit, flags, output)

    def optimise(
        self, unit: Path, candidate: Candidate, bitcode: Path | str, output: Path | str
    ) -> Command:
        return self._opt(
            unit, self.catalogue.render(candidate.order), candidate.option_flags, bitcode, output
        )

    def emit(
        self, unit: Path, candidate: Candidate, bitcode: Path | str, output: Path | str
    ) -> Command:
        return [
            self.toolchain.llc,
            f"-O{candidate.codegen}",
            *self._machine(unit),
            *self.backends[unit].llc_flags,
            *candidate.option_flags,
            "-filetype=obj",
            *(bitcode, "-o", output),
        ]

    def link(self, objects: Sequence[Path], output: Path) -> Command:
        program = self.program
        maths = ["-lm"] if program.links_maths else []
        flags = *self.toolchain.link_flags, *program.ldflags
        driver = ["--driver-mode=g++"] * program.is_cxx
        clang, *own = self._clang(program.cflags)
        return [clang, *driver, *own, *objects, *flags, *maths, "-o", output]

    def helper(self, source: Path, output: Path) -> Command:
        """Compile a C file of ours, which is linked with the program."""
        own = self._clang([flag for flag in self.program.cflags if flag in ("-m32", "-mx32")])
        return [*own, "-O2", "-fPIC", "-c", source, "-o", output]

    def harness(self, folder: Path) -> dict[Path, Command]:
        """Each object of the harness, and the command that makes it."""
        objects = {source: folder / f"harness-{source.stem}.o" for source in self.program.harness}
        clang = self._clang(self.program.cflags)
        return {out: [*clang, "-O2", "-c", source, "-o", out] for source, out in objects.items()}

    def object(self, unit: Path, build: Candidate | Level, folder: Path) -> Steps:
        tuned, output = (folder / f"{self.stem(unit)}.tuned.{suffix}" for suffix in ("bc", "o"))
        if isinstance(build, Candidate):
            commands, front = self.frontend(unit, build.frontend, folder)
            commands.append(self.optimise(unit, build, front, tuned))
        elif unit == WHOLE:  # what a linker does for -flto, which has no level for size
            level = build if build[1].isdigit() else Level.O2
            commands = self._linked([build.flag, "-flto"], [f"lto<{level}>"], tuned).commands
            build = Candidate(PhaseOrder(), codegen=level.codegen)
        else:
            return self.compile(unit, build, folder)
        return Steps([*commands, self.emit(unit, build, tuned, output)], output)

    def objects(self, build: Buildable, folder: Path) -> list[Steps]:
        return [self.object(unit, self.build_of(unit, build), folder) for unit in self.units]

    def replay(self, build: Buildable, folder: Path = Path()) -> list[Command]:
        """Every command, from the sources to `executable(folder)`."""
        objects, harness = self.objects(build, folder), self.harness(folder)
        return [
            *(command for steps in objects for command in steps.commands),
            *harness.values(),
            self.link([*(steps.output for steps in objects), *harness], self.executable(folder)),
        ]

    def executable(self, folder: Path) -> Path:
        return folder / f"{self.program.name.lstrip('-')}.tuned"

    def _unknown(self, flags: Mapping[Path, Sequence[str]]) -> set[str]:
        """The flags of a build with GCC that clang does not have."""
        given = {flag for each in flags.values() for flag in each if flag.startswith(("-f", "-m"))}
        given -= {"-mllvm"}
        if not (given and self._has_unknown(sorted(given))):
            return set()
        unknown = {flag for flag in given if self._has_unknown([flag])}
        log.warning("Leaving out what clang does not have: %s", " ".join(sorted(unknown)))
        return unknown

    def _has_unknown(self, flags: Sequence[str]) -> bool:
        try:
            self.expand([*self._clang(flags), "-c", "-xc", "-"])
        except InputError as error:
            return "unknown argument" in str(error)
        return False

    def _read_backend(self, source: Path) -> Backend:
        command = [*self._clang(self.program.flags(source)), "-O2", "-c", source, "-o", "out.o"]
        return read_backend(self.expand(command)[0], self.toolchain.major, self._from_ir)

    def _clang_steps(self, source: Path, flags: Sequence[str], output: Path) -> Steps:
        clang, commands = self._clang(self.program.flags(source)), list[Command]()
        if self.program.strip_optnone and source.suffix in IR_SUFFIXES:
            text = output.with_name(f"{self.stem(source)}.stripped.ll")
            commands.append([self.toolchain.opt, "-S", source, "-o", text])
            commands.append(["sed", "-i", "-E", _STRIP_OPTNONE, text])
            source = text
        return Steps([*commands, [*clang, *flags, "-c", source, "-o", output]], output)

    def _linked(self, flags: Sequence[str], then: Sequence[str], output: Path) -> Steps:
        """One module of all sources, in which only what is used from outside stays visible."""
        program, linked = self.program, output.with_name(f"{WHOLE}.linked.bc")
        parts = [
            self._clang_steps(source, flags, output.with_name(f"{self.stem(source)}.part.bc"))
            for source in program.tunable
        ]
        commands = [command for part in parts for command in part.commands]
        commands.append([self.toolchain.linker, *(part.output for part in parts), "-o", linked])
        exported = any(re.search(_EXPORTS_ALL, flag) for flag in program.ldflags)
        pipeline = ",".join(["verify" if exported else "internalize", *then])
        kept = f"-internalize-public-api-list={','.join([*_KEPT, *program.keep_symbols])}"
        return Steps([*commands, self._opt(WHOLE, pipeline, [kept], linked, output)], output)

    def _opt(
        self, unit: Path, pipeline: str, flags: Sequence[str], given: Path | str, output: Path | str
    ) -> Command:
        return [
            self.toolchain.opt,
            f"-passes={pipeline}",
            *self._machine(unit),
            *self.backends[unit].opt_flags,
            *flags,
            "-discard-value-names",  # as clang does
            *(given, "-o", output),
        ]

    def _clang(self, flags: Sequence[str]) -> Command:
        toolchain, program = self.toolchain, self.program
        # Compiling ignores some flags, and linking others; -Werror must not make that fatal.
        more = ["-Qunused-arguments"] if "-Werror" in flags else []
        system: Sequence[str] = ()
        if self._from_ir:
            more.append("-Wno-override-module")
        elif not program.harness:
            # Or __FILE__, and so the code, would depend on where the project lies.
            more.append(f"-fmacro-prefix-map={program.folder}/=")
            system = system_flags(toolchain)
        return [toolchain.clang, *system, *toolchain.flags, *flags, *more]

    def _machine(self, unit: Path) -> list[str]:
        backend = self.backends[unit]
        flags = {"mcpu": backend.cpu, "mattr": backend.features}
        flags["relocation-model"] = backend.relocation
        return [f"-{name}={value}" for name, value in flags.items() if value]
