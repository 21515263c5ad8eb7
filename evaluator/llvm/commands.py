"""The plain clang, opt and llc commands that build a program. Replays are made of these."""

import os
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...graphs import Candidate, Level, PhaseOrder, TouchUp
from ..chips import is_bare_triple
from ..host.tools import Command, Tools
from ..project.arguments import absolute_flags, read_arguments, without_levels, words_of
from ..project.graph import IR_SUFFIXES, BuildGraph, Compile, Module, Treatment
from ..project.regions import Assignment
from ..project.standards import Own, has_pgo, level_of
from . import bare_linking, pgo
from .backend import Backend, common_to
from .catalogue import load_catalogue
from .clang import Clang
from .cutting import NO_INLINING, cutting, hinting, merging, piece_of
from .embedding import embeds_files, resolving
from .hardening import HOOKS_AFTER, HOOKS_BEFORE, OUTLINER, Mark, settling_sizes
from .joining import hiding, linking
from .steps import Steps, commands_of
from .toolchain import Toolchain
from .touching import program_for, touching

# Renamed rather than deleted, because an attribute group may not be empty.
_STRIP_OPTNONE = r'/^attributes #/s/ (optnone|noinline)\b/ "was-\1"/g'
_ONLY_TEXT = "-E", "-MF", os.devnull, "-Qunused-arguments"
_TARGETING = "-m32", "-mx32", "--target=", "-target", "--sysroot", "--gcc-", "--no-default-config"
_IF_MARKED = '! "$1" -S "$2" | grep -E "$3" >/dev/null || { shift 3; exec "$@"; }'
# What a piece could not find out by itself, once it is cut from the others.
_ACROSS_FILES = "pgo-icall-prom,ipsccp,globalopt,globaldce,deadargelim,cgscc(function-attrs)"
# The inliner only uses a profile that an earlier phase has read.
_READ_PROFILE = "require<profile-summary>"

ReadMarks = Callable[[Module, Level], frozenset[Mark]]
"""What the IR of a source has, when the front end runs at a level."""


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
        self._bare = None if graph.command else toolchain.bare
        graph = bare_linking.for_the_chip(graph, self._bare) if self._bare else graph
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
        self._given = graph.compiles
        self._backends = {module.number: read[kind] for module, kind in kinds.items()}
        self.forbidden = {name for backend in read.values() for name in backend.forbidden}
        self.is_firmware = any(is_bare_triple(backend.triple) for backend in read.values())

    def with_graph(self, **changes: Any) -> "Commands":
        """For changes that leave its steps alone."""
        other = copy(self)
        other.graph = replace(self.graph, **changes)
        return other

    def with_build_flags(self, flags: tuple[str, ...]) -> "Commands":
        """For a build system, which gives every source its own and runs in any folder."""

        def given(step: Compile) -> Compile:
            return replace(
                step, recorded=flags, added=absolute_flags(step.added, self.graph.folder)
            )

        return self.with_graph(compiles=self.graph.with_steps(given).compiles, compiler_defaults=())

    def backend(self, module: Module) -> Backend:
        return common_to([self._backends[each.number] for each in module.parts or [module]])

    def genome(self, level: Level) -> Candidate:
        """The level as an order, without the phases that the program's flags turn off."""
        whole = self.catalogue.genome(level)
        return whole.with_order(PhaseOrder(p for p in whole.order if p.name not in self.forbidden))

    def frontend(self, module: Module, level: Level, folder: Path) -> Steps:
        """The IR that an order starts from."""
        steps, level = self.untouched(module, level, folder), _level_for(module, level)
        if module.cuts or level is Level.O0 or not self.may_have(Mark.CHECKED_SIZES, module, level):
            return steps
        output = folder / f"{module.stem}.settled.bc"
        settle = self._opt(module, settling_sizes(level), [], output, output)
        copied: Command = ["cp", steps.output, output]
        return Steps([copied, self._only_with(Mark.CHECKED_SIZES, output, settle)], output, [steps])

    def untouched(self, module: Module, level: Level, folder: Path) -> Steps:
        """IR that no phase has touched. With a basis, it is simplified and has its profile."""
        level, output = _level_for(module, level), folder / f"{module.stem}.front.bc"
        if module.piece is not None:
            return piece_of(self.toolchain, self.cutting(module, folder), module.piece)
        if module.parts:
            parts = [self.untouched(each, level, folder) for each in module.parts]
            return self._joined(module, parts, [_ACROSS_FILES] * bool(module.basis), output)
        flags = [level.flag, "-Xclang", "-disable-llvm-passes", "-emit-llvm"]
        if module.basis:
            flags = [level.flag, "-flto=thin", *(w for f in NO_INLINING for w in ("-mllvm", f))]
        return self._bitcode(module, flags, output)

    def cutting(self, module: Module, folder: Path) -> Steps:
        return cutting(self.toolchain, module, self.frontend(module.uncut, Level.O2, folder))

    def counting(self, module: Module, level: Level, folder: Path) -> Steps:
        """The object of a file that counts what runs, for the profile of that level."""
        flags = [level.flag, *pgo.COUNTING, *(w for f in NO_INLINING for w in ("-mllvm", f))]
        return self._clang_steps(module, flags, folder / f"{module.stem}.counting.o")

    def embeds(self, module: Module) -> bool:
        return not (module.parts or self.graph.from_ir) and embeds_files(module.step.source)

    def may_have(self, mark: Mark, module: Module, level: Level) -> bool:
        read, level = self._read_marks, _level_for(module, level)
        apart = () if module.basis or self.graph.command else module.parts
        return not read or any(mark in read(each, level) for each in apart or [module])

    def pipeline(self, module: Module, candidate: Candidate) -> str:
        """Hooks are only attributes until a phase adds their calls."""
        own = self.catalogue.render(candidate.order)
        own = f"{_READ_PROFILE},{own}" if has_pgo(module.basis) else own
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

    def as_text(self, bitcode: Path, output: Path) -> Command:
        return [self.toolchain.opt, "-S", bitcode, "-o", output]

    def touch_up(self, module: Module, step: TouchUp, text: Path) -> list[Command]:
        """They need `program_for(text)` first."""
        flags = (
            *self.backend(module).opt_flags,
            *Candidate(step.order, options=step.options).option_flags,
        )
        passes = f"-passes={self.catalogue.render(step.order)}"
        return touching(step, [self.toolchain.opt, passes, *self._machine(module), *flags], text)

    def link(self, objects: Sequence[Path], output: Path) -> Command:
        if self._bare:
            return bare_linking.linking(self.graph, self._bare, objects, output)
        link = self.graph.link
        after = *self.toolchain.link_flags, *without_levels(link.libraries), *["-lm"] * link.maths
        after += self._openmp
        driver = ["--driver-mode=g++"] * self.graph.has_cxx
        clang, *own = self.clang.start(without_levels(link.flags))
        return [clang, *driver, *own, *objects, *after, "-o", output]

    def helper(self, source: Path, output: Path) -> Command:
        """Compile a C file of ours, which is linked with the program."""
        return [*self._for_the_target(), "-O2", "-fPIC", "-c", source, "-o", output]

    def profile_runtime(self) -> Path:
        """Where clang keeps the library that counting code needs. It may not be there."""
        [link] = self.clang.expand([*self._for_the_target(), *pgo.COUNTING, os.devnull])
        return Path(next(word for word in link if "libclang_rt.profile" in word))

    def merge(self, objects: Sequence[Path], hidden: Path, output: Path) -> list[Command]:
        return merging(self.toolchain, self._for_the_target(), objects, hidden, output)

    def harness(self, folder: Path) -> dict[Path, Command]:
        """Each object of the harness, and the command that makes it."""
        if bare := self._bare:
            clang, made = (
                self.clang.start(bare_linking.for_start_up(self.graph, bare)),
                "start-up.o",
            )
            return {folder / made: [*clang, "-c", bare.start_up, "-o", folder / made]}
        steps = {folder / f"harness-{step.source.stem}.o": step for step in self.graph.harness}
        return {
            output: [*self.clang.start(step.flags()), "-O2", "-c", step.source, "-o", output]
            for output, step in steps.items()
        }

    def object(self, module: Module, build: Treatment, folder: Path) -> Steps:
        if isinstance(build, Own):  # the project's build has made it
            assert module.step.origin
            return Steps([], module.step.origin.object)
        stem = module.stem if module.piece is None else f"{module.stem}.{module.piece}"
        tuned, output = (folder / f"{stem}.tuned.{suffix}" for suffix in ("bc", "o"))
        if isinstance(build, tuple):
            pieces = [self.object(*pair, folder) for pair in self.piece_builds(module, build)]
            cut = self.cutting(module, folder)
            merge = self.merge([each.output for each in pieces], cut.output, output)
            return Steps(merge, output, [*pieces, cut])
        if isinstance(build, Candidate):
            before = self.frontend(module, build.frontend, folder)
            commands = [hinting(self.toolchain, build.hints, before.output, tuned)] * bool(
                build.hints
            )
            commands.append(
                self.optimise(module, build, tuned if commands else before.output, tuned)
            )
            if build.touch_ups:
                bitcode, tuned = tuned, tuned.with_suffix(".ll")
                commands += self.as_text(bitcode, tuned), program_for(tuned)
                commands += (c for t in build.touch_ups for c in self.touch_up(module, t, tuned))
        elif module.parts:  # what a linker does for -flto, which has no level for size
            level, flags = build if build[1].isdigit() else Level.O2, [build.flag, "-flto"]
            parts = [self._bitcode(p, flags, folder / f"{p.stem}.part.bc") for p in module.parts]
            before, commands = self._joined(module, parts, [f"lto<{level}>"], tuned), []
            build = Candidate(PhaseOrder(), codegen=level.codegen)
        else:  # the real thing: clang at a standard level
            return self._clang_steps(module, [build.flag], output)
        emit = self.emit(module, build, tuned, output)
        if OUTLINER in build.options and not self._read_marks:
            commands.append(self._llc(module, build, tuned, output))
            emit = self._only_with(Mark.GUARDED_CODE, tuned, emit)
        return Steps([*commands, emit], output, [before])

    def piece_builds(
        self, module: Module, orders: Sequence[Candidate]
    ) -> list[tuple[Module, Candidate]]:
        """What the cuts leave gets the order of its level."""
        rest = self.genome(_level_for(module, Level.O2))
        return list(zip(module.pieces, (rest, *orders), strict=True))

    def objects(self, assignment: Assignment, folder: Path) -> list[Steps]:
        builds = ((each, each.build_in(assignment)) for each in self.graph.modules_in(assignment))
        return [self.object(*pair, folder) for pair in builds]

    def replay(self, assignment: Assignment, folder: Path = Path()) -> list[Command]:
        """Every command, from the sources to `executable(folder)`."""
        objects, harness = self.objects(assignment, folder), self.harness(folder)
        return [
            *commands_of(objects),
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

    def _for_the_target(self) -> Command:
        flags = list(self.graph.link.flags)
        if self.graph.command:  # the target of the project's own compiler
            flags = [flag for step in self._given[:1] for flag in step.flags()]
        return self.clang.start(
            words_of(a for a in read_arguments(flags) if a.words[0].startswith(_TARGETING))
        )

    def _bitcode(self, module: Module, flags: Sequence[str], output: Path) -> Steps:
        if not self.embeds(module):
            return self._clang_steps(module, flags, output)
        folders = self._given[module.number].include_folders(self.graph.folder)
        as_text = self._clang_steps(module, [*flags, "-S", "-Qunused-arguments"], output)
        return as_text.then(resolving(self.toolchain.opt, output, folders))

    def _clang_steps(self, module: Module, flags: Sequence[str], output: Path) -> Steps:
        """The first of `flags` is the level."""
        clang, origin = self.clang.start(self._flags(module)), module.step.origin
        source: Path | str = origin.word if origin else module.step.source
        commands, needs = list[Command](), list[Steps]()
        if self.graph.strip_optnone and module.step.source.suffix in IR_SUFFIXES:
            text = output.with_name(f"{module.stem}.stripped.ll")
            commands.append([self.toolchain.opt, "-S", source, "-o", text])
            commands.append(["sed", "-i", "-E", _STRIP_OPTNONE, text])
            source = text
        if module.basis and has_pgo(module.basis):
            profile = self.graph.profiles[level_of(module.basis)]
            needs.append(pgo.unpacking(self.toolchain, profile, output.parent))
            flags = [*flags, *pgo.using(needs[0].output)]
        here = origin.site.running if origin else list
        commands.append(here([*clang, *flags, "-c", source, "-o", output]))
        like = flags[0] if flags[0] in ("-O0", "-Os", "-Oz") else "-O2"  # it has the same macros
        return Steps(commands, output, needs, preprocess=here([*clang, like, *_ONLY_TEXT, source]))

    def _joined(
        self, module: Module, parts: Sequence[Steps], then: Sequence[str], output: Path
    ) -> Steps:
        """One module of all its parts, in which only what is used from outside stays visible."""
        linked = linking(self.toolchain, self.graph, module, parts)
        first, phase, flag = hiding(self.toolchain, self.graph, linked)
        flags = [flag, *["-icp-lto"] * has_pgo(module.basis)]
        given = output if self.is_firmware else linked.output
        first += [hinting(self.toolchain, ["firmware"], linked.output, given)] * self.is_firmware
        optimise = self._opt(module, ",".join([phase, *then]), flags, given, output)
        return Steps([*first, optimise], output, [linked])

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
            *self.backend(module).opt_flags,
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
            *self.backend(module).llc_flags,
            *candidate.option_flags,
            "-filetype=obj",
            *(bitcode, "-o", output),
        ]

    def _only_with(self, mark: Mark, bitcode: Path, command: Command) -> Command:
        if self._read_marks:
            return command
        return ["sh", "-c", _IF_MARKED, "sh", self.toolchain.opt, bitcode, mark, *command]

    def _machine(self, module: Module) -> list[str]:
        backend = self.backend(module)
        flags = {"mcpu": backend.cpu, "mattr": backend.features}
        flags["relocation-model"] = backend.relocation
        return [f"-{name}={value}" for name, value in flags.items() if value]


def _level_for(module: Module, wanted: Level) -> Level:
    """A profile fits one level's IR, and all pieces of a module come from the same."""
    return level_of(module.basis) if module.basis else wanted
