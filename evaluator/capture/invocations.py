"""What interceptor.c wrote down."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..project.arguments import Argument, Role, read_arguments
from ..project.recording import Site
from ..project.sources import NamedSource, sources_in

COMPILER, ARCHIVER, LINKER = "compiler", "archiver", "linker"


@dataclass(frozen=True, eq=False)
class Invocation:
    """One run of a tool. `before` and `after` have a kept copy of each file that it names.

    `objects` has one of each that a compiler gave its linker, in their order.
    """

    kind: str
    tool: str
    site: Site
    words: tuple[str, ...]
    before: dict[str, Path] = field(repr=False)
    after: dict[str, Path] = field(repr=False)
    objects: dict[str, Path] = field(repr=False)

    @cached_property
    def arguments(self) -> list[Argument]:
        return list(read_arguments(self.words))

    @cached_property
    def sources(self) -> list[NamedSource]:
        compiles = self.kind == COMPILER and not self.has(Role.NO_OBJECT)
        return sources_in(self.tool, self.arguments) if compiles else []

    @property
    def links(self) -> bool:
        headers = {each.word for each in self.sources if each.is_header}
        inputs = {each.value for each in self.arguments if each.role is Role.INPUT}
        stops = self.has(Role.COMPILE, Role.NO_OBJECT) or bool(headers and inputs <= headers)
        return self.kind == LINKER or (self.kind == COMPILER and not stops)

    def has(self, *roles: Role) -> bool:
        return any(each.role in roles for each in self.arguments)

    def output(self, source: NamedSource | None = None) -> str:
        """The name of what it writes, for that source if it has several."""
        named = [each.value for each in self.arguments if each.role is Role.OUTPUT]
        usual = f"{Path(source.word).stem}.o" if source and not self.links else "a.out"
        return named[-1] if named else usual

    def path(self, name: str) -> Path:
        return Path(os.path.realpath(self.site.folder / name))


def read_log(folder: Path) -> Iterator[Invocation]:
    for record in os.fsdecode((folder / "log").read_bytes()).split("\0\0")[:-1]:
        fields: dict[str, list[str]] = {kind: [] for kind in "ktdae<>o"}
        for text in record.split("\0"):
            fields[text[0]].append(text[1:])
        [kind], [tool], [here] = (fields[kind] for kind in "ktd")
        pairs = (each.partition("=") for each in fields["e"])
        changed = tuple(f"{k}={value}" for k, _, value in pairs if os.environ.get(k) != value)
        before, after, objects = (
            {name: folder / "kept" / key for key, _, name in (e.partition(" ") for e in fields[w])}
            for w in "<>o"
        )
        site, path = Site(Path(here), changed), os.path.join(here, tool)  # noqa: PTH118
        yield Invocation(kind, path, site, tuple(fields["a"]), before, after, objects)


def is_intact(kept: Path) -> bool:
    """Whether it was not changed in place, after the tool had run."""
    return str(kept.stat().st_mtime_ns) == kept.name.partition("-")[2]
