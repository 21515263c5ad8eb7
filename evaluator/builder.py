"""Turn candidates and levels into objects and executables, doing no step twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from itertools import chain, count
from pathlib import Path

from ..graphs import Candidate, Level, PhaseOrder
from .errors import InputError
from .ir_input import check_ir
from .llvm.compiler import Compiler, emit_settings
from .llvm.objects import ObjectSummary, summarise
from .llvm.recipe import Recipe
from .memo import Memo
from .outcome import Failure, Status
from .program import IR_SUFFIXES, MEGABYTE, Limits, Program
from .tools import Caps, Command, Finished
from .workbench import Workbench

# Caps that the user leaves open: this many times what the costliest level took, or the floor.
_TIME_FACTOR, _LEAST_SECONDS = 10, 2.0
_MEMORY_FACTOR, _LEAST_MEMORY = 4, 1024

# Past this many bytes of objects, forget them: at worst, some code is generated again.
_MOST_REMEMBERED = 64 * MEGABYTE

_Object = tuple[bytes, ObjectSummary]


@dataclass(frozen=True, slots=True)
class Code:
    """The tuned objects of one build. Builds with one `identity` link to the same program."""

    identity: str
    objects: tuple[bytes, ...] = field(repr=False)
    size: int
    text: int
    defines: frozenset[str]
    needs: frozenset[str]

    @classmethod
    def of(cls, objects: Sequence[_Object]) -> "Code":
        contents, summaries = zip(*objects, strict=True)
        return cls(
            sha256("".join(s.identity for s in summaries).encode()).hexdigest()[:24],
            contents,
            sum(s.size for s in summaries),
            sum(s.text for s in summaries),
            frozenset().union(*(s.defines for s in summaries)),
            frozenset().union(*(s.needs for s in summaries)),
        )


@dataclass(frozen=True, slots=True)
class Binary:
    code: Code
    path: Path

    def sizes(self) -> dict[str, float]:
        whole = self.path.stat().st_size
        return {"size": self.code.size, "text": self.code.text, "executable_size": whole}


class Builder:
    """Its methods raise `Failure`. Call them through `Workbench.map`."""

    def __init__(self, bench: Workbench, program: Program, limits: Limits) -> None:
        program.check_files()
        self.folder = bench.folder()
        self._bench = bench
        self._program = program
        self._limits = limits
        self._costs: list[Finished] = []
        self._names = count()
        self._frontends: Memo[bytes] = Memo()
        self._emitted: Memo[_Object] = Memo()
        self._objects: Memo[_Object] = Memo()
        self._extras: Memo[Path] = Memo()
        self._remembered = 0
        with bench.quiet.busy():
            self.recipe = Recipe(bench.toolchain, program, bench.tools)
            self._sources = [self._prepared(source) for source in program.sources]
        self._compiler = Compiler(self.recipe, bench.tools, bench.workers)
        self._harness = self.recipe.harness(self.folder)
        self._link_command: list[str] = []

    @property
    def caps(self) -> Caps:
        seconds = _TIME_FACTOR * max((cost.seconds for cost in self._costs), default=0)
        memory = _MEMORY_FACTOR * max((cost.peak_memory for cost in self._costs), default=0)
        return Caps(
            self._limits.compile_timeout or max(_LEAST_SECONDS, seconds),
            self._limits.compile_memory or max(_LEAST_MEMORY, memory),
        )

    def harness_steps(self) -> list[Callable[[], object]]:
        """Work that must be done once before anything is linked."""
        compiles = (partial(self._run, command) for command in self._harness.values())
        return [*compiles, self._expand_link]

    def compile_level(self, level: Level) -> Code:
        """A real clang build. What it costs sets the caps for candidates."""
        objects = []
        for source in self._sources:
            output = self._new_path(".o")
            self._costs.append(self._run(self.recipe.compile(source, level, output)))
            objects.append(self._summarised(_taken(output)))
        return Code.of(objects)

    def compile(self, candidate: Candidate) -> Code:
        return Code.of([self._compile_source(source, candidate) for source in self._sources])

    def active_places(self, candidate: Candidate) -> set[int]:
        """The places of the phases that change the IR when the order is run one phase at a time.

        That is cheap, and close to running it nested, but may give other code.
        """
        modules = [self._bitcode(source, candidate.frontend) for source in self._sources]
        active = set()
        for place, phase in enumerate(candidate.order):
            alone = candidate.with_order(PhaseOrder([phase]))
            changed = [self._compiler.optimise(alone, module, self.caps) for module in modules]
            if changed != modules:
                active.add(place)
            modules = changed
        return active

    def tuned_text(self, candidate: Candidate) -> list[str]:
        """Each source's IR after the order."""
        modules = (self._bitcode(source, candidate.frontend) for source in self._sources)
        tuned = (self._compiler.optimise(candidate, module, self.caps) for module in modules)
        command = self.recipe.toolchain.opt, "-S", "--strip-debug"
        return [self._bench.tools.run(command, stdin=each).stdout.decode() for each in tuned]

    def link_text(
        self, candidate: Candidate, modules: Sequence[str], extra: tuple[Path, str]
    ) -> Path:
        """An executable of IR in place of the sources, and of an `extra` C file with its flag."""

        def compile_extra() -> Path:
            toolchain, output = self.recipe.toolchain, self._new_path(".o")
            self._run(
                [toolchain.clang, *toolchain.flags, "-O2", "-fPIC", "-c", *extra, "-o", output]
            )
            return output

        objects, executable = [self._new_path(".o") for _ in modules], self._new_path("")
        try:
            for text, path in zip(modules, objects, strict=True):
                self._bench.tools.run(self.recipe.emit(candidate, "-", path), stdin=text.encode())
            parts = [*objects, self._extras.get(extra, compile_extra), *self._harness]
            self._run(self.recipe.link(parts, executable))
        finally:
            for path in objects:
                path.unlink(missing_ok=True)
        return executable

    def link(self, code: Code) -> Binary:
        """Run the linker command that clang would, without the cost of starting clang."""
        binary = Binary(code, self._new_path(""))
        objects = [self._new_path(".o") for _ in code.objects]
        for path, data in zip(objects, code.objects, strict=True):
            path.write_bytes(data)
        actual = zip(self._link_slots(), (*objects, binary.path), strict=True)
        filled = {str(slot): path for slot, path in actual}
        template = self._link_command
        try:
            self._run([filled.get(word, word) for word in template])
        except Failure as failure:
            message = str(failure).replace(f"{self.folder}/", "").replace(f"{template[0]}: ", "")
            raise Failure(Status.LINK_ERROR, message) from None
        finally:
            for path in objects:
                path.unlink()
        return binary

    def replay(self, build: Candidate | Level) -> Binary:
        """Build with nothing but the commands that users are shown."""
        folder = self._new_path("")
        folder.mkdir()
        steps = self.recipe.objects(build, folder)
        for command in chain.from_iterable(steps.values()):
            self._run(command)
        # The harness is as its commands left it before.
        self._run(self.recipe.link([*steps, *self._harness], self.recipe.executable(folder)))
        objects = [self._summarised(_taken(path)) for path in steps]
        return Binary(Code.of(objects), self.recipe.executable(folder))

    def replay_afresh(self, build: Candidate | Level) -> Binary:
        """For when nothing else has been built."""
        for step in self.harness_steps():
            step()
        return self.replay(build)

    def _compile_source(self, source: Path, candidate: Candidate) -> _Object:
        caps = self.caps
        tuned = self._compiler.optimise(candidate, self._bitcode(source, candidate.frontend), caps)
        key = sha256(tuned).digest(), *emit_settings(candidate)
        emit = self._compiler.emit
        return self._emitted.get(key, lambda: self._summarised(emit(candidate, tuned, caps)))

    def _bitcode(self, source: Path, level: Level) -> bytes:
        def frontend() -> bytes:
            output = self._new_path(".bc")
            self._run(self.recipe.frontend(source, level, output))
            return _taken(output)

        return self._frontends.get((source, level), frontend)

    def _summarised(self, data: bytes) -> _Object:
        if self._remembered > _MOST_REMEMBERED:
            self._emitted, self._objects, self._remembered = Memo(), Memo(), 0

        def remember() -> _Object:
            self._remembered += len(data)
            return data, summarise(data)

        return self._objects.get(data, remember)

    def _prepared(self, source: Path) -> Path:
        if source.suffix in IR_SUFFIXES:
            check_ir(source, self.recipe, self._bench.tools)
        commands, ready = self.recipe.prepare(source, self.folder)
        try:
            for command in commands:
                self._run(command)
        except Failure as failure:
            raise InputError(f"cannot strip optnone from {source}:\n{failure}") from None
        return ready

    def _link_slots(self) -> list[Path]:
        """Stand-ins for each tuned object, and then the executable."""
        return [self.folder / f"slot-{index}.o" for index in range(len(self._sources) + 1)]

    def _expand_link(self) -> None:
        *objects, output = self._link_slots()
        for path in (*objects, *self._harness):
            path.touch()  # clang checks that its inputs exist
        commands = self.recipe.expand(self.recipe.link([*objects, *self._harness], output))
        if len(commands) > 1:
            raise InputError("the flags make the link compile a file: name sources as programs")
        self._link_command = commands[0]

    def _run(self, command: Command) -> Finished:
        return self._bench.tools.run(command, folder=self._program.folder)

    def _new_path(self, suffix: str) -> Path:
        return self.folder / f"{next(self._names)}{suffix}"


def _taken(path: Path) -> bytes:
    data = path.read_bytes()
    path.unlink()
    return data
