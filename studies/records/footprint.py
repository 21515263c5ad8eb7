"""What a result changes in a project's own build. It is all that `apply` knows of that build."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import Field

from ...evaluator.project.graph import BuildGraph, Compile, Join, Link, Scope

ROOT = "$ROOT"  # stands for the project's folder, in a flag


@dataclass(frozen=True, slots=True)
class FlagSet:
    """Of the build's flags only those that opt and llc need, and so no macro's value."""

    recorded: tuple[str, ...]
    added: tuple[str, ...]
    language: str | None


@dataclass(frozen=True, slots=True)
class TunedFile:
    """A compile that clang takes over: that of `source` to a file with this `ending`.

    The build gave it `level`, and wrote `output`. `flags` is the number of its set. `code`
    identifies its object, unless that depends on where or when it is built.
    """

    source: str
    output: str
    ending: str
    level: str
    flags: Annotated[int, Field(ge=0)]
    code: str | None


@dataclass(frozen=True, slots=True)
class JoinedBinary:
    """The link of `output` gets LTO. `parts` are numbers of files, and `code` their object's."""

    output: str
    parts: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)]
    code: str | None


@dataclass(frozen=True, slots=True)
class Footprint:
    """Paths start at the project's folder.

    `binaries` were measured, and `linked` are the files that the build makes of the objects.
    `untuned` says why each other part of them stays as the project builds it.
    """

    binaries: tuple[str, ...]
    linked: tuple[str, ...]
    flag_sets: tuple[FlagSet, ...]
    files: tuple[TunedFile, ...]
    untuned: Mapping[str, str]
    joins: tuple[JoinedBinary, ...] = ()

    def __post_init__(self) -> None:
        if any(file.flags >= len(self.flag_sets) for file in self.files):
            raise ValueError("a file has a set of flags that is not listed")
        if any(max(join.parts) >= len(self.files) for join in self.joins):
            raise ValueError("a join has a part that is not among the files")
        names = *self.linked, *(join.output for join in self.joins)
        if "\0" in "".join([*names, *(file.source + file.output for file in self.files)]):
            raise ValueError("a file's name has a zero byte")

    def graph(self, name: str, root: Path, command: str) -> BuildGraph:
        """One step for each of `files`, for a project in that folder."""

        def rooted(flags: Iterable[str]) -> tuple[str, ...]:
            return tuple(flag.replace(ROOT, str(root)) for flag in flags)

        sets = [
            (rooted(each.recorded), rooted(each.added), each.language) for each in self.flag_sets
        ]
        steps = tuple(
            Compile(root / file.source, recorded, added, language=language)
            for file in self.files
            for recorded, added, language in [sets[file.flags]]
        )
        link = Link(Path(self.binaries[0] if len(self.binaries) == 1 else ""))
        joins = tuple(Join(each.output, each.parts) for each in self.joins)
        return BuildGraph(name, root, steps, link, Scope.HOT, command=command, joins=joins)
