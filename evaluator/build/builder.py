"""Turn an assignment into objects, doing no step twice."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from ...graphs import Candidate, Level, PhaseOrder
from ..files import MEGABYTE
from ..host.tools import Caps, Command, Finished
from ..llvm.commands import Commands, Steps
from ..llvm.compiler import Compiler, emit_settings
from ..llvm.hardening import Mark, marks_in
from ..llvm.objects import ELF_MAGIC, ObjectSummary, summarise_object
from ..outcome import Failure
from ..project.graph import IR_SUFFIXES, BuildGraph, Module
from ..project.regions import OWN, Assignment, Own, Region, Standard
from ..settings.measurement import Limits
from .code import Binary, Code, Object
from .ir_input import check_ir
from .linker import Linker
from .memo import Memo
from .relinker import Relinker
from .workbench import Workbench

# Caps that the user leaves open: this many times what the costliest level took, or the floor.
_TIME_FACTOR, _LEAST_SECONDS = 10, 2.0
_MEMORY_FACTOR, _LEAST_MEMORY = 4, 1024

# Past this many bytes of objects, forget them: at worst, some code is generated again.
_MOST_REMEMBERED, _BYTES_FOR_A_KEY = 16 * MEGABYTE, 500


class Builder:
    """Its methods raise `Failure`. Call them through `Workbench.map`.

    Its `graph` is the `given` one, with the flags that clang has.
    """

    def __init__(self, bench: Workbench, graph: BuildGraph, limits: Limits) -> None:
        self.folder = bench.folder()
        self._bench, self._tools = bench, bench.tools
        self._limits = limits
        self._costs: list[Finished] = []
        # What the sources and the levels give is kept. What candidates give grows without end.
        self._kept, self._recent, self._remembered = Memo(), Memo(), 0
        self._settled: dict[tuple[Module, Candidate | Standard], Object] = {}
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
            self.graph = graph = commands.graph
            for module in (
                m for m in graph.files if graph.from_ir and m.step.source.suffix in IR_SUFFIXES
            ):
                check_ir(module, commands, bench.tools)
        self._compilers = {
            module: Compiler(commands, module, bench.tools, bench.workers)
            for module in graph.tunable
        }

    def leave_what_clang_cannot_do(self) -> None:
        """Of a recorded build. It may not be called through `map`."""
        steps, modules = list(self.given.compiles), self.graph.tunable
        for module, made in zip(modules, self.compile_each([Level.O2]), strict=True):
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

    def compile_each(self, levels: Sequence[Level]) -> list[Object | Failure]:
        """Every tunable module at these levels, on all cores. Not for use in `map`."""
        pairs = [(module, level) for level in levels for module in self.graph.tunable]
        return self._bench.map(lambda pair: self.object_of(*pair), pairs)

    @property
    def slowest_compile(self) -> float:
        """Seconds, for one file at a standard level."""
        return max((cost.seconds for cost in self._costs), default=0)

    @property
    def caps(self) -> Caps:
        seconds = _TIME_FACTOR * self.slowest_compile
        memory = _MEMORY_FACTOR * max((cost.peak_memory for cost in self._costs), default=0)
        return Caps(
            self._limits.compile_timeout or max(_LEAST_SECONDS, seconds),
            self._limits.compile_memory or max(_LEAST_MEMORY, memory),
        )

    def compile(self, assignment: Assignment) -> Code:
        return Code.of([self.object_of(*pair) for pair in self._builds(assignment)])

    def settle(self, assignment: Assignment) -> None:
        """Keep its objects, since many builds will have them."""
        self._settled |= {pair: self.object_of(*pair) for pair in self._builds(assignment)}

    def compile_afresh(self, level: Standard) -> Code:
        """From the sources as they are now."""
        return Code.of([self._by_commands(*pair) for pair in self._builds(Assignment(level))])

    def twin(self, assignment: Assignment, other: Commands, plain: bool = False) -> Code:
        """With other commands for the levels, and for generating the orders' code.

        If `plain`, that is done without the orders' options.
        """

        def made(module: Module, theirs: Module) -> bytes:
            if not isinstance(build := module.build_in(assignment), Candidate):
                return self._made(partial(other.object, theirs, build))[0]
            emitted = Candidate(build.order, build.frontend) if plain else build
            command = other.emit(theirs, emitted, "-", "-")
            return self._tools.run(command, stdin=self._optimised(module, build)).stdout

        objects = map(made, self.graph.modules, other.graph.modules)
        return Code.of(list(map(self._summarised, objects)))

    def has(self, mark: Mark) -> bool:
        """Whether any of the program's IR has it, at -O2."""
        return any(self.commands.may_have(mark, each, Level.O2) for each in self.graph.tunable)

    def compile_seconds(self, assignment: Assignment, afresh: bool = False) -> float:
        """Processor time of the commands that users are shown, up to the link."""

        def seconds(module: Module, build: Candidate | Standard) -> float:
            _, steps = self._made(partial(self.commands.object, module, build))
            return sum(step.seconds for step in steps)

        return sum(
            seconds(*pair) if afresh else self._kept.get(("seconds", pair), partial(seconds, *pair))
            for pair in self._builds(assignment)
        )

    def identities_afresh(self, candidate: Candidate, region: Region) -> tuple[str, ...]:
        """Of each module's code, after a new `opt` process has run the order."""

        def identity(module: Module) -> str:
            command = self.commands.optimise(module, candidate, "-", "-")
            tuned = self._tools.run(command, stdin=self._bitcode(module, candidate.frontend))
            return self._emitted(module, candidate, tuned.stdout)[1].identity

        return tuple(map(identity, self.graph.within(region)))

    def active_places(self, candidate: Candidate, region: Region) -> set[int]:
        """The places of the phases that change the IR when the order is run one phase at a time.

        That is cheap, and close to running it nested, but may give other code.
        """
        active = set()
        for module in self.graph.within(region):
            bitcode = self._bitcode(module, candidate.frontend)
            for place, phase in enumerate(candidate.order):
                alone, before = candidate.with_order(PhaseOrder([phase])), bitcode
                bitcode = self._compilers[module].optimise(alone, bitcode, self.caps)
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
        if self.graph.recording:  # whose standard builds came from those commands
            pairs = self._builds(assignment)
            made = [
                self._afresh(*p) if isinstance(p[1], Candidate) else self.object_of(*p)
                for p in pairs
            ]
            return self.linker.link(Code.of(made))
        folder = self.linker.new_path()
        folder.mkdir()
        steps = self.commands.objects(assignment, folder)
        for command in (command for each in steps for command in each.commands):
            self._run(command)
        # The harness is as its commands left it before.
        paths, executable = [each.output for each in steps], self.commands.executable(folder)
        self._run(self.commands.link([*paths, *self.linker.harness], executable))
        return Binary(Code.of([self._summarised(path.read_bytes()) for path in paths]), executable)

    def _builds(self, assignment: Assignment) -> list[tuple[Module, Candidate | Standard]]:
        return [(module, module.build_in(assignment)) for module in self.graph.modules]

    def object_of(self, module: Module, build: Candidate | Standard) -> Object:
        if isinstance(build, Own):
            return self._kept.get(("own", module), partial(self._own, module))
        if isinstance(build, Level):
            return self._kept.get(
                ("object", module, build), partial(self._by_commands, module, build)
            )
        settled = self._settled.get((module, build))
        return settled or self._emitted(module, build, self._optimised(module, build))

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

    def _afresh(self, module: Module, build: Candidate | Standard) -> Object:
        return self._summarised(self._made(partial(self.commands.object, module, build))[0])

    def _by_commands(self, module: Module, build: Candidate | Standard) -> Object:
        """What the levels cost sets the caps for candidates."""
        data, costs = self._made(partial(self.commands.object, module, build))
        self._costs += costs
        return self._summarised(data)

    def _emitted(self, module: Module, candidate: Candidate, tuned: bytes) -> Object:
        emit = self._compilers[module].emit
        key = module, sha256(tuned).digest(), *emit_settings(candidate)
        return self._recently(key, lambda: self._summarised(emit(candidate, tuned, self.caps)))

    def _optimised(self, module: Module, candidate: Candidate) -> bytes:
        bitcode = self._bitcode(module, candidate.frontend)
        return self._compilers[module].optimise(candidate, bitcode, self.caps)

    def _bitcode(self, module: Module, level: Level) -> bytes:
        if not (module.parts or self.commands.may_have(Mark.CHECKED_SIZES, module, level)):
            return self._untouched(module, level)
        steps = partial(self.commands.frontend, module, level)
        return self._kept.get(("frontend", module, level), lambda: self._made(steps)[0])

    def _untouched(self, module: Module, level: Level) -> bytes:
        steps = partial(self.commands.untouched, module, level)
        return self._kept.get(("untouched", module, level), lambda: self._made(steps)[0])

    def _marks(self, module: Module, level: Level) -> frozenset[Mark]:
        def read() -> frozenset[Mark]:
            command: Command = [self.commands.toolchain.opt, "-S", "--strip-debug"]
            text = self._tools.run(command, stdin=self._untouched(module, level))
            return marks_in(text.stdout.decode(errors="replace"))

        try:
            return self._kept.get(("marks", module, level), read)
        except Failure:  # which the build itself will report
            return frozenset()

    def _made(self, steps: Callable[[Path], Steps]) -> tuple[bytes, list[Finished]]:
        with TemporaryDirectory(dir=self.folder) as folder:
            commands, output = steps(Path(folder))
            costs = [self._run(command) for command in commands]
            return output.read_bytes(), costs

    def _summarised(self, data: bytes) -> Object:
        """Where the copy of a project lies has no say in an identity."""
        plain = partial(data.replace, self._top, b"/" * len(self._top))
        return self._recently(data, lambda: (data, summarise_object(plain())), len(data))

    def _recently(
        self, key: Hashable, work: Callable[[], Object], size: int = _BYTES_FOR_A_KEY
    ) -> Object:
        def counted() -> Object:
            self._remembered += size
            return work()

        if self._remembered > _MOST_REMEMBERED:
            self._recent, self._remembered = Memo(), 0
        return self._recent.get(key, counted)

    def _run(self, command: Command) -> Finished:
        return self._tools.run(command, folder=self.graph.folder)
