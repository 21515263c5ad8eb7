"""Machine code, as objects and as executables."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from ..llvm.objects import ObjectSummary
from ..outcome import Outcome, Status

Object = tuple[bytes, ObjectSummary]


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

    One that is `spliced` did not come from the linker, and is only for a search.
    """

    code: Code
    path: Path
    moved: tuple[Path, ...] = ()
    spliced: bool = False

    @property
    def layouts(self) -> tuple[Path, ...]:
        return self.moved or (self.path,)

    def sizes(self) -> dict[str, float]:
        whole = {} if self.spliced else {"executable_size": self.path.stat().st_size}
        return {"size": self.code.size, "text": self.code.text, **whole}

    def outcome(self) -> Outcome:
        """What is known of it without a run."""
        return Outcome(Status.OK, self.sizes(), code=self.code.identity)

    def delete(self) -> None:
        for path in {self.path, *self.moved}:
            path.unlink(missing_ok=True)
