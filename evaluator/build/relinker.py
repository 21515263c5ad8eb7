"""Repeat the archives and the links of a recorded build, with other objects in them."""

import re
import shutil
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from threading import Lock

from ..host.tools import Tools
from ..llvm.commands import Commands
from ..llvm.elf import Elf
from ..llvm.images import starts_at_its_entry
from ..outcome import Failure, Status
from ..project.graph import Join
from ..project.recording import Archive, LinkInput, RealLink, Recording, compiles_in, put
from .code import Binary, Code, linked_sizes
from .linker import PADDING, STRIP, Linker, pads_before

_LIBRARY = re.compile(r"^-l|\.a$")


class Relinker(Linker):
    """Each binary is a folder, which has every product at its places.

    The commands run as they were recorded, in the copy of the project, and so one at a time.
    With LTO, code has an object for each join too, which takes the place of its parts. The
    compiles that are `apart` are linked as they are even then.
    """

    def __init__(
        self, commands: Commands, tools: Tools, folder: Path, recording: Recording
    ) -> None:
        super().__init__(commands, tools, folder)
        self._recording, self._root = recording, commands.graph.folder
        self._own = tuple(s.origin.object.read_bytes() for s in commands.graph.compiles if s.origin)
        self._lock = Lock()
        self.take_joins(commands.graph.joins)
        # What was made last for each input, and of what: most stay the same from trial to trial.
        self._made: dict[Hashable, tuple[Hashable, Path]] = {}
        self._lead_to_the_run()

    def first_steps(self) -> list[Callable[[], object]]:
        return []

    def take_joins(self, joins: tuple[Join, ...]) -> None:
        self._joins, taken = joins, {self._root / each.output: each.parts for each in joins}
        self.apart = {
            number
            for link in (product.link for product in self._recording.products)
            for number in set(compiles_in(link)).difference(taken.get(link.output, ()))
        }

    def link(self, code: Code, layout: int = 0) -> Binary:
        """The project's own build is not linked again, unless it is to be moved."""
        products = self._recording.products
        if not layout and code.objects == self._own:
            return self.binary_of(code, [each.own for each in products], self._recording.top)
        with self._lock:
            files = self._linked(code.objects, layout, None)
            for product, file in zip(products, files, strict=True):
                self._check_start(product.own, file)
            return self.binary_of(code, files)

    def with_symbols(self, code: Code) -> list[Path]:
        with self._lock, self._in_place():
            links = (each.link for each in self._recording.measured)
            return [self._link_file(link, code.objects, strips=False) for link in links]

    def link_with(self, objects: Sequence[bytes], helper: Path, *after: str | Path) -> Path:
        with self._lock:
            return self._gathered(self._linked(objects, 0, helper, after))

    def probe(self, link: RealLink, objects: Sequence[bytes], flags: Sequence[str]) -> Path:
        """One product, linked with more flags. It lasts until the next."""
        with self._lock, self._in_place():
            return self._link_file(link, objects, after=flags)

    def binary_of(self, code: Code, files: Sequence[Path], top: Path | None = None) -> Binary:
        """`files` has one for each product. With `top`, the whole build made them, under there."""
        products = zip(self._recording.products, files, strict=True)
        measured = [file for product, file in products if not product.held_out]
        erased = sum(each.erased for each in self._recording.measured) if top else 0
        sizes = linked_sizes(measured, top or self._recording.top, erased)
        image = self._weighed(measured, sizes["size"])
        return Binary(code, self._gathered(files), linked=sizes, image=image)

    def _check_start(self, own: Path, file: Path) -> None:
        """An emulator starts at the entry wherever that is, and a processor may not."""
        if self._commands.is_firmware:
            before, after = (starts_at_its_entry(Elf(each.read_bytes())) for each in (own, file))
            if before and not after:
                raise Failure(Status.LINK_ERROR, "its start-up code is no longer its first byte")

    def _gathered(self, files: Sequence[Path]) -> Path:
        folder = self.new_path()
        for product, file in zip(self._recording.products, files, strict=True):
            for place in product.places:
                put(file, folder / place)
        return folder

    def _linked(
        self,
        objects: Sequence[bytes],
        layout: int,
        helper: Path | None,
        after: Sequence[str | Path] = (),
    ) -> list[Path]:
        def more(number: int) -> tuple[Path, ...]:
            """Each product has a copy of the helper, which knows the product's number."""
            if not helper:
                return ()
            text = f"#define PRODUCT {number}\n{helper.read_text()}"
            return (self._helper(self._written(text.encode(), ".c")),)

        with self._in_place():
            return [
                self._link_file(product.link, objects, layout, more(number), after, not helper)
                for number, product in enumerate(self._recording.products)
            ]

    @contextmanager
    def _in_place(self) -> Iterator[None]:
        for product in self._recording.products:  # a library may need another, which is not named
            for place in product.places:
                put(product.own, self._root / place)
        try:
            yield
        except Failure as failure:
            message = str(failure).replace(f"{self._root}/", "")
            raise Failure(Status.LINK_ERROR, message) from None
        finally:
            self._lead_to_the_run()

    def _file(self, part: LinkInput, objects: Sequence[bytes], joined: frozenset[int]) -> Path:
        """An archive is without the `joined` compiles."""
        if isinstance(part, Path):
            return part
        if isinstance(part, int):
            return self._remembered(part, objects[part], lambda: self._written(objects[part]))
        if isinstance(part, Archive):
            rest = replace(part, members=tuple(m for m in part.members if m[1] not in joined))
            files = tuple(self._file(each, objects, joined) for _, each in rest.members)
            return self._remembered((part, joined), files, lambda: self._archived(rest, files))
        return self._link_file(part, objects)

    def _archived(self, archive: Archive, files: Sequence[Path]) -> Path:
        """Members keep their names, which a linker script may go by. Two may have the same."""
        folder, output, names, seen = self.new_path(), self.new_path(".a"), [], dict[str, int]()
        folder.mkdir()
        try:
            for (name, _), file in zip(archive.members, files, strict=True):
                seen[name] = seen.get(name, 0) + 1
                put(file, folder / f"{seen[name]}/{name}")
                names.append(f"{seen[name]}/{name}")
            self._tools.run([archive.archiver, "qcsD", output, *names], folder=folder)
        finally:
            shutil.rmtree(folder)
        return output

    def _link_file(
        self,
        link: RealLink,
        objects: Sequence[bytes],
        layout: int = 0,
        more: Sequence[Path] = (),
        after: Sequence[str | Path] = (),
        strips: bool = True,
    ) -> Path:
        joined, first = self._join_for(link, objects)
        inputs = {path: part for path, part in link.inputs.items() if part not in joined}
        files = {path: self._file(part, objects, joined) for path, part in inputs.items()}

        def linked() -> Path:
            for path, file in files.items():
                if path.is_symlink() or not (path.exists() and path.samefile(file)):
                    put(file, path)
            for alias, path in self._aliases(files):
                put(files[path], alias)
            link.output.unlink(missing_ok=True)
            dropped, (tool, *given) = link.inputs.keys() - inputs.keys(), link.words
            parts = {w for w in given if dropped and (link.site.folder / w).resolve() in dropped}
            # Start-up code may have to be linked first, so a join follows whatever came before it.
            later = (n for n, w in enumerate(given) if w in parts or _LIBRARY.search(w))
            place = next(later, 0) if self._commands.is_firmware else 0
            given[place:place] = map(str, first)
            given = [w for w in given if w not in parts and (strips or w not in STRIP)]
            words = self._padded(given, layout)
            self._seconds = self._run(link.command([tool, *more, *words, *after]))
            put(link.output, made := self.new_path())
            return made

        key = link, layout, bool(more or after), strips
        return self._remembered(key, (*first, *files.values(), *more, *after), linked)

    def _join_for(
        self, link: RealLink, objects: Sequence[bytes]
    ) -> tuple[frozenset[int], tuple[Path, ...]]:
        """The parts that it has joined in this code, if any, and their object."""
        for number, join in enumerate(self._joins, len(self._own)):
            if number < len(objects) and self._root / join.output == link.output:
                data = objects[number]
                file = self._remembered(number, data, partial(self._written, data, ".o"))
                return frozenset(join.parts), (file,)
        return frozenset(), ()

    def _aliases(self, files: dict[Path, Path]) -> Iterator[tuple[Path, Path]]:
        """The linker may look for a library under another of its names."""
        for product in self._recording.products:
            places = [self._root / place for place in product.places]
            for wanted in files.keys() & places:
                yield from ((place, wanted) for place in places if place != wanted)

    def _padded(self, words: Sequence[str], layout: int) -> Iterator[str | Path]:
        inputs = 0
        for before, word in pairwise(["", *words]):
            is_file = layout and word.endswith((".o", ".a")) and before != "-Xlinker"
            if is_file and not word.startswith("-"):
                yield from (self._helper(PADDING) for _ in range(pads_before(inputs, layout)))
                inputs += 1
            yield word

    def _remembered(self, key: Hashable, of: Hashable, make: Callable[[], Path]) -> Path:
        if not (last := self._made.get(key)) or last[0] != of:
            self._made[key] = of, make()
            if last:
                last[1].unlink()
        return self._made[key][1]

    def _lead_to_the_run(self) -> None:
        for place in self._recording.places:
            (self._root / place).unlink(missing_ok=True)
            (self._root / place).symlink_to(self._recording.current / place)
