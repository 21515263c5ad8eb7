"""How a program is built: its compile steps and its link, each with its own arguments."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from ...graphs import Candidate, Level
from ..errors import InputError, suggestion
from ..files import shown_path
from .arguments import Role, read_arguments, without_levels, words_of
from .recording import Origin, Recording
from .regions import PROGRAM, Assignment, Region
from .standards import OWN, ByClang, Own, enhanced, has_lto, has_pgo, level_of

IR_SUFFIXES = (".ll", ".bc")
CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++", ".C")
ASSEMBLY_SUFFIXES = (".s", ".S")
C_SUFFIXES = (".c", *CXX_SUFFIXES)
SOURCE_SUFFIXES = (*C_SUFFIXES, *ASSEMBLY_SUFFIXES, *IR_SUFFIXES)


FORTIFY = "_FORTIFY_SOURCE"
JOINED = "whole-program"  # the stem of the files that all sources are joined into


class Scope(StrEnum):
    """What an order is applied to."""

    AUTO = "auto"  # one of the others, chosen by the profile
    FUNCTION = "function"  # each function that matters gets its own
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
    def named_target(self) -> str:
        """The triple that its recorded flags give clang, if they do."""
        given = (a.words for a in read_arguments(self.recorded))
        named = (words[-1] for words in given if words[0].startswith(("--target=", "-target")))
        return ["", *named][-1].removeprefix("--target=")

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
        """For clang, without the level. The compiler's `defaults` that still count come first."""
        given = read_arguments([*self.recorded, *without_levels(self.added)])
        flags = words_of(each for each in given if each.role is not Role.SPECS)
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


class Join(NamedTuple):
    """The compiles that LTO makes one module of, for the recorded link that writes `output`.

    `parts` are in the link's order. The `visible` symbols are used from outside them.
    """

    output: str
    parts: tuple[int, ...]
    visible: tuple[str, ...] = ()


class Cut(NamedTuple):
    function: str
    callees: tuple[str, ...]


Treatment = Candidate | Level | Own | tuple[Candidate, ...]
"""What a module is built with. One that is cut has an order for each function."""


@dataclass(frozen=True, slots=True)
class Module:
    """What LLVM makes one object of: the source of a `step`, or the joined bitcode of `parts`.

    `stem` names the files that are made from it. Its `number` is the same in every variant of a
    graph. One with a profile or `cuts` has its IR prepared for a standard build, its `basis`. It
    may be just one `piece`: 0 is what the cuts leave, and then comes each function. A file that is
    `in_join` has an object only for the links that are not joined.
    """

    number: int
    stem: str = field(compare=False)
    region: Region = field(compare=False)
    step: Compile = field(compare=False)
    parts: tuple["Module", ...] = field(default=(), compare=False)
    in_join: bool = field(default=False, compare=False)
    basis: ByClang | None = None
    cuts: tuple[Cut, ...] = ()
    piece: int | None = None

    def build_in(self, assignment: Assignment) -> Treatment:
        if not self.step.tunable:
            return OWN if self.step.origin else Level.O2
        if self.cuts and self.piece is None:
            return tuple(assignment.orders[each.region] for each in self.pieces[1:])
        build = assignment.standard if self.in_join else assignment.of(self.region)
        return build if isinstance(build, Candidate | Own) else level_of(build)

    def based_on(self, basis: ByClang | None) -> "Module":
        return replace(self, basis=basis, parts=tuple(each.based_on(basis) for each in self.parts))

    @property
    def pieces(self) -> list["Module"]:
        regions = [self.region, *(Region(self.region.file, cut.function) for cut in self.cuts)]
        return [replace(self, region=each, piece=place) for place, each in enumerate(regions)]

    @property
    def uncut(self) -> "Module":
        return replace(self, region=Region(self.region.file), cuts=(), piece=None)


@dataclass(frozen=True)
class BuildGraph:
    """Its tools run in `folder`. The steps of a `harness` are built once, at -O2, and never tuned.

    `compiler_defaults` is the hardening that the user's own compiler turns on unasked.
    `keep_symbols` stay visible when the sources are joined.

    A project's own build is a shell `command`. It has no steps until it has a `recording`, whose
    links then take the place of `link`, and whose copy of the project is `folder`. Files that match
    one of `excluded` are not tuned. It has `joins` once LTO has been tried.

    `lto` and `pgo` say whether the standard builds include those, if the user has. `profiles` has
    the packed profile of each level that has one.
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
    joins: tuple[Join, ...] = ()
    lto: bool | None = None
    pgo: bool | None = None
    profiles: Mapping[Level, str] = field(default_factory=dict)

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
    def wants_lto(self) -> bool:
        return bool(self.command) if self.lto is None else self.lto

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
        """One for each object that is linked, in that order, in a build at a plain level."""
        return self._joined if self.scope is Scope.WHOLE and not self.command else self.files

    @cached_property
    def tunable(self) -> list[Module]:
        return [module for module in self.modules if module.step.tunable]

    def modules_in(self, assignment: Assignment) -> list[Module]:
        """As `modules`, with its LTO, its profile and its cuts. Orders for files rule out LTO."""
        standard, functions = assignment.standard, assignment.functions
        modules = self._joined if has_lto(standard) and not assignment.files else self.modules
        if isinstance(standard, Own) or not (has_pgo(standard) or functions):
            return modules
        basis = enhanced(level_of(standard), lto=False, pgo=has_pgo(standard))

        def varied(module: Module) -> Module:
            own = (r for r in functions if r.file == module.region.file and not module.in_join)
            cuts = tuple(Cut(str(r.function), assignment.callees.get(r, ())) for r in own)
            is_varied = module.step.tunable and (cuts or has_pgo(basis))
            return replace(module.based_on(basis), cuts=cuts) if is_varied else module

        return list(map(varied, modules))

    def within(self, region: Region, assignment: Assignment | None = None) -> Iterator[Module]:
        """The modules, or the pieces of them, that get this region's order."""
        for module in self.modules_in(assignment) if assignment else self.modules:
            for each in module.pieces[1:] if module.cuts else [module]:
                if each.step.tunable and not each.in_join and region in (PROGRAM, each.region):
                    yield each

    @cached_property
    def _joined(self) -> list[Module]:
        """A recorded build's files keep their places, and its joins follow them."""
        files = self.files
        if not self.command:
            parts = tuple(each for each in files if each.step.tunable)
            joined = [Module(-1, JOINED, PROGRAM, parts[0].step, parts)] if parts else []
            return [*joined, *(each for each in files if not each.step.tunable)]
        taken = {number for join in self.joins for number in join.parts}
        found = [replace(each, in_join=each.number in taken) for each in files]
        for place, join in enumerate(self.joins, 1):
            parts, stem = tuple(files[number] for number in join.parts), f"{JOINED}-{place}"
            found.append(Module(-place, stem, Region(join.output), parts[0].step, parts))
        return found

    def check_regions(self, assignment: Assignment) -> None:
        if self.command and not self.compiles:  # it is yet to be recorded
            return
        known = [module.region.file for module in self.tunable if module.region.file]
        if has_pgo(standard := assignment.standard) and standard[:2] not in self.profiles:
            raise InputError(f"{self.name} is built with {standard.flag}, and has no profile")
        for file in (file for file in assignment.files if file not in known):
            hint = suggestion(file, known) if known else " Its sources are joined into one."
            raise InputError(f"{file} is not a source of {self.name}.{hint}")


def still_wanted(defaults: Iterable[str], flags: Iterable[str]) -> tuple[str, ...]:
    """Later flags beat the others, but a macro may not be defined twice."""
    chosen = any(FORTIFY in flag for flag in flags)
    return tuple(flag for flag in defaults if not (chosen and FORTIFY in flag))
