"""The plain clang, opt and llc commands that build a program. Replays are made of these."""

import shlex
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...graphs import Candidate, Level
from ..errors import InputError
from ..outcome import Failure
from ..program import IR_SUFFIXES, Program
from ..tools import Command, Tools
from .catalogue import load_catalogue
from .flags import read_backend
from .toolchain import Toolchain

# Renamed rather than deleted, because an attribute group may not be empty.
_STRIP_OPTNONE = r'/^attributes #/s/ (optnone|noinline)\b/ "was-\1"/g'


def shell(commands: Iterable[Command]) -> list[str]:
    return [shlex.join(map(str, command)) for command in commands]


class Recipe:
    """Commands for one program and toolchain. They run in the program's folder."""

    def __init__(self, toolchain: Toolchain, program: Program, tools: Tools) -> None:
        self.toolchain = toolchain
        self.program = program
        self.catalogue = load_catalogue(toolchain)
        self._tools = tools
        self._from_ir = any(source.suffix in IR_SUFFIXES for source in program.sources)
        cc1 = self.expand(self.compile(program.sources[0], Level.O2, Path("out.o")))[0]
        self.backend = read_backend(cc1, toolchain.major, self._from_ir)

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

    def stem(self, source: Path) -> str:
        """A name for the files made from `source`, unlike that of any other source."""
        sources = self.program.sources
        twins = sum(other.stem == source.stem for other in sources) > 1
        return (f"{source.stem}-{sources.index(source)}" if twins else source.stem).lstrip("-")

    def prepare(self, source: Path, folder: Path) -> tuple[list[Command], Path]:
        """Commands that make `source` fit to optimise, and the file that is then used."""
        if not (self.program.strip_optnone and source.suffix in IR_SUFFIXES):
            return [], source
        text = folder / f"{self.stem(source)}.stripped.ll"
        disassemble: Command = [self.toolchain.opt, "-S", source, "-o", text]
        return [disassemble, ["sed", "-i", "-E", _STRIP_OPTNONE, text]], text

    def compile(self, source: Path, level: Level, output: Path) -> Command:
        """The real thing: clang at a standard level."""
        return [*self._clang(), level.flag, "-c", source, "-o", output]

    def frontend(self, source: Path, level: Level, output: Path) -> Command:
        unoptimised = ("-Xclang", "-disable-llvm-passes", "-emit-llvm")
        return [*self._clang(), level.flag, *unoptimised, "-c", source, "-o", output]

    def optimise(self, candidate: Candidate, bitcode: Path | str, output: Path | str) -> Command:
        return [
            self.toolchain.opt,
            f"-passes={self.catalogue.render(candidate.order)}",
            *self._machine(),
            *self.backend.opt_flags,
            *candidate.option_flags,
            "-discard-value-names",  # as clang does
            *(bitcode, "-o", output),
        ]

    def emit(self, candidate: Candidate, bitcode: Path | str, output: Path | str) -> Command:
        return [
            self.toolchain.llc,
            f"-O{candidate.codegen}",
            *self._machine(),
            *self.backend.llc_flags,
            *candidate.option_flags,
            "-filetype=obj",
            *(bitcode, "-o", output),
        ]

    def link(self, objects: Sequence[Path], output: Path) -> Command:
        maths = ["-lm"] if self.program.links_maths else []
        flags = *self.toolchain.link_flags, *self.program.ldflags
        return [*self._clang(), *objects, *flags, *maths, "-o", output]

    def harness(self, folder: Path) -> dict[Path, Command]:
        """Each object of the harness, and the command that makes it."""
        objects = {source: folder / f"harness-{source.stem}.o" for source in self.program.harness}
        return {out: self.compile(source, Level.O2, out) for source, out in objects.items()}

    def objects(self, build: Candidate | Level, folder: Path) -> dict[Path, list[Command]]:
        """Each tuned object, and the commands that make it."""
        steps = {}
        for source in self.program.sources:
            commands, ready = self.prepare(source, folder)
            front, tuned, output = (
                folder / f"{self.stem(source)}.{suffix}"
                for suffix in ("front.bc", "tuned.bc", "tuned.o")
            )
            if isinstance(build, Level):
                commands.append(self.compile(ready, build, output))
            else:
                commands.append(self.frontend(ready, build.frontend, front))
                commands.append(self.optimise(build, front, tuned))
                commands.append(self.emit(build, tuned, output))
            steps[output] = commands
        return steps

    def replay(self, build: Candidate | Level, folder: Path = Path()) -> list[Command]:
        """Every command, from the sources to `executable(folder)`."""
        objects, harness = self.objects(build, folder), self.harness(folder)
        return [
            *(command for commands in objects.values() for command in commands),
            *harness.values(),
            self.link([*objects, *harness], self.executable(folder)),
        ]

    def executable(self, folder: Path) -> Path:
        return folder / f"{self.program.name.lstrip('-')}.tuned"

    def _clang(self) -> Command:
        # Compiling ignores some flags, and linking others; -Werror must not make that fatal.
        quiet = ["-Qunused-arguments"] if "-Werror" in self.program.cflags else []
        quiet += ["-Wno-override-module"] if self._from_ir else []
        return [self.toolchain.clang, *self.toolchain.flags, *self.program.cflags, *quiet]

    def _machine(self) -> list[str]:
        backend = self.backend
        flags = {"mcpu": backend.cpu, "mattr": backend.features}
        flags["relocation-model"] = backend.relocation
        return [f"-{name}={value}" for name, value in flags.items() if value]
