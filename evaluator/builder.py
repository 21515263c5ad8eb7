"""Turn candidates and levels into objects and executables, doing no step twice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from hashlib import sha256
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from ..graphs import Candidate, Level, PhaseOrder
from .errors import InputError
from .ir_input import check_ir
from .llvm.compiler import Compiler, emit_settings
from .llvm.objects import ObjectSummary, summarise
from .llvm.recipe import Recipe, Steps
from .memo import Memo
from .outcome import Failure, Status
from .program import IR_SUFFIXES, MEGABYTE, Buildable, Limits, Mix, Program
from .tools import Caps, Command, Finished
from .workbench import Workbench

# Caps that the user leaves open: this many times what the costliest level took, or the floor.
_TIME_FACTOR, _LEAST_SECONDS = 10, 2.0
_MEMORY_FACTOR, _LEAST_MEMORY = 4, 1024

# Past this many bytes of objects, forget them: at worst, some code is generated again.
_MOST_REMEMBERED = 64 * MEGABYTE

_STRIP = "-s", "-Wl,-s", "-Wl,--strip-all", "-Wl,-x"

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
        self._helpers: Memo[Path] = Memo()
        self._standard: Memo[_Object] = Memo()
        self._settled: Memo[_Object] = Memo()
        self._compile_seconds: Memo[float] = Memo()
        self._remembered = 0
        with bench.quiet.busy():
            self.recipe = Recipe(bench.toolchain, program, bench.tools)
            for source in (each for each in program.sources if each.suffix in IR_SUFFIXES):
                check_ir(source, self.recipe, bench.tools)
        self._compilers = {
            unit: Compiler(self.recipe, unit, bench.tools, bench.workers)
            for unit in self.recipe.tunable
        }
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

    def compile_level(self, level: Level, afresh: bool = False) -> Code:
        """A real clang build. What it costs sets the caps for candidates."""
        builds = ((unit, self.recipe.build_of(unit, level)) for unit in self.recipe.units)
        make = self._really if afresh else self._object
        return Code.of([make(unit, build) for unit, build in builds])

    def compile(self, build: Buildable) -> Code:
        units = self.recipe.units
        return Code.of([self._object(unit, self.recipe.build_of(unit, build)) for unit in units])

    def settle(self, mix: Mix) -> None:
        """Keep the objects of these orders, since many builds will have them."""
        for unit, candidate in mix.orders.items():
            self._settled.get((unit, candidate), partial(self._tuned, unit, candidate))

    def compile_seconds(self, build: Buildable, afresh: bool = False) -> float:
        """Processor time of the commands that users are shown, up to the link."""

        def seconds(unit: Path, own: Candidate | Level) -> float:
            return sum(
                step.seconds for step in self._made(partial(self.recipe.object, unit, own))[1]
            )

        builds = [(unit, self.recipe.build_of(unit, build)) for unit in self.recipe.units]
        return sum(
            seconds(*pair) if afresh else self._compile_seconds.get(pair, partial(seconds, *pair))
            for pair in builds
        )

    def identities_afresh(self, candidate: Candidate, only: Path | None = None) -> tuple[str, ...]:
        """Of each unit's code, after a new `opt` process has run the order."""

        def identity(unit: Path) -> str:
            command = self.recipe.optimise(unit, candidate, "-", "-")
            tuned = self._bench.tools.run(command, stdin=self._bitcode(unit, candidate.frontend))
            return self._emit(unit, candidate, tuned.stdout)[1].identity

        return tuple(map(identity, [only] if only else self.recipe.tunable))

    def active_places(self, candidate: Candidate, only: Path | None = None) -> set[int]:
        """The places of the phases that change the IR when the order is run one phase at a time.

        That is cheap, and close to running it nested, but may give other code.
        """
        active = set()
        for unit in [only] if only else self.recipe.tunable:
            module = self._bitcode(unit, candidate.frontend)
            for place, phase in enumerate(candidate.order):
                alone = candidate.with_order(PhaseOrder([phase]))
                before, module = module, self._compilers[unit].optimise(alone, module, self.caps)
                if module != before:
                    active.add(place)
        return active

    def tuned_text(self, candidate: Candidate) -> list[str]:
        """Each tunable unit's IR after the order."""
        return [self.text_of(unit, candidate, "--strip-debug") for unit in self.recipe.tunable]

    def text_of(self, unit: Path, candidate: Candidate, *flags: str) -> str:
        command: Command = [self.recipe.toolchain.opt, "-S", *flags]
        return self._bench.tools.run(
            command, stdin=self._optimised(unit, candidate)
        ).stdout.decode()

    def code_of_text(self, candidate: Candidate, modules: Sequence[str]) -> list[bytes]:
        """The objects of a build that has these modules in place of its tunable units."""
        texts = dict(zip(self.recipe.tunable, modules, strict=True))

        def emitted(unit: Path) -> bytes:
            command = self.recipe.emit(unit, candidate, "-", "-")
            return self._bench.tools.run(command, stdin=texts[unit].encode()).stdout

        units = self.recipe.units
        return [emitted(u) if u in texts else self._object(u, Level.O2)[0] for u in units]

    def link_with(self, objects: Sequence[bytes], helper: Path) -> Path:
        """An executable that has a C file of ours too, and keeps its symbols."""

        def compile_helper() -> Path:
            self._run(self.recipe.helper(helper, output := self._new_path(".o")))
            return output

        executable = self._new_path("")
        with TemporaryDirectory(dir=self.folder) as folder:
            paths = [Path(folder, f"{number}.o") for number in range(len(objects))]
            for path, data in zip(paths, objects, strict=True):
                path.write_bytes(data)
            paths += self._helpers.get(helper, compile_helper), *self._harness
            self._run([word for word in self.recipe.link(paths, executable) if word not in _STRIP])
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

    def replay(self, build: Buildable) -> Binary:
        """Build with nothing but the commands that users are shown."""
        folder = self._new_path("")
        folder.mkdir()
        steps = self.recipe.objects(build, folder)
        for command in (command for each in steps for command in each.commands):
            self._run(command)
        # The harness is as its commands left it before.
        paths, executable = [each.output for each in steps], self.recipe.executable(folder)
        self._run(self.recipe.link([*paths, *self._harness], executable))
        return Binary(Code.of([self._summarised(path.read_bytes()) for path in paths]), executable)

    def replay_afresh(self, build: Buildable) -> Binary:
        """For when nothing else has been built."""
        for step in self.harness_steps():
            step()
        return self.replay(build)

    def _object(self, unit: Path, build: Candidate | Level) -> _Object:
        if isinstance(build, Level):
            return self._standard.get((unit, build), partial(self._really, unit, build))
        return self._settled.known((unit, build)) or self._tuned(unit, build)

    def _really(self, unit: Path, build: Candidate | Level) -> _Object:
        data, costs = self._made(partial(self.recipe.object, unit, build))
        self._costs += costs
        return self._summarised(data)

    def _tuned(self, unit: Path, candidate: Candidate) -> _Object:
        return self._emit(unit, candidate, self._optimised(unit, candidate))

    def _emit(self, unit: Path, candidate: Candidate, tuned: bytes) -> _Object:
        emit = self._compilers[unit].emit
        key = unit, sha256(tuned).digest(), *emit_settings(candidate)
        return self._emitted.get(key, lambda: self._summarised(emit(candidate, tuned, self.caps)))

    def _optimised(self, unit: Path, candidate: Candidate) -> bytes:
        bitcode = self._bitcode(unit, candidate.frontend)
        return self._compilers[unit].optimise(candidate, bitcode, self.caps)

    def _bitcode(self, unit: Path, level: Level) -> bytes:
        steps = partial(self.recipe.frontend, unit, level)
        return self._frontends.get((unit, level), lambda: self._made(steps)[0])

    def _made(self, steps: Callable[[Path], Steps]) -> tuple[bytes, list[Finished]]:
        with TemporaryDirectory(dir=self.folder) as folder:
            commands, output = steps(Path(folder))
            costs = [self._run(command) for command in commands]
            return output.read_bytes(), costs

    def _summarised(self, data: bytes) -> _Object:
        if self._remembered > _MOST_REMEMBERED:
            self._emitted, self._objects, self._remembered = Memo(), Memo(), 0

        def remember() -> _Object:
            self._remembered += len(data)
            return data, summarise(data)

        return self._objects.get(data, remember)

    def _link_slots(self) -> list[Path]:
        """Stand-ins for each tuned object, and then the executable."""
        return [self.folder / f"slot-{index}.o" for index in range(len(self.recipe.units) + 1)]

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
