"""Turn an assignment into objects, doing no step twice."""

import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from ...graphs import Candidate, Level, PhaseOrder
from ..files import MEGABYTE
from ..host.tools import Caps, Command
from ..llvm.commands import Commands
from ..llvm.compiler import Compiler, emit_settings, optimise_settings
from ..llvm.hardening import Mark, marks_in
from ..llvm.objects import ELF_MAGIC, ObjectSummary, summarise_object
from ..llvm.steps import Steps, commands_of
from ..outcome import Failure
from ..project.graph import IR_SUFFIXES, BuildGraph, Module, Treatment
from ..project.regions import Assignment, Region
from ..project.standards import OWN, Own, Standard
from ..settings.measurement import Limits
from .code import NO_OBJECT, Binary, Code, Object
from .ir_input import check_ir
from .linker import Linker
from .maker import Maker
from .memo import Memo
from .relinker import Relinker
from .touch_ups import RecentModules, touched_up
from .workbench import Workbench

_Value = TypeVar("_Value")

# Caps that the user leaves open: this many times what the costliest level took, or the floor.
_TIME_FACTOR, _LEAST_SECONDS = 10, 2.0
_MEMORY_FACTOR, _LEAST_MEMORY = 4, 1024

# Past this many bytes of objects and IR, forget them: at worst, some code is generated again.
_MOST_REMEMBERED, _BYTES_FOR_A_KEY = 16 * MEGABYTE, 500


class Builder:
    """Its methods raise `Failure`. Call them through `Workbench.map`.

    Its `graph` is the `given` one, with the flags that clang has. `usual_seconds` has what a
    module takes to compile, where that is far below the slowest.
    """

    def __init__(self, bench: Workbench, graph: BuildGraph, limits: Limits) -> None:
        self.folder = bench.folder()
        self.maker = Maker(bench.tools, bench.toolchain, graph, self.folder)
        self.usual_seconds: dict[Module, float] = {}
        self._bench, self._tools = bench, bench.tools
        self._limits = limits
        # What the sources and the levels give is kept. What candidates give grows without end.
        self._kept, self._recent, self._remembered = Memo(), Memo(), 0
        self._modules = RecentModules()
        self._settled: dict[tuple[Module, Treatment], Object] = {}
        self._top = bytes(graph.recording.top) if graph.recording else b""
        self._take(graph)
        self.linker = (
            Relinker(self.commands, bench.tools, self.folder, graph.recording)
            if graph.recording
            else Linker(self.commands, bench.tools, self.folder)
        )

    def _take(self, graph: BuildGraph) -> None:
        bench, self.given = self._bench, graph
        with bench.quiet.busy():
            self.commands = commands = Commands(bench.toolchain, graph, bench.tools, self._marks)
            for module in (
                m for m in graph.files if graph.from_ir and m.step.source.suffix in IR_SUFFIXES
            ):
                check_ir(module, commands, bench.tools)

    @property
    def graph(self) -> BuildGraph:
        return self.commands.graph

    def extend(self, **changes: Any) -> None:
        """Give its graph a profile, or joins. It may not be called through `map`."""
        self.given, self.commands = (
            replace(self.given, **changes),
            self.commands.with_graph(**changes),
        )
        if isinstance(self.linker, Relinker):
            self.linker.take_joins(self.graph.joins)

    def leave_what_clang_cannot_do(self, level: Level) -> None:
        """Of a recorded build. It may not be called through `map`."""
        steps, modules = list(self.given.compiles), self.graph.tunable
        each = self._bench.map(partial(self.object_of, build=level), modules)
        for module, made in zip(modules, each, strict=True):
            step, why = steps[module.number], ""
            if isinstance(made, Failure):
                said = str(made).replace(f"{self.graph.folder}/", "").partition("\n")[0]
                why = f"clang cannot compile it: {said}"
            elif any(name.startswith("__kmpc_") for name in made[1].needs):
                is_clangs = any(
                    n.startswith("__kmpc_") for n in self.object_of(module, OWN)[1].needs
                )
                why = "" if is_clangs else "clang's OpenMP would need another library"
            steps[module.number] = replace(step, left=why)
        if tuple(steps) != self.given.compiles:
            self._take(replace(self.given, compiles=tuple(steps)))

    def compiles_for(self, standards: Iterable[Standard]) -> list[Callable[[], object]]:
        """The work on their sources, for `map`, which would else be done on one core for each."""
        builds = (pair for each in standards for pair in self._builds(Assignment(each)))
        due = (pair for pair in builds if pair[1] is not OWN and self._is_linked(pair[0]))
        return self.maker.compiles_in(partial(self.commands.object, *pair) for pair in due)

    @property
    def slowest_compile(self) -> float:
        """Seconds, for one file at a standard level."""
        return max((cost.seconds for cost in self.maker.costs), default=0)

    def compile(self, assignment: Assignment) -> Code:
        return Code.of([self._in_build(*pair) for pair in self._builds(assignment)])

    def settle(self, assignment: Assignment) -> None:
        """Keep its objects, since many builds will have them."""
        for module, build in self._builds(assignment):
            pairs = self.commands.piece_builds(module, build) if isinstance(build, tuple) else []
            for pair in (*pairs, (module, build)):
                self._settled[pair] = self._in_build(*pair)

    def time_piece(self, piece: Module, order: Candidate) -> None:
        """Compile it, and note what a function's takes."""
        if piece.piece:
            self.bitcode(piece, order.frontend)
        began = time.monotonic()
        self._settled[piece, order] = self.object_of(piece, order)
        self.usual_seconds.setdefault(piece, time.monotonic() - began)

    def compile_afresh(self, level: Standard) -> Code:
        """From the sources as they are now."""
        return Code.of([self._afresh(*pair) for pair in self._builds(Assignment(level))])

    def twin(self, assignment: Assignment, other: Commands, plain: bool = False) -> Code:
        """With other commands for the levels, and for generating the orders' code.

        If `plain`, that is done without the orders' options.
        """

        def made(module: Module, theirs: Module, build: Treatment) -> bytes:
            if isinstance(build, tuple):
                pairs = zip(self.commands.piece_builds(module, build), theirs.pieces, strict=True)
                return self._merged(module, [made(own, its, order) for (own, order), its in pairs])
            if not isinstance(build, Candidate):
                return self.maker.afresh(partial(other.object, theirs, build))[0]
            emitted = Candidate(build.order, build.frontend) if plain else build
            command = other.emit(theirs, emitted, "-", "-")
            return self._tools.run(command, stdin=self._optimised(module, build)).stdout

        both = zip(self._builds(assignment), other.graph.modules_in(assignment), strict=True)
        return Code.of(
            [self._summarised(made(own, theirs, build)) for (own, build), theirs in both]
        )

    def has(self, mark: Mark) -> bool:
        """Whether any of the program's IR has it, at -O2."""
        return any(self.commands.may_have(mark, each, Level.O2) for each in self.graph.tunable)

    def compile_seconds(self, assignment: Assignment, afresh: bool = False) -> float:
        """Processor time of the commands that users are shown, up to the link."""

        def seconds(module: Module, build: Treatment) -> float:
            _, costs = self.maker.afresh(partial(self.commands.object, module, build))
            return sum(cost.seconds for cost in costs)

        return sum(
            seconds(*pair) if afresh else self._kept.get(("seconds", pair), partial(seconds, *pair))
            for pair in self._builds(assignment)
        )

    def identities_afresh(self, assignment: Assignment, region: Region) -> tuple[str, ...]:
        """Of each module's code in that region, after a new `opt` process has run its order."""
        candidate = assignment.orders[region]

        def identity(module: Module) -> str:
            compiler = Compiler(self.commands, module, self._tools, None)
            bitcode = self.bitcode(module, candidate.frontend)
            run = partial(compiler.optimise, candidate, bitcode, Caps())
            tuned = touched_up(
                self.commands, self.maker, RecentModules(), module, candidate, run, Caps()
            )
            return self._emitted(module, candidate, tuned)[1].identity

        return tuple(map(identity, self.graph.within(region, assignment)))

    def active_places(self, assignment: Assignment, region: Region) -> set[int]:
        """The places of the phases that change the IR when the order is run one phase at a time.

        That is cheap, and close to running it nested, but may give other code.
        """
        active, candidate = set(), assignment.orders[region]
        for module in self.graph.within(region, assignment):
            bitcode = self.bitcode(module, candidate.frontend)
            for place, phase in enumerate(candidate.order):
                alone, before = candidate.with_order(PhaseOrder([phase])), bitcode
                bitcode = self._compiler(module).optimise(alone, bitcode, self._caps(module))
                if bitcode != before:
                    active.add(place)
        return active

    def text_of(self, module: Module, candidate: Candidate, *flags: str) -> str:
        """Its IR after the order."""
        command: Command = [self.commands.toolchain.opt, "-S", *flags]
        return self._tools.run(command, stdin=self._optimised(module, candidate)).stdout.decode()

    def code_of_text(self, candidate: Candidate, texts: Sequence[str]) -> list[bytes]:
        """The objects of a build that has this IR in place of its tunable modules."""
        given = dict(zip(self.graph.tunable, texts, strict=True))

        def emitted(module: Module) -> bytes:
            command = self.commands.emit(module, candidate, "-", "-")
            return self._tools.run(command, stdin=given[module].encode()).stdout

        modules = self.graph.modules
        plain = Assignment(Level.O2)
        return [
            emitted(m) if m in given else self.object_of(m, m.build_in(plain))[0] for m in modules
        ]

    def replay(self, assignment: Assignment) -> Binary:
        """Build with nothing but the commands that users are shown."""
        if self.graph.recording:  # whose sources cannot change, so that each step is run once

            def made(module: Module, build: Treatment) -> Object:
                if not isinstance(build, Candidate | tuple):
                    return self._in_build(module, build)
                return self._summarised(
                    self.maker.made(partial(self.commands.object, module, build))
                )

            return self.linker.link(Code.of([made(*pair) for pair in self._builds(assignment)]))
        folder = self.linker.new_path()
        folder.mkdir()
        steps = self.commands.objects(assignment, folder)
        # The harness is as its commands left it before.
        paths, executable = [each.output for each in steps], self.commands.executable(folder)
        link = self.commands.link([*paths, *self.linker.harness], executable)
        self.maker.run([*commands_of(steps), link])
        code = Code.of([self._summarised(path.read_bytes()) for path in paths])
        return self.linker.binary_at(code, executable)

    def object_of(self, module: Module, build: Treatment) -> Object:
        if isinstance(build, Own):
            return self._kept.get(("own", module), partial(self._own, module))
        if isinstance(build, Level) or module.piece == 0:
            steps = partial(self.commands.object, module, build)
            return self._kept.get((module, build), lambda: self._summarised(self.maker.made(steps)))
        if settled := self._settled.get((module, build)):
            return settled
        if isinstance(build, Candidate):
            return self._emitted(module, build, self._optimised(module, build))
        pieces = [self.object_of(*pair) for pair in self.commands.piece_builds(module, build)]
        key, objects = (
            tuple(summary.identity for _, summary in pieces),
            [each for each, _ in pieces],
        )
        return self._recently(key, lambda: self._summarised(self._merged(module, objects)))

    def bitcode(self, module: Module, level: Level) -> bytes:
        """What an order starts from."""
        steps = partial(self.commands.frontend, module, level)
        return self._kept.get(("frontend", module, level), partial(self.maker.made, steps))

    def _builds(self, assignment: Assignment) -> list[tuple[Module, Treatment]]:
        return [(each, each.build_in(assignment)) for each in self.graph.modules_in(assignment)]

    def _is_linked(self, module: Module) -> bool:
        linker = self.linker
        return not module.in_join or (
            isinstance(linker, Relinker) and module.number in linker.apart
        )

    def _in_build(self, module: Module, build: Treatment) -> Object:
        return self.object_of(module, build) if self._is_linked(module) else NO_OBJECT

    def _own(self, module: Module) -> Object:
        """It may be bitcode, or differ from build to build, so it is known by what it came from."""
        step = module.step
        assert step.origin
        data, source = step.origin.object.read_bytes(), step.source
        summary = ObjectSummary("", len(data), 0, frozenset(), frozenset())
        summary = summarise_object(data) if data.startswith(ELF_MAGIC) else summary
        made_of = repr((step.origin.level, step.recorded)).encode()
        made_of += source.read_bytes() if source.is_file() else b""
        return data, replace(summary, identity=sha256(made_of.replace(self._top, b"")).hexdigest())

    def _afresh(self, module: Module, build: Treatment) -> Object:
        return self._summarised(self.maker.afresh(partial(self.commands.object, module, build))[0])

    def _merged(self, module: Module, pieces: Sequence[bytes]) -> bytes:
        cut = partial(self.commands.cutting, module)
        hidden = self._kept.get(("cut", module), partial(self.maker.path_of, cut))

        def merging(folder: Path) -> Steps:
            paths, output = [folder / f"{n}.o" for n in range(len(pieces))], folder / "merged.o"
            for path, data in zip(paths, pieces, strict=True):
                path.write_bytes(data)
            return Steps(self.commands.merge(paths, hidden, output), output)

        return self.maker.afresh(merging)[0]

    def _compiler(self, module: Module) -> Compiler:
        made = partial(Compiler, self.commands, module, self._tools, self._bench.workers)
        return self._kept.get(("compiler", module), made)

    def _caps(self, module: Module) -> Caps:
        seconds = _TIME_FACTOR * self.usual_seconds.get(module, self.slowest_compile)
        memory = _MEMORY_FACTOR * max((cost.peak_memory for cost in self.maker.costs), default=0)
        return Caps(
            self._limits.compile_timeout or max(_LEAST_SECONDS, seconds),
            self._limits.compile_memory or max(_LEAST_MEMORY, memory),
        )

    def _emitted(self, module: Module, candidate: Candidate, tuned: bytes) -> Object:
        emit = partial(self._compiler(module).emit, candidate, tuned, self._caps(module))
        key = module, sha256(tuned).digest(), *emit_settings(candidate)
        return self._recently(key, lambda: self._summarised(emit()))

    def _optimised(self, module: Module, candidate: Candidate) -> bytes:
        """The next trial of a function or a join often differs only in what comes later."""
        bitcode = self.bitcode(module, candidate.frontend)
        run = partial(self._compiler(module).optimise, candidate, bitcode, self._caps(module))
        key = "optimised", module, *optimise_settings(candidate)
        if module.parts or candidate.touch_ups:
            given = self.commands, self.maker, self._modules, module, candidate
            return touched_up(*given, run, self._caps(module))
        return self._recently(key, run, len(bitcode)) if module.cuts else run()

    def _marks(self, module: Module, level: Level) -> frozenset[Mark]:
        def read() -> frozenset[Mark]:
            command: Command = [self.commands.toolchain.opt, "-S", "--strip-debug"]
            bitcode = self.maker.made(partial(self.commands.untouched, module, level))
            return marks_in(self._tools.run(command, stdin=bitcode).stdout.decode(errors="replace"))

        try:
            return self._kept.get(("marks", module, level), read)
        except Failure:  # which the build itself will report
            return frozenset()

    def _summarised(self, data: bytes) -> Object:
        """Where the copy of a project lies has no say in an identity."""
        plain = partial(data.replace, self._top, b"/" * len(self._top))
        return self._recently(data, lambda: (data, summarise_object(plain())), len(data))

    def _recently(
        self, key: Hashable, work: Callable[[], _Value], size: int = _BYTES_FOR_A_KEY
    ) -> _Value:
        def counted() -> _Value:
            self._remembered += size
            return work()

        if self._remembered > _MOST_REMEMBERED:
            self._recent, self._remembered = Memo(), 0
        return self._recent.get(key, counted)
