"""What the figures share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from ..tables import printable

WIDTH = 10.0  # inches
INK, FAINT = "#222222", "#9a9a9a"
# Told apart with any common kind of colour blindness. Past these, lines change their dashes.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#777777")
_DASHES, _HATCHES = ("-", "--", ":", "-."), ("", "////", "....", "xxxx")
_LONGEST_NAME = 36
_SETTINGS = {
    "text.parse_math": False,  # a name may have a $
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "phasewright",
    "pdf.fonttype": 42,  # publishers refuse Type 3
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # finding a place for it is slow
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Figures are both drawn and saved inside this."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def dashes(number: int) -> str:
    return _DASHES[number // len(_COLOURS) % len(_DASHES)]


def hatch(number: int) -> str:
    return _HATCHES[number // len(_COLOURS) % len(_HATCHES)]


def short(name: str, most: int = _LONGEST_NAME) -> str:
    name = printable(name)
    return name if len(name) <= most else f"{name[: most // 2]}\u2026{name[1 - most // 2 :]}"


def as_ratios(axis: Axis, ticks: int = 6) -> None:
    """Label a linear axis of ratios."""
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:.4g}\u00d7"))


def as_log_ratios(axes: Axes, direction: str, ticks: int = 6) -> None:
    """Call it once the data is in. Twice and half lie equally far from 1."""
    axis = axes.xaxis if direction == "x" else axes.yaxis
    low, high = axis.get_view_interval()
    as_ratios(axis, ticks)
    if high / low > 3:
        usual = [base * 10.0**power for power in range(-6, 7) for base in (1, 2, 5)]
        inside = [value for value in usual if low <= value <= high]
        axis.set_ticks(
            inside if len(inside) <= ticks + 1 else [v for v in usual[::3] if v in inside]
        )
    axis.set_minor_locator(NullLocator())


def add_legend(figure: Figure, handles: Sequence[Artist], names: Sequence[str]) -> None:
    """Above all else. `legend_inches` is the room that it needs."""
    labels = [short(name) for name in names]
    fitted, columns = figure.get_layout_engine(), _legend_columns(names)
    figure.legend(
        handles, labels, loc="outside upper center" if fitted else "upper center", ncols=columns
    )


def legend_inches(names: Sequence[str]) -> float:
    return 0.1 + 0.2 * ceil(len(names) / _legend_columns(names))


def small_multiples(
    titles: Sequence[str], across: str, up: str, legend: Sequence[str]
) -> tuple[Figure, list[Axes]]:
    """A panel for each title. The layout is fixed, since fitting 30 panels takes seconds."""
    columns = min(len(titles), 3 if len(titles) < 10 else 5)
    rows, above = ceil(len(titles) / columns), 0.3 + legend_inches(legend)
    height = rows * (4.2, 3.4, 2.6, 2.0, 1.8)[columns - 1] + above + 0.3
    figure = Figure(figsize=(WIDTH, height))
    margins = {"left": 0.085, "right": 0.98, "top": 1 - above / height, "bottom": 0.62 / height}
    grid = figure.add_gridspec(rows, columns, wspace=0.42, hspace=0.48, **margins)
    panels = [figure.add_subplot(grid[place]) for place in range(len(titles))]
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(short(title, 110 // columns))
        axes.tick_params(labelsize=7.5 if columns > 3 else 9)
    figure.supxlabel(across, y=0.08 / height, size=10)
    figure.supylabel(up, x=0.006, size=10)
    return figure, panels


def _legend_columns(names: Sequence[str]) -> int:
    widest = max((len(short(name)) for name in names), default=1)
    return max(1, min(len(names), int(WIDTH / (0.65 + 0.075 * widest))))
