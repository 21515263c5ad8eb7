"""What a project's own build did, as far as it leads to the binaries that are run."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ..host.tools import Command


@dataclass(frozen=True, slots=True)
class Site:
    """Where a recorded command ran, and the variables that the build had set for it."""

    folder: Path
    variables: tuple[str, ...] = ()

    def running(self, command: Command) -> Command:
        return ["env", "-C", self.folder, *self.variables, *command]


@dataclass(frozen=True, slots=True)
class Origin:
    """How the build compiled a source, which it called `word`, to the `object` that is kept.

    It wrote `output`. The `ending` of that tells this compile from any other of the same source.
    """

    site: Site
    word: str
    level: str
    object: Path
    output: Path
    ending: str


@dataclass(frozen=True, slots=True, eq=False)
class Archive:
    """A static library: each member's name, and what it is."""

    archiver: str
    members: tuple[tuple[str, LinkInput], ...]


@dataclass(frozen=True, slots=True, eq=False)
class RealLink:
    """The build's own command, which finds each of `inputs` at its path. `words` has no output."""

    site: Site
    words: tuple[str, ...]
    output: Path
    inputs: Mapping[Path, LinkInput]
    is_partial: bool = False  # it makes an object, for a later link

    def command(self, words: Command) -> Command:
        return self.site.running([*words, "-o", self.output])


LinkInput = int | Path | Archive | RealLink
"""The number of a compile, a kept file, or what is made of others."""


@dataclass(frozen=True, slots=True)
class Product:
    """An executable or a shared library that is run. `own` is the build's, as it left it.

    Runs find it at any of `places`, which start at the project's folder. Installing may have
    `erased` some of the copy's paths from `own`, which leaves their room in it.
    """

    link: RealLink
    places: tuple[Path, ...]
    own: Path
    held_out: bool
    erased: int = 0


@dataclass(frozen=True, slots=True)
class Recording:
    """Of a build of `home`, whose copy is under `top`.

    `opened` are the other files and folders that its runs use. `foreign` names what is linked, and
    came from no compile that was seen. `built_at` is when the build ended, by the monotonic clock.
    """

    home: Path
    top: Path
    products: tuple[Product, ...]
    opened: tuple[Path, ...] = ()
    foreign: Mapping[str, str] = field(default_factory=dict)
    built_at: float = 0.0

    @property
    def measured(self) -> list[Product]:
        """Those that are not only for held-out workloads."""
        return [each for each in self.products if not each.held_out]

    @property
    def places(self) -> list[Path]:
        return [place for product in self.products for place in product.places]

    @property
    def current(self) -> Path:
        """A link to the folder of the run that is under way.

        Each place in the copy leads through it, since binaries and scripts hold absolute paths.
        """
        return self.top.with_name("current")


def compiles_in(part: LinkInput) -> Iterator[int]:
    """Those whose code it holds. A shared library keeps its own."""
    inner: Iterable[LinkInput] = ()
    if isinstance(part, int):
        yield part
    elif isinstance(part, Archive):
        inner = (each for _, each in part.members)
    elif isinstance(part, RealLink):
        inner = (e for e in part.inputs.values() if not isinstance(e, RealLink) or e.is_partial)
    yield from (number for each in inner for number in compiles_in(each))


def put(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    place.unlink(missing_ok=True)
    os.link(file, place)
