"""Save figures, with a mark by which they are known again."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .outputs import FileKind, write_whole

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Without dates, so that the same figure gives the same file.
METADATA: dict[str, dict[str, str | None]] = {
    ".png": {"Software": "Phasewright"},
    ".svg": {"Creator": "Phasewright", "Date": None},
    ".pdf": {"Creator": "Phasewright", "CreationDate": None},
}
PICTURE = FileKind.starting(
    "a picture that Phasewright drew",
    r".*(Software\0Phasewright|<dc:title>Phasewright<|/Creator \(Phasewright\))",
)


def save_picture(figure: "Figure", path: Path, dots_per_inch: int) -> None:
    metadata = METADATA[path.suffix.lower()]
    write_whole(path, PICTURE, partial(figure.savefig, dpi=dots_per_inch, metadata=metadata))
