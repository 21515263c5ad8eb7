"""Figures of how searches went: their progress, and where their trials lie."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ...evaluator.metrics import Metric
from ..analysis.curves import Axis, band, grid_for
from ..analysis.searches import StoredSearch
from . import style

Runs = Mapping[str, Mapping[str, Sequence[StoredSearch]]]
"""By contender, and then by program."""

_SPEEDUP = "speedup over the best level"
_MOST_POINTS = 400
_WORST_SHOWN = 3.0
_LABEL_SHARES = (0.1, 0.04)  # of the axes, across and up


def convergence(runs: Runs, metric: Metric, axis: Axis) -> Figure:
    figure = Figure(
        figsize=(style.WIDTH, 4.4 + style.legend_inches(list(runs))), layout="constrained"
    )
    axes = figure.add_subplot(xlabel=str(axis), ylabel=f"{_SPEEDUP} ({metric})")
    lines = _curves(axes, [list(own.values()) for own in runs.values()], metric, axis, 8)
    style.add_legend(figure, lines, list(runs))
    return figure


def convergence_by_program(runs: Runs, metric: Metric, axis: Axis) -> Figure:
    programs = list(next(iter(runs.values())))
    figure, panels = style.small_multiples(programs, axis, f"{_SPEEDUP} ({metric})", list(runs))
    for axes, program in zip(panels, programs, strict=True):
        lines = _curves(axes, [[own[program]] for own in runs.values()], metric, axis, 3)
        axes.locator_params("x", nbins=3)
    style.add_legend(figure, lines, list(runs))
    return figure


def fronts(runs: Mapping[str, Sequence[StoredSearch]], pace: Metric, size: Metric) -> Figure:
    """For each program. Both axes are over the best level in that metric, so less is better."""
    keys = {
        "a distinct binary": Line2D([], [], marker=".", linestyle="", color=style.FAINT),
        "their front, unconfirmed": Line2D([], [], color=style.colour(0)),
        "a standard level": Line2D([], [], marker="s", markersize=4, linestyle="", color=style.INK),
        "confirmed": Line2D([], [], marker="*", markersize=10, linestyle="", color=style.colour(1)),
    }
    labels = f"{size} over the smallest level's", f"{pace} over the fastest level's"
    figure, panels = style.small_multiples(list(runs), *labels, list(keys))
    for axes, own in zip(panels, runs.values(), strict=True):
        seen = np.concatenate([1 / np.c_[r.speedups(size), r.speedups(pace)] for r in own])
        seen = np.unique(seen[~np.isnan(seen).any(axis=1)], axis=0)
        front = seen[seen[:, 1] < np.minimum.accumulate(np.r_[np.inf, seen[:, 1]])[:-1]]
        levels = _relative(own[0], [o.metrics for o in own[0].levels.values()], size, pace)
        proven = np.concatenate([_relative(run, _confirmed(run), size, pace) for run in own])
        most = np.concatenate([front, proven, [[_WORST_SHOWN] * 2]]).max(axis=0)
        seen, levels = (each[(each <= most).all(axis=1)] for each in (seen, levels))
        thinned = seen[:: len(seen) // _MOST_POINTS + 1]
        for points, key in zip((thinned, front, levels, proven), keys.values(), strict=True):
            [line] = axes.plot(*points.T)
            line.update_from(key)
            line.set(transform=axes.transData, clip_on=False, drawstyle="steps-post")
        if len(runs) == 1:
            _name_levels(axes, own[0], size, pace, most)
        for axis in (axes.xaxis, axes.yaxis):
            style.as_ratios(axis, 3 if len(runs) > 1 else 8)
    style.add_legend(figure, list(keys.values()), list(keys))
    return figure


def _curves(
    axes: Axes,
    contenders: Sequence[Sequence[Sequence[StoredSearch]]],
    metric: Metric,
    axis: Axis,
    ticks: int,
) -> list[Artist]:
    grid = grid_for([run for own in contenders for runs in own for run in runs], axis)
    lines: list[Artist] = []
    for number, own in enumerate(contenders):
        curve, colour = band(own, metric, axis, grid), style.colour(number)
        if (curve.high > curve.low).any():
            alpha = min(0.2, 0.6 / len(contenders))
            axes.fill_between(grid, curve.low, curve.high, color=colour, alpha=alpha, linewidth=0)
        width = 1.8 if ticks > 3 else 1.1
        lines += axes.plot(grid, curve.middle, style.dashes(number), color=colour, linewidth=width)
    top = max(axes.dataLim.y1, 1.02)
    axes.set(xlim=(0, grid[-1]), ylim=(1 - (top - 1) * 0.03, 1 + (top - 1) * 1.05))
    axes.grid(axis="y")
    style.as_ratios(axes.yaxis, ticks)
    return lines


def _confirmed(run: StoredSearch) -> list[Mapping[str, float]]:
    if not (result := run.result):
        return []
    return [point.build.metrics for point in result.front] or [result.build.metrics] * bool(
        result.gain
    )


def _relative(
    run: StoredSearch, builds: Sequence[Mapping[str, float]], *metrics: Metric
) -> np.ndarray:
    scales = [run.level_value(metric) or np.nan for metric in metrics]
    values = [[build.get(metric, np.nan) for metric in metrics] for build in builds]
    points = np.array(values, float).reshape(-1, 2) / scales
    return np.asarray(points[~np.isnan(points).any(axis=1)])


def _name_levels(
    axes: Axes, run: StoredSearch, size: Metric, pace: Metric, most: np.ndarray
) -> None:
    """Levels that lie close together share a label."""
    names: dict[tuple[float, float], list[str]] = {}
    close = np.multiply(axes.dataLim.size, _LABEL_SHARES)
    for level, outcome in run.levels.items():
        for point in _relative(run, [outcome.metrics], size, pace):
            if (point <= most).all():
                near = (place for place in names if (abs(point - place) <= close).all())
                names.setdefault(next(near, (point[0], point[1])), []).append(level.flag)
    for place, flags in names.items():
        axes.annotate(" ".join(flags), place, xytext=(5, 4), textcoords="offset points")
