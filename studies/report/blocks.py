"""What a report is made of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from matplotlib.figure import Figure

from ..tables import Table


@dataclass(frozen=True, slots=True)
class Chart:
    """`name` is for its files. It is drawn when it is written. `dot` is its source, if a graph."""

    name: str
    caption: str
    draw: Callable[[], Figure]
    dot: str | None = None


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Listing:
    text: str


@dataclass(frozen=True, slots=True)
class Fold:
    """Shown on a click, unless it is `open`."""

    title: str
    blocks: Sequence["Block"]
    open: bool = False


Block = Chart | Table | Text | Listing | Fold


@dataclass(frozen=True, slots=True)
class Chapter:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True, slots=True)
class Report:
    title: str
    headline: Sequence[str]
    warnings: Sequence[str]
    sections: Sequence[Chapter]
