"""Bars and box plots of ratios: a row for each name, and a panel for each metric."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from . import style

_ROW_INCHES, _BAR_INCHES = 0.24, 0.075


class Bar(NamedTuple):
    """NaN draws nothing."""

    value: float
    low: float = np.nan
    high: float = np.nan


def bars(names: Sequence[str], panels: Mapping[str, Mapping[str, Sequence[Bar]]]) -> Figure:
    """`panels` has, for each label and series, a bar for each name. Bars start at 1."""
    series = list(next(iter(panels.values())))
    row = max(_ROW_INCHES, _BAR_INCHES * len(series) + 0.08)
    figure, all_axes = _rows(names, list(panels), row, series if series[1:] else [])
    for axes, own in zip(all_axes, panels.values(), strict=True):
        height = 0.8 / len(series)
        for number, (values, low, high) in enumerate(np.array(b, float).T for b in own.values()):
            tops = np.arange(len(names)) - 0.4 + number * height
            shapes = [
                [(1, top), (value, top), (value, top + height), (1, top + height)]
                for value, top in zip(values, tops, strict=True)
                if np.isfinite(value)
            ]
            axes.add_collection(PolyCollection(shapes, **_paint(number)))
            wide = high > low
            axes.hlines((tops + height / 2)[wide], low[wide], high[wide], style.INK, linewidth=0.7)
        _finish(axes, np.array(list(own.values()), float))
    if series[1:]:
        style.add_legend(figure, [Patch(**_paint(n)) for n in range(len(series))], series)
    return figure


def boxes(names: Sequence[str], panels: Mapping[str, Sequence[np.ndarray]]) -> Figure:
    """The whiskers reach to the worst and the best."""
    figure, all_axes = _rows(names, list(panels), _ROW_INCHES, [])
    for axes, samples in zip(all_axes, panels.values(), strict=True):
        sound = {row: each[np.isfinite(each)] for row, each in enumerate(samples)}
        rows = np.array([row for row, each in sound.items() if len(each)])
        marks = np.array([np.percentile(sound[row], [0, 25, 50, 75, 100]) for row in rows])
        worst, first, middle, third, best = marks.reshape(-1, 5).T
        axes.hlines(rows, worst, best, style.INK, linewidth=0.7, zorder=1)
        for end in (worst, best):
            axes.vlines(end, rows - 0.15, rows + 0.15, style.INK, linewidth=0.7)
        axes.barh(
            rows, third - first, 0.6, first, color="#a9cde6", edgecolor=style.colour(0), zorder=2
        )
        axes.vlines(middle, rows - 0.3, rows + 0.3, style.colour(1), linewidth=1.6, zorder=3)
        _finish(axes, marks)
    return figure


def _rows(
    names: Sequence[str], labels: Sequence[str], row_inches: float, legend: Sequence[str]
) -> tuple[Figure, list[Axes]]:
    above = 0.1 + (style.legend_inches(legend) if legend else 0)
    height = max(len(names) * row_inches, 0.7) + above + 0.55
    figure, shown = Figure(figsize=(style.WIDTH, height)), [style.short(name) for name in names]
    left = (0.25 + 0.075 * max(map(len, shown))) / style.WIDTH
    margins = {"left": left, "right": 0.98, "top": 1 - above / height, "bottom": 0.55 / height}
    grid = figure.add_gridspec(1, len(labels), wspace=0.08, **margins)
    panels = [figure.add_subplot(grid[n], xlabel=label) for n, label in enumerate(labels)]
    for axes in panels:
        axes.set(xscale="log", ylim=(len(names) - 0.5, -0.5), yticks=[])
        for row in range(1, len(names), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="#f5f5f5", linewidth=0, zorder=0)
    panels[0].set_yticks(range(len(names)), shown)
    return figure, panels


def _finish(axes: Axes, values: np.ndarray) -> None:
    finite = values[np.isfinite(values) & (values > 0)]
    low, high = finite.min(initial=1), finite.max(initial=1.02)
    margin = (high / low) ** 0.04
    axes.set_xlim(low / margin, high * margin)
    axes.axvline(1, color=style.INK, linewidth=0.8)
    axes.grid(axis="x")
    style.as_log_ratios(axes, "x")


def _paint(number: int) -> dict[str, Any]:
    paint = {"facecolor": style.colour(number), "hatch": style.hatch(number) or None}
    return paint | {"edgecolor": "white", "linewidth": 0}
