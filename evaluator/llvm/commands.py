"""The plain clang, opt and llc commands that build a program. Replays are made of these."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...graphs import Candidate, Level, PhaseOrder
from ..host.tools import Command, Tools
from ..project.arguments import absolute_flags, read_arguments, without_levels, words_of
from ..project.graph import IR_SUFFIXES, BuildGraph, Compile, Module
from ..project.regions import Assignment, Own, Standard
from .catalogue import load_catalogue
from .clang import Clang
from .embedding import embeds_files, resolving
from .hardening import HOOKS_AFTER, HOOKS_BEFORE, OUTLINER, Mark, settling_sizes
from .toolchain import Toolchain
from .wrappers import WRAPPER, renaming, wrapped_symbols

# The C and C++ libraries call a program's own allocator, if it has one.
_KEPT = "main", "malloc", "calloc", "realloc", "free", "_Zn*", "_Zd*", f"{WRAPPER}*"
_KEPT_ON_14 = "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"  # it reads no patterns
_EXPORTS_ALL = r"^-rdynamic$|^-Wl,(.*,)?(-E|--?export-dynamic)(,|$)"
# Renamed rather than deleted, because an attribute group may not be empty.
_STRIP_OPTNONE = r'/^attributes #/s/ (optnone|noinline)\b/ "was-\1"/g'
_TARGETING = "-m32", "-mx32", "--target=", "-target", "--sysroot", "--gcc-", "--no-default-config"
_IF_MARKED = '! "$1" -S "$2" | grep -E "$3" >/dev/null || { shift 3; exec "$@"; }'

ReadMarks = Callable[[Module, Level], frozenset[Mark]]
"""What the IR of a source has, when the front end runs at a level."""


def shell(commands: Iterable[Command]) -> list[str]:
    return [shlex.join(map(str, command)) for command in commands]


class Steps(NamedTuple):
    commands: list[Command]
    output: Path


class Commands:
    """The one source of commands, for a build graph and a toolchain. They run in its folder.

    Hardened code needs more commands. Without `read_marks`, those look at the IR when they run,
    and so serve any flags and later sources.
    """

    def __init__(
        self,
        toolchain: Toolchain,
        graph: BuildGraph,
        tools: Tools,
        read_marks: ReadMarks | None = None,
    ) -> None:
        self.toolchain = toolchain
        self.catalogue = load_catalogue(toolchain)
        self.clang = clang = Clang(toolchain, graph, tools)
        self._read_marks = read_marks
        self.replaced_flags = replaced = clang.replacements(
            step.recorded for step in graph.compiles if not step.left
        )

        def in_clangs_words(step: Compile) -> Compile:
            known = (own for flag in step.recorded for own in replaced.get(flag, [flag]))
            return replace(step, recorded=tuple(known))

        self.graph = graph = graph.with_steps(in_clangs_words)
        kinds = {module: self._kind(module) for module in graph.files if module.step.tunable}
        sources = {kind: module.step.source for module, kind in kinds.items()}
        read = {
            kind: clang.backend(Path(os.devnull) if graph.command else source, kind[1])
            for kind, source in sources.items()
        }
        self._given = {module: module.step for module in graph.files}
        self.backends = {module: read[kind] for module, kind in kinds.items()}
        self.backends |= {m: self.backends[m.parts[0]] for m in graph.modules if m.parts}
        self.forbidden = {name for backend in read.values() for name in backend.forbidden}

    def with_build_flags(self, flags: tuple[str, ...]) -> "Commands":
        """For a build system, which gives every source its own and runs in any folder."""

        def given(step: Compile) -> Compile:
            return replace(
                step, recorded=flags, added=absolute_flags(step.added, self.graph.folder)
            )

        other = copy(self)
        other.graph = replace(self.graph.with_steps(given), compiler_defaults=())
        return other

    def frontend(self, module: Module, level: Level, folder: Path) -> Steps:
        """The IR that an order starts from."""
        commands, output = self.untouched(module, level, folder)
        if level is not Level.O0 and self.may_have(Mark.CHECKED_SIZES, module, level):
            settle = self._opt(module, settling_sizes(level), [], output, output)
            commands.append(self._only_with(Mark.CHECKED_SIZES, output, settle))
        return Steps(commands, output)

    def untouched(self, module: Module, level: Level, folder: Path) -> Steps:
        """IR that no phase has touched."""
        flags = [level.flag, "-Xclang", "-disable-llvm-passes", "-emit-llvm"]
        output = folder / f"{module.stem}.front.bc"
        if module.parts:
            return self._joined(module, flags, [], output)
        if not self.embeds(module):
            return self._clang_steps(module, flags, output)
        commands = self._clang_steps(module, [*flags, "-S", "-Qunused-arguments"], output).commands
        folders = self._given[module].include_folders(self.graph.folder)
        return Steps([*commands, resolving(self.toolchain.opt, output, folders)], output)

    def embeds(self, module: Module) -> bool:
        return not (module.parts or self.graph.from_ir) and embeds_files(module.step.source)

    def may_have(self, mark: Mark, module: Module, level: Level) -> bool:
        read = self._read_marks
        return not read or any(mark in read(each, level) for each in module.parts or [module])

    def pipeline(self, module: Module, candidate: Candidate) -> str:
        """Hooks are only attributes until a phase adds their calls."""
        own = self.catalogue.render(candidate.order)
        hooked = self.may_have(Mark.HOOKS, module, candidate.frontend)
        return f"{HOOKS_BEFORE},{own},{HOOKS_AFTER}" if hooked else own

    def for_emitting(self, module: Module, candidate: Candidate) -> Candidate:
        """Without the option that guarded code must not get."""
        outlines = OUTLINER in candidate.options
        if not (outlines and self.may_have(Mark.GUARDED_CODE, module, candidate.frontend)):
            return candidate
        options = {name: value for name, value in candidate.options.items() if name != OUTLINER}
        return replace(candidate, options=options)

    def optimise(
        self, module: Module, candidate: Candidate, bitcode: Path | str, output: Path | str
    ) -> Command:
        pipeline = self.pipeline(module, candidate)
        return self._opt(module, pipeline, candidate.option_flags, bitcode, output)

    def emit(
        self, module: Module, candidate: Candidate, bitcode: Path | str, output: Path | str
    ) -> Command:
        return self._llc(module, self.for_emitting(module, candidate), bitcode, output)

    def link(self, objects: Sequence[Path], output: Path) -> Command:
        link = self.graph.link
        after = *self.toolchain.link_flags, *without_levels(link.libraries), *["-lm"] * link.maths
        after += self._openmp
        driver = ["--driver-mode=g++"] * self.graph.has_cxx
        clang, *own = self.clang.start(without_levels(link.flags))
        return [clang, *driver, *own, *objects, *after, "-o", output]

    def helper(self, source: Path, output: Path) -> Command:
        """Compile a C file of ours, which is linked with the program."""
        flags = list(self.graph.link.flags)
        if self.graph.command:  # the target of the project's own compiler
            flags = [flag for step in self.graph.compiles[:1] for flag in step.flags()]
        own = self.clang.start(
            words_of(a for a in read_arguments(flags) if a.words[0].startswith(_TARGETING))
        )
        return [*own, "-O2", "-fPIC", "-c", source, "-o", output]

    def harness(self, folder: Path) -> dict[Path, Command]:
        """Each object of the harness, and the command that makes it."""
        steps = {folder / f"harness-{step.source.stem}.o": step for step in self.graph.harness}
        return {
            output: [*self.clang.start(step.flags()), "-O2", "-c", step.source, "-o", output]
            for output, step in steps.items()
        }

    def object(self, module: Module, build: Candidate | Standard, folder: Path) -> Steps:
        if isinstance(build, Own):  # the project's build has made it
            assert module.step.origin
            return Steps([], module.step.origin.object)
        tuned, output = (folder / f"{module.stem}.tuned.{suffix}" for suffix in ("bc", "o"))
        if isinstance(build, Candidate):
            commands, front = self.frontend(module, build.frontend, folder)
            commands.append(self.optimise(module, build, front, tuned))
        elif module.parts:  # what a linker does for -flto, which has no level for size
            level = build if build[1].isdigit() else Level.O2
            commands = self._joined(
                module, [build.flag, "-flto"], [f"lto<{level}>"], tuned
            ).commands
            build = Candidate(PhaseOrder(), codegen=level.codegen)
        else:  # the real thing: clang at a standard level
            return self._clang_steps(module, [build.flag], output)
        emit = self.emit(module, build, tuned, output)
        if OUTLINER in build.options and not self._read_marks:
            commands.append(self._llc(module, build, tuned, output))
            emit = self._only_with(Mark.GUARDED_CODE, tuned, emit)
        return Steps([*commands, emit], output)

    def objects(self, assignment: Assignment, folder: Path) -> list[Steps]:
        builds = ((each, each.build_in(assignment)) for each in self.graph.modules)
        return [self.object(*pair, folder) for pair in builds]

    def replay(self, assignment: Assignment, folder: Path = Path()) -> list[Command]:
        """Every command, from the sources to `executable(folder)`."""
        objects, harness = self.objects(assignment, folder), self.harness(folder)
        return [
            *(command for steps in objects for command in steps.commands),
            *harness.values(),
            self.link([*(steps.output for steps in objects), *harness], self.executable(folder)),
        ]

    def executable(self, folder: Path) -> Path:
        return folder / f"{self.graph.name.lstrip('-')}.tuned"

    @property
    def _openmp(self) -> tuple[str, ...]:
        """An LLVM outside the system's folders has its OpenMP library where no loader looks."""
        folder = self.toolchain.bindir.parent / "lib"
        is_needed = "-fopenmp" in self.graph.link.words and (folder / "libomp.so").exists()
        return (f"-Wl,-rpath,{folder}",) * is_needed

    def _flags(self, module: Module) -> tuple[str, ...]:
        return module.step.flags(self.graph.compiler_defaults)

    def _kind(self, module: Module) -> tuple[str, tuple[str, ...]]:
        """Modules of one kind share a back end. A recipe has only some of a real build's flags."""
        step = module.step
        if not self.graph.command:
            return step.source.suffix, self._flags(module)
        flags = replace(step, recorded=step.machine_flags(), language="c").flags()
        return "", (*self.graph.compiler_defaults, *flags)

    def _clang_steps(self, module: Module, flags: Sequence[str], output: Path) -> Steps:
        clang, source, commands = (
            self.clang.start(self._flags(module)),
            module.step.source,
            list[Command](),
        )
        if self.graph.strip_optnone and source.suffix in IR_SUFFIXES:
            text = output.with_name(f"{module.stem}.stripped.ll")
            commands.append([self.toolchain.opt, "-S", source, "-o", text])
            commands.append(["sed", "-i", "-E", _STRIP_OPTNONE, text])
            source = text
        if origin := module.step.origin:
            command = [*clang, *flags, "-c", origin.word, "-o", output]
            return Steps([origin.site.running(command)], output)
        return Steps([*commands, [*clang, *flags, "-c", source, "-o", output]], output)

    def _joined(
        self, module: Module, flags: Sequence[str], then: Sequence[str], output: Path
    ) -> Steps:
        """One module of all its parts, in which only what is used from outside stays visible."""
        graph, linked = self.graph, output.with_name(f"{module.stem}.linked.bc")
        parts = [
            self._clang_steps(each, flags, output.with_name(f"{each.stem}.part.bc"))
            for each in module.parts
        ]
        commands = [command for part in parts for command in part.commands]
        if wrapped := wrapped_symbols(graph.link):
            commands += (renaming(self.toolchain.opt, part.output, wrapped) for part in parts)
        commands.append([self.toolchain.linker, *(part.output for part in parts), "-o", linked])
        exported = any(re.search(_EXPORTS_ALL, flag) for flag in graph.link.libraries)
        pipeline = ",".join(["verify" if exported else "internalize", *then])
        names = [*_KEPT, *graph.keep_symbols, *(WRAPPER + name for name in wrapped)]
        names += _KEPT_ON_14 * (self.toolchain.major == 14)
        kept = f"-internalize-public-api-list={','.join(names)}"
        return Steps([*commands, self._opt(module, pipeline, [kept], linked, output)], output)

    def _opt(
        self,
        module: Module,
        pipeline: str,
        flags: Sequence[str],
        given: Path | str,
        output: Path | str,
    ) -> Command:
        return [
            self.toolchain.opt,
            f"-passes={pipeline}",
            *self._machine(module),
            *self.backends[module].opt_flags,
            *flags,
            "-discard-value-names",  # as clang does
            *(given, "-o", output),
        ]

    def _llc(
        self, module: Module, candidate: Candidate, bitcode: Path | str, output: Path | str
    ) -> Command:
        return [
            self.toolchain.llc,
            f"-O{candidate.codegen}",
            *self._machine(module),
            *self.backends[module].llc_flags,
            *candidate.option_flags,
            "-filetype=obj",
            *(bitcode, "-o", output),
        ]

    def _only_with(self, mark: Mark, bitcode: Path, command: Command) -> Command:
        if self._read_marks:
            return command
        return ["sh", "-c", _IF_MARKED, "sh", self.toolchain.opt, bitcode, mark, *command]

    def _machine(self, module: Module) -> list[str]:
        backend = self.backends[module]
        flags = {"mcpu": backend.cpu, "mattr": backend.features}
        flags["relocation-model"] = backend.relocation
        return [f"-{name}={value}" for name, value in flags.items() if value]
