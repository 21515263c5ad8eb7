"""Machine code, as objects and as executables."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from ..llvm.elf import EXECUTABLE, Elf
from ..llvm.objects import ObjectSummary, mentions
from ..outcome import Outcome, Status

Object = tuple[bytes, ObjectSummary]
NO_OBJECT: Object = b"", ObjectSummary("", 0, 0, frozenset(), frozenset())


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
    def of(cls, objects: Sequence[Object]) -> "Code":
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
    """`moved` are executables that each have the code in another place. Timings take them in turn.

    One that is `spliced` did not come from the linker, and is only for a search. For a
    project's own build each path is a folder of binaries, and `linked` has their sizes. `image`
    has its flash, its RAM and its largest stack frame, if those are wanted.
    """

    code: Code
    path: Path
    moved: tuple[Path, ...] = ()
    spliced: bool = False
    linked: Mapping[str, float] | None = None
    image: Mapping[str, float] = field(default_factory=dict)

    @property
    def layouts(self) -> tuple[Path, ...]:
        return self.moved or (self.path,)

    def sizes(self) -> dict[str, float]:
        if self.linked:
            return {**self.linked, **self.image}
        whole = {} if self.spliced else {"executable_size": self.path.stat().st_size}
        return {"size": self.code.size, "text": self.code.text, **whole, **self.image}

    def outcome(self) -> Outcome:
        """What is known of it without a run."""
        return Outcome(Status.OK, self.sizes(), code=self.code.identity)

    def delete(self) -> None:
        for path in {self.path, *self.moved}:
            delete_binary(path)


def delete_binary(path: Path) -> None:
    shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def copy_binary(path: Path, copy: Path) -> None:
    shutil.copytree(path, copy) if path.is_dir() else shutil.copy(path, copy)


def linked_sizes(files: Sequence[Path], top: Path, erased: int = 0) -> dict[str, float]:
    """Of all that they load from the file. Paths count as they would without the copy at `top`."""
    sizes = {"size": -1.0 * erased * len(bytes(top)), "text": 0.0, "executable_size": 0.0}
    for elf in (Elf(file.read_bytes()) for file in files):
        loaded = [section for section in elf.allocated.values() if section.in_file]
        longer = len(bytes(top)) * mentions(elf, top)
        sizes["size"] += sum(section.size for section in loaded) - longer
        sizes["text"] += sum(section.size for section in loaded if section.flags & EXECUTABLE)
        sizes["executable_size"] += len(elf.data)
    return sizes
