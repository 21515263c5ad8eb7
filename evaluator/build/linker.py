"""Turn objects into executables, in one layout or in several."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from ..errors import InputError
from ..host.tools import Command, Tools
from ..llvm.commands import Commands
from ..llvm.elf import Elf
from ..llvm.frames import largest_frame
from ..llvm.images import flash_of, ram_of
from ..metrics import OF_AN_IMAGE
from ..outcome import Failure, Status
from .code import Binary, Code
from .memo import Memo
from .splicer import Splicer

FEW_LAYOUTS, _MANY_LAYOUTS = 4, 16
_QUICK_LINK_SECONDS = 0.1
_MOST_SPLICED = 2**20  # bytes: templates stay in memory
PADDING = Path(__file__).with_name("padding.c")
STRIP = "-s", "-Wl,-s", "-Wl,--strip-all", "-Wl,-x"


def pads_before(place: int, layout: int) -> int:
    """An odd multiple of the layout comes before each object, so each takes every place in turn."""
    return 2 * layout % FEW_LAYOUTS if place else layout


class Linker:
    """Its methods raise `Failure`. If it `weighs`, its binaries have the metrics of an image."""

    def __init__(self, commands: Commands, tools: Tools, folder: Path) -> None:
        self._commands, self._tools, self._folder = commands, tools, folder
        self.harness = commands.harness(folder)
        self.weighs = commands.is_firmware
        self._names = count()
        self._helpers = Memo()
        self._splicer = Splicer(self._link_assembly)
        self._before: list[str] = []
        self._after: list[str] = []
        self._seconds = 0.0

    @property
    def affordable_layouts(self) -> int:
        if self._commands.is_firmware:  # whose script says where code goes
            return 1
        return _MANY_LAYOUTS if self._seconds < _QUICK_LINK_SECONDS else FEW_LAYOUTS

    def first_steps(self) -> list[Callable[[], object]]:
        """Work that must be done once before anything is linked."""
        compiles = (partial(self._run, command) for command in self.harness.values())
        return [*compiles, self._read_command]

    def link(self, code: Code, layout: int = 0) -> Binary:
        """In layout 0, as the user's own link gives it."""
        objects, inputs = [self._written(data, ".o") for data in code.objects], list[Path]()
        for place, path in enumerate(objects):
            inputs += *(self._helper(PADDING) for _ in range(pads_before(place, layout))), path
        try:
            return self.binary_at(code, self._link(inputs))
        finally:
            for path in objects:
                path.unlink()

    def binary_at(self, code: Code, executable: Path) -> Binary:
        return Binary(code, executable, image=self._weighed([executable]))

    def quickly(self, code: Code, layouts: int) -> Binary:
        """Spliced into that many layouts if it can be, or else linked in one."""
        if not (images := self._spliced(code, layouts)):
            return self.link(code)
        return Binary(code, images[0], images, spliced=True)

    def spread(self, binary: Binary, splice: bool) -> Binary:
        """With a few layouts. Its `path` stays the linker's own, even if those are spliced."""
        if self.affordable_layouts == 1:
            return binary
        linked = (self.link(binary.code, layout).path for layout in range(1, FEW_LAYOUTS))
        spliced = self._spliced(binary.code, FEW_LAYOUTS) if splice else ()
        return replace(binary, moved=spliced or (binary.path, *linked))

    def link_with(self, objects: Sequence[bytes], helper: Path, *after: str | Path) -> Path:
        """An executable with its symbols, a C file of ours, and `after` that what it needs."""
        return self._unstripped(objects, [self._helper(helper)], after)

    def with_symbols(self, code: Code) -> list[Path]:
        """What is measured of it, even if the link strips that. They last until the next."""
        return [self._unstripped(code.objects, (), ())]

    def new_path(self, suffix: str = "") -> Path:
        return self._folder / f"{next(self._names)}{suffix}"

    def _unstripped(self, objects: Sequence[bytes], more: Sequence[Path], after: Command) -> Path:
        paths, executable = [self._written(data, ".o") for data in objects], self.new_path()
        try:
            command = self._commands.link([*paths, *more, *self.harness], executable)
            self._run([*(word for word in command if word not in STRIP), *after])
        finally:
            for path in paths:
                path.unlink()
        return executable

    def _weighed(self, files: Sequence[Path], flash: float | None = None) -> dict[str, float]:
        """`flash` is given if it is less where the user builds them, whose paths are shorter."""
        if not self.weighs:
            return {}
        images = [Elf(file.read_bytes()) for file in files]
        frames = (largest_frame(file, self._commands.toolchain, self._tools)[0] for file in files)
        flash = sum(map(flash_of, images)) if flash is None else flash
        found = flash, sum(map(ram_of, images)), max(frames)
        return dict(zip(map(str, OF_AN_IMAGE), found, strict=True))

    def _spliced(self, code: Code, layouts: int) -> tuple[Path, ...]:
        if len(code.objects) > 1 or len(code.objects[0]) > _MOST_SPLICED:
            return ()
        return tuple(map(self._written, self._splicer.splice(code.objects[0], layouts)))

    def _link(self, objects: Sequence[Path]) -> Path:
        """Run the command that clang would, without the cost of starting clang."""
        executable, stand_in = self.new_path(), str(self._folder / "output")
        words: Command = [*self._before, *objects, *self._after]
        try:
            self._seconds = self._run([executable if w == stand_in else w for w in words])
        except Failure as failure:
            message = str(failure).replace(f"{self._folder}/", "").replace(f"{words[0]}: ", "")
            raise Failure(Status.LINK_ERROR, message) from None
        return executable

    def _link_assembly(self, text: str) -> bytes:
        template = self._link([self._helper(self._written(text.encode(), ".s"))])
        try:
            return template.read_bytes()
        finally:
            template.unlink()

    def _helper(self, source: Path) -> Path:
        def compiled() -> Path:
            self._run(self._commands.helper(source, output := self.new_path(".o")))
            return output

        return self._helpers.get(source, compiled)

    def _read_command(self) -> None:
        inputs = [self._folder / "tuned.o", *self.harness]
        for path in inputs:
            path.touch()  # clang checks that they exist
        link = self._commands.link(inputs, self._folder / "output")
        is_gccs = self._commands.is_firmware
        commands = [list(map(str, link))] if is_gccs else self._commands.clang.expand(link)
        if len(commands) > 1:
            raise InputError("the flags make the link compile a file: name sources as programs")
        place = commands[0].index(str(inputs[0]))
        self._before, self._after = commands[0][:place], commands[0][place + 1 :]

    def _written(self, data: bytes, suffix: str = "") -> Path:
        (path := self.new_path(suffix)).write_bytes(data)
        path.chmod(0o700)
        return path

    def _run(self, command: Command) -> float:
        return self._tools.run(command, folder=self._commands.graph.folder).seconds
