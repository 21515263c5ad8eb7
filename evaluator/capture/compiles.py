"""Which recorded compile made an object, and the step of a build graph for that."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..files import shown_path
from ..project.arguments import Role, level_in
from ..project.graph import Compile
from ..project.recording import Origin, put
from ..project.sources import NamedSource, flags_in
from .invocations import ARCHIVER, Invocation, is_intact


class Made(NamedTuple):
    """An object, as the invocation left it."""

    by: Invocation
    source: NamedSource
    kept: Path


class Compiles:
    """`steps` has those that have been given a number. `outputs` are those of all."""

    def __init__(self, invocations: Sequence[Invocation], root: Path) -> None:
        self.steps: list[Compile] = []
        self.outputs: set[Path] = set()
        self._root, self._numbers = root, dict[Made, int]()
        archivers = (each for each in invocations if each.kind == ARCHIVER)
        self._archived = {kept for each in archivers for kept in each.before.values()}
        self._by_contents = defaultdict[bytes, list[Made]](list)
        self._outputs = defaultdict[Path, set[Path]](set)
        self._headers: dict[Path, Path] = {}
        pairs = [(each, source) for each in invocations for source in each.sources]
        for each, source in pairs:
            path, output = each.path(source.word), each.path(each.output(source))
            self._outputs[path].add(output)
            self.outputs.add(output)
            kept = None if each.links else each.after.get(each.output(source))
            if source.is_header:
                self._headers[output] = path
            elif kept and is_intact(kept):
                digest = sha256(kept.read_bytes()).digest()
                self._by_contents[digest].append(Made(each, source, kept))

    def number_of(self, data: bytes, named: set[Path]) -> int | None:
        """Two compiles may give equal objects. Then one that its consumer `named` is taken."""
        if not (equal := self._by_contents.get(sha256(data).digest())):
            return None
        return self.number(
            max(equal[::-1], key=lambda e: (e.kept in named, e.kept in self._archived))
        )

    def number(self, made: Made) -> int:
        if made not in self._numbers:
            self._numbers[made] = len(self.steps)
            self.steps.append(self._step(*made))
        return self._numbers[made]

    def _step(self, by: Invocation, source: NamedSource, kept: Path) -> Compile:
        # A source that is a link keeps its own name, by which the launcher finds it.
        named, output = Path(source.word), by.path(by.output(source))
        path = by.path(str(named.parent)) / named.name
        others = [shown_path(e, self._root) for e in self._outputs[path.resolve()] - {output}]
        ending = _ending(shown_path(output, self._root), others)
        origin = Origin(by.site, source.word, level_in(by.arguments), kept, output, ending)
        flags = flags_in([each for each in by.arguments if each.role is not Role.PROFILE])
        left, then = "", by.before.get(source.word)
        if then and not path.exists():  # Make deletes what it generated on the way
            put(then, path)
        if then and not (is_intact(then) and then.samefile(path)):
            left = "the build changes it after compiling it"
        by.site.folder.mkdir(parents=True, exist_ok=True)
        added = tuple(self._precompiled(by))
        return Compile(path, flags, added, by.tool, source.language, origin, left)

    def _precompiled(self, by: Invocation) -> Iterator[str]:
        """Flags that include the headers of which it was given only the precompiled form."""
        given = (by.path(each.value) for each in by.arguments if each.words[0] == "-include-pch")
        for header in filter(None, map(self._headers.get, given)):
            yield from ("-Xclang", "-include", "-Xclang", str(header))


def _ending(output: str, others: Sequence[str]) -> str:
    """As little of its path as sets it apart, so that a build folder may have any name."""
    parts = f"./{output}".split("/")
    endings = ("/".join(parts[start:]) for start in reversed(range(len(parts))))
    return next(e for e in endings if not any(f"/./{each}".endswith(f"/{e}") for each in others))
