"""How a program is built: its compile steps and its link, each with its own arguments."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Self

from ...graphs import Candidate, Level
from ..errors import InputError, suggestion
from ..files import shown_path
from .arguments import read_arguments, without_levels, words_of
from .recording import Origin, Recording
from .regions import OWN, PROGRAM, Assignment, Region, Standard

IR_SUFFIXES = (".ll", ".bc")
CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
ASSEMBLY_SUFFIXES = (".s", ".S")
C_SUFFIXES = (".c", *CXX_SUFFIXES)
SOURCE_SUFFIXES = (*C_SUFFIXES, *ASSEMBLY_SUFFIXES, *IR_SUFFIXES)


FORTIFY = "_FORTIFY_SOURCE"
JOINED = "whole-program"  # the stem of the files that all sources are joined into


class Scope(StrEnum):
    """What an order is applied to."""

    HOT = "hot"  # each file that matters gets its own
    ALL = "all"  # every file gets the same one
    WHOLE = "whole"  # the linked bitcode


@dataclass(frozen=True, slots=True)
class Compile:
    """One source becomes one object. It gets its `recorded` flags, and then those `added`.

    A project's own build gave the first to its `compiler`, and the user gave us the others.
    `language` is what `-x` would say, if the suffix does not. A compile that was seen has an
    `origin`, and may be `left` as the project builds it, for that reason. Of one that was
    only listed, `unlike` says how the real build differs, and `twice` that it has other compiles.
    """

    source: Path
    recorded: tuple[str, ...] = ()
    added: tuple[str, ...] = ()
    compiler: str | None = None
    language: str | None = None
    origin: Origin | None = None
    left: str = ""
    unlike: str = ""
    twice: bool = False

    @property
    def tunable(self) -> bool:
        return not self.left and self.source.suffix not in ASSEMBLY_SUFFIXES

    @property
    def names_target(self) -> bool:
        return any(flag.startswith(("--target=", "-target")) for flag in self.recorded)

    def machine_flags(self) -> tuple[str, ...]:
        """Those of its recorded flags that can reach opt and llc. They hold no macro's value."""
        heads = "-f", "-m", "--target", "-target"
        arguments = (a for a in read_arguments(self.recorded) if "-prefix-map=" not in a.words[0])
        return words_of(each for each in arguments if each.words[0].startswith(heads))

    def include_folders(self, folder: Path) -> tuple[str, ...]:
        """Where its assembly finds a file. It runs in `folder`, unless it has its own."""
        here = self.origin.site.folder if self.origin else folder
        given = (a.value for a in read_arguments(self.flags()) if a.words[0].startswith("-I"))
        return tuple(dict.fromkeys(os.path.normpath(here / each) for each in (".", *given)))

    @property
    def is_cxx(self) -> bool:
        return self.language == "c++" if self.language else self.source.suffix in CXX_SUFFIXES

    def flags(self, defaults: Iterable[str] = ()) -> tuple[str, ...]:
        """All but the level, after those of the compiler's `defaults` that still count."""
        flags = *self.recorded, *without_levels(self.added)
        language = ("-x", self.language) if self.language else ()
        return *still_wanted(defaults, flags), *flags, *language

    def with_flags(self, flags: Iterable[str]) -> Self:
        return replace(self, added=(*self.added, *flags))


@dataclass(frozen=True, slots=True)
class Link:
    """`flags` come before the objects, and `libraries` after. `output` starts at the folder."""

    output: Path
    flags: tuple[str, ...] = ()
    libraries: tuple[str, ...] = ()
    maths: bool = True

    @property
    def words(self) -> tuple[str, ...]:
        return *self.flags, *self.libraries


@dataclass(frozen=True, slots=True)
class Module:
    """What LLVM makes one object of: the source of a `step`, or the joined bitcode of `parts`.

    `stem` names the files that are made from it. Its `number` is the same in every variant of a
    graph, and alone decides equality.
    """

    number: int
    stem: str = field(compare=False)
    region: Region = field(compare=False)
    step: Compile = field(compare=False)
    parts: tuple["Module", ...] = field(default=(), compare=False)

    def build_in(self, assignment: Assignment) -> Candidate | Standard:
        if self.step.tunable:
            return assignment.of(self.region)
        return OWN if self.step.origin else Level.O2


@dataclass(frozen=True)
class BuildGraph:
    """Its tools run in `folder`. The steps of a `harness` are built once, at -O2, and never tuned.

    `compiler_defaults` is the hardening that the user's own compiler turns on unasked.
    `keep_symbols` stay visible when the sources are joined.

    A project's own build is a shell `command`. It has no steps until it has a `recording`, whose
    links then take the place of `link`, and whose copy of the project is `folder`. Files that match
    one of `excluded` are not tuned.
    """

    name: str
    folder: Path
    compiles: tuple[Compile, ...]
    link: Link
    scope: Scope = Scope.ALL
    harness: tuple[Compile, ...] = ()
    compiler_defaults: tuple[str, ...] = ()
    keep_symbols: tuple[str, ...] = ()
    strip_optnone: bool = False
    command: str | None = None
    recording: Recording | None = None
    excluded: tuple[str, ...] = ()

    @classmethod
    def of_sources(
        cls, name: str, sources: Iterable[Path], harness: Iterable[Path] = (), maths: bool = True
    ) -> Self:
        link, fixed = Link(Path(name), maths=maths), tuple(map(Compile, harness))
        return cls(name, Path.cwd(), tuple(map(Compile, sources)), link, harness=fixed)

    def with_flags(self, cflags: Sequence[str] = (), ldflags: Sequence[str] = ()) -> Self:
        """`cflags` are for every step, but a standard of C is not for C++, nor the reverse."""

        def given(step: Compile) -> Compile:
            fitting = (f for f in cflags if not f.startswith("-std=") or ("++" in f) == step.is_cxx)
            return step.with_flags(fitting)

        flags, libraries = (*self.link.flags, *cflags), (*self.link.libraries, *ldflags)
        link = replace(self.link, flags=flags, libraries=libraries)
        return replace(self.with_steps(given), link=link, harness=tuple(map(given, self.harness)))

    def with_steps(self, change: Callable[[Compile], Compile]) -> Self:
        return replace(self, compiles=tuple(map(change, self.compiles)))

    @property
    def sources(self) -> list[Path]:
        return [step.source for step in self.compiles]

    @property
    def executable(self) -> Path:
        return self.folder / self.link.output

    @property
    def has_cxx(self) -> bool:
        return any(step.is_cxx for step in self.compiles)

    @property
    def from_ir(self) -> bool:
        return not self.command and any(source.suffix in IR_SUFFIXES for source in self.sources)

    def name_of(self, path: Path) -> str:
        """From the project's folder, unless a real build takes it from elsewhere."""
        top = self.recording.top if self.recording else self.folder
        is_outside = self.command and not path.is_relative_to(top)
        return str(path) if is_outside else shown_path(path, self.folder)

    @cached_property
    def files(self) -> list[Module]:
        """One for each step."""
        stems, found = Counter([JOINED, *(source.stem for source in self.sources)]), []
        for number, step in enumerate(self.compiles):
            stem, region = step.source.stem, Region(self.name_of(step.source))
            stem = f"{stem}-{number}" if stems[stem] > 1 else stem
            found.append(Module(number, stem.lstrip("-"), region, step))
        return found

    @cached_property
    def modules(self) -> list[Module]:
        """One for each object that is linked, in that order."""
        parts = tuple(each for each in self.files if each.step.tunable)
        if self.scope is not Scope.WHOLE or not parts:
            return self.files
        joined = Module(-1, JOINED, PROGRAM, parts[0].step, parts)
        return [joined, *(each for each in self.files if not each.step.tunable)]

    @cached_property
    def tunable(self) -> list[Module]:
        return [module for module in self.modules if module.step.tunable]

    def within(self, region: Region) -> list[Module]:
        """The modules that get this region's order."""
        return [module for module in self.tunable if region in (PROGRAM, module.region)]

    def check_regions(self, assignment: Assignment) -> None:
        if self.command and not self.compiles:  # it is yet to be recorded
            return
        known = [module.region.file for module in self.tunable if module.region.file]
        for file in (file for file in assignment.files if file not in known):
            hint = suggestion(file, known) if known else " Its sources are joined into one."
            raise InputError(f"{file} is not a source of {self.name}.{hint}")


def still_wanted(defaults: Iterable[str], flags: Iterable[str]) -> tuple[str, ...]:
    """Later flags beat the others, but a macro may not be defined twice."""
    chosen = any(FORTIFY in flag for flag in flags)
    return tuple(flag for flag in defaults if not (chosen and FORTIFY in flag))
