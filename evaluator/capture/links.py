"""From the binaries that are run, back to the links, archives and compiles that made them.

Files are matched by their contents, so the build may copy, rename, unpack or strip them. Whatever
does not lead to these binaries, such as configure's probes, is left out.
"""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from ..errors import InputError
from ..files import shown_path
from ..host.tools import Command, Tools
from ..llvm.objects import image_of, is_stripped
from ..outcome import Failure
from ..project.arguments import Role, words_of
from ..project.recording import Archive, LinkInput, RealLink, put
from .archives import ArchiveMember, is_archive, members_in
from .compiles import Compiles, Made
from .invocations import ARCHIVER, LINKER, Invocation

# How linkers name a member that they take: GNU ld, and then gold, lld and mold.
_TAKEN = r"\((?P<archive>.+)\)(?P<member>.+)", r"(trace: )?(?P<archive>.+)\((?P<member>.+)\)"
_OBJECTS = b"\x7fELF", b"BC\xc0\xde"


class Tracer:
    """`link_of` fills `compiles`, `foreign`, and for each link or archive one of `groups`."""

    def __init__(
        self, invocations: Sequence[Invocation], root: Path, folder: Path, tools: Tools
    ) -> None:
        self.compiles = Compiles(invocations, root)
        self.groups: list[list[int]] = []
        self.foreign: dict[str, str] = {}
        self._root, self._scratch, self._tools = root, folder.parent, tools
        self._archivers = [each for each in invocations if each.kind == ARCHIVER]
        self._new_paths = (folder / f"{number}.o" for number in count())
        self._links: dict[Invocation, RealLink] = {}
        self._under_way: set[Invocation] = set()
        self._binaries: dict[str, Invocation] = {}
        self._stripped: set[Invocation] = set()
        self._outputs = {
            each: each.after[each.output()]
            for each in invocations
            if each.links and each.output() in each.after
        }

    def maker_of(self, binary: Path) -> Invocation | None:
        """The link that made it. Ask about every binary that is run, before any `link_of`."""
        if not (image := image_of(data := binary.read_bytes())):
            return None
        # The likeliest first, since a build may have linked gigabytes.
        links = sorted(self._outputs, key=lambda each: each.path(each.output()) == binary)[::-1]
        found = next((e for e in links if image_of(self._outputs[e].read_bytes()) == image), None)
        if found:
            self._binaries[image] = found
            self._stripped |= {found} if is_stripped(data) else set()
        return found

    def link_of(self, link: Invocation) -> RealLink:
        if link not in self._links:
            self._under_way.add(link)
            self._links[link] = self._traced(link)
            self._under_way.remove(link)
        return self._links[link]

    def _traced(self, link: Invocation) -> RealLink:
        """Link again, and have the linker say what it reads."""
        output, image = link.path(link.output()), image_of(self._outputs[link].read_bytes())
        named = {link.path(name): kept for name, kept in link.before.items() if name != "a.out"}
        named.pop(output, None)
        for path, kept in named.items():
            put(kept, path)
        words, in_one_step = self._apart(link)
        real = RealLink(link.site, (*words, *["-s"] * (link in self._stripped)), output, {})
        output.parent.mkdir(parents=True, exist_ok=True)
        output.unlink(missing_ok=True)
        trace = ["-t", "-t"] if link.kind == LINKER else ["-Wl,-t,-t"]
        said = self._run(link, real.command([*real.words, *trace]))
        if image_of(output.read_bytes()) != image:
            raise InputError(
                f"the link of {self._shown(output)} gives another program when it is repeated, so "
                "no other build could be compared with it. Does a later step change its inputs? "
                "One that patches it, as with a checksum, belongs in --run and not in --build."
            )
        read, taken = _read_trace(link, said)
        for path in read.keys() & self.compiles.outputs:
            if not path.is_relative_to(self._scratch):
                self.foreign[str(path)] = "the build puts it outside the project's folder"
        inputs: dict[Path, LinkInput] = {**named, **in_one_step}
        found = self._inputs(link, [path for path in read if path not in in_one_step], taken)
        inputs |= {path: part for path, part in found if part is not None}
        self.groups.append([each for each in inputs.values() if isinstance(each, int)])
        return RealLink(real.site, real.words, output, inputs, is_partial=image is None)

    def _apart(self, link: Invocation) -> tuple[list[str], dict[Path, int]]:
        """Its words, with an object in place of each source that it compiles too."""
        objects, numbers = {}, {}
        apart = Role.INPUT, Role.OUTPUT, Role.LANGUAGE
        flags = words_of(each for each in link.arguments if each.role not in apart)
        made = [
            k
            for name, k in link.objects.items()
            if link.path(name).parent == self._scratch / "tmp" and name not in link.before
        ]
        sources = [each for each in link.sources if not each.is_header]
        for number, source in enumerate(sources):
            language = ("-x", source.language) if source.language else ()
            kept, place = next(self._new_paths), next(self._new_paths)
            command: Command = [link.tool, *flags, *language, "-w", "-c", source.word, "-o", kept]
            if len(made) == len(sources):
                put(made[number], kept)
            else:  # it had its objects elsewhere
                self._run(link, link.site.running(command))
            put(kept, place)
            objects[source.word] = str(place)
            numbers[place] = self.compiles.number(Made(link, source, kept))
        words = [link.tool]
        headers = {each.word for each in link.sources if each.is_header}  # which add nothing
        for each in link.arguments:
            if each.role is Role.INPUT:
                words += [objects.get(each.value, each.value)] * (each.value not in headers)
            elif each.role is not Role.OUTPUT and not (each.role is Role.LANGUAGE and objects):
                words += each.words
        return words, numbers

    def _inputs(
        self, link: Invocation, read: Sequence[Path], taken: set[tuple[Path, str]]
    ) -> Iterator[tuple[Path, LinkInput | None]]:
        """None for a file that stays as it is."""
        in_thin, named, listed = set[Path | None](), set(link.before.values()), set(read)
        for path in (
            each for each in read if each.is_relative_to(self._scratch) and each.is_file()
        ):
            if is_archive(data := path.read_bytes()):
                members = list(members_in(data, path.parent))
                in_thin.update(member.path for member in members)
                used = [(path, each.name) in taken or each.path in listed for each in members]
                yield path, self._archive(path, members, used)
            elif image := image_of(data):
                library = self._binaries.get(image)
                is_new = library not in self._under_way  # two libraries may need each other
                yield path, self.link_of(library) if library and is_new else None
            elif path not in in_thin and data.startswith(_OBJECTS):
                yield path, self._object(self._shown(path), data, named)

    def _archive(
        self, path: Path, members: Sequence[ArchiveMember], used: Sequence[bool]
    ) -> Archive | None:
        """None if nothing that the linker takes from it was compiled."""
        own = [each for each in self._archivers if any(w.endswith(path.name) for w in each.words)]
        named = {kept for each in own for kept in each.before.values()}
        made = [
            self._object(f"{self._shown(path)}({each.name})", each.data, named) if is_used else None
            for each, is_used in zip(members, used, strict=True)
        ]
        if all(each is None for each in made):
            return None
        self.groups.append([each for each in made if isinstance(each, int)])
        parts: list[tuple[str, LinkInput]] = []
        for member, each in zip(members, made, strict=True):
            if each is None:
                (each := next(self._new_paths)).write_bytes(member.data)
            parts.append((member.name, each))
        return Archive(next((each.tool for each in own or self._archivers), "ar"), tuple(parts))

    def _object(self, shown: str, data: bytes, named: set[Path]) -> LinkInput | None:
        if (number := self.compiles.number_of(data, named)) is not None:
            return number
        for link, kept in self._outputs.items():  # a partial link
            if kept.stat().st_size == len(data) and kept.read_bytes() == data:
                return self.link_of(link)
        self.foreign[shown] = "no compile of C or C++ made it as it is"
        return None

    def _run(self, link: Invocation, command: Command) -> str:
        link.site.folder.mkdir(parents=True, exist_ok=True)
        try:
            return os.fsdecode(self._tools.run(command).stdout)
        except Failure as failure:
            shown = self._shown(link.path(link.output()))
            raise InputError(f"the link of {shown} fails when it is repeated:\n{failure}") from None

    def _shown(self, path: Path) -> str:
        return shown_path(path, self._root)


def _read_trace(link: Invocation, said: str) -> tuple[dict[Path, None], set[tuple[Path, str]]]:
    """The files that were read, in order, and the members that were taken from archives."""
    read, taken = dict[Path, None](), set[tuple[Path, str]]()
    for line in dict.fromkeys(said.splitlines()):
        found = next(filter(None, (re.fullmatch(form, line) for form in _TAKEN)), None)
        if found and not (link.site.folder / line).exists():
            read[archive := link.path(found["archive"])] = None
            taken.add((archive, Path(found["member"]).name))
        else:
            read[link.path(line.removeprefix("trace: "))] = None
    return read, taken
