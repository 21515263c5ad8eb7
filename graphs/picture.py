"""Draw a phase graph as an arc diagram, where no label can hide another."""

from collections.abc import Sequence
from itertools import pairwise

from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Rectangle

from .graph import PhaseGraph

_ROW_INCHES, _WIDTH_INCHES, _LETTER_INCHES, _TITLE_ROWS = 0.22, 11.0, 0.075, 4
_DOWN, _UP, _START, _PATH, _ON_PATH = "#1f6fb2", "#c8631b", "#d9efd3", "#111111", "#ffe9a8"
_MOST_EDGES, _MOST_STEPS = 400, 3


def draw(graph: PhaseGraph, path: Sequence[str] = ()) -> Figure:
    """Phases run down the middle. Edges that lead down are on the right, and up on the left.

    A `path` is drawn over them, and may leave the graph.
    """
    names = dict.fromkeys([*_in_walking_order(graph), *path])
    rows, edges = {name: row for row, name in enumerate(names)}, _heaviest(graph)
    labels = {name: _label(name, graph, path, (name, name) in edges) for name in rows}
    figure = Figure(figsize=(_WIDTH_INCHES, _ROW_INCHES * (len(rows) + _TITLE_ROWS + 1)))
    axes = figure.add_axes((0, 0, 1, 1))
    axes.set(xlim=(-_WIDTH_INCHES / 2, _WIDTH_INCHES / 2), ylim=(len(rows), -_TITLE_ROWS - 1))
    axes.axis("off")
    edge = _LETTER_INCHES * max(map(len, labels.values())) / 2 + 0.1
    for name, row in rows.items():
        shade = _START if name in graph.starts else "#f2f2f2" if row % 2 else "white"
        shade = _ON_PATH if name in path else shade
        axes.add_artist(Rectangle((-edge, row - 0.5), 2 * edge, 1, color=shade, linewidth=0))
        axes.text(0, row, labels[name], ha="center", va="center", size=8.5, parse_math=False)
    arcs = [(pair, False) for pair in edges] + [(pair, True) for pair in pairwise(path)]
    for (source, target), taken in (arc for arc in arcs if arc[0][0] != arc[0][1]):
        down, weight = rows[target] > rows[source], graph.weight(source, target)
        side, span = edge if down else -edge, abs(rows[target] - rows[source])
        reach = min(
            span * _ROW_INCHES, (_WIDTH_INCHES / 2 - edge) * 0.95 * (span / len(rows)) ** 0.7
        )
        arrow = FancyArrowPatch(
            (side, rows[source] + (0.15 if down else -0.15)),
            (side, rows[target] - (0.15 if down else -0.15)),
            connectionstyle=f"arc3,rad={-2 * reach / (span * _ROW_INCHES)}",
            arrowstyle="-|>",
            mutation_scale=12 if taken else 7,
            shrinkA=0,
            shrinkB=0,
            linewidth=1.8 if taken else 0.4 + 1.8 * weight,
            linestyle="--" if taken and not weight else "-",
            alpha=1 if taken else (0.3 + 0.6 * weight) * (0.5 if path else 1),
            color=_PATH if taken else _DOWN if down else _UP,
        )
        axes.add_artist(arrow)
    shown = f", the {len(edges)} heaviest drawn" if len(edges) < len(graph.counts) else ""
    title = f"{len(rows)} phases, {len(graph.counts)} edges{shown}"
    key = "Blue edges lead down, orange ones up; thicker is likelier. Green phases start an order."
    if path:
        key += "\nThe path is black, with its steps numbered, and dashed where there is no edge."
    axes.text(0, -3.4, title, ha="center", size=12, weight="bold")
    axes.text(0, -2.6, key, ha="center", va="top", size=9)
    return figure


def _label(name: str, graph: PhaseGraph, path: Sequence[str], loops: bool) -> str:
    steps = [str(step) for step, each in enumerate(path, 1) if each == name]
    shown = ", ".join([*steps[:_MOST_STEPS], *["..."] * (len(steps) > _MOST_STEPS)])
    again = f"  \u21ba {graph.weight(name, name):.0%}" if loops else ""
    return f"{name}{again}{f'  [{shown}]' if steps else ''}"


def _in_walking_order(graph: PhaseGraph) -> list[str]:
    """Follow the heaviest edge to a new phase, so that most heavy edges join neighbours."""
    left = dict.fromkeys(sorted(graph.phases, key=lambda name: name not in graph.starts))
    placed: list[str] = []
    while left:
        onward = (n for last in placed[::-1] for n in list(graph.successors(last))[::-1])
        placed.append(next((name for name in onward if name in left), next(iter(left))))
        del left[placed[-1]]
    return placed


def _heaviest(graph: PhaseGraph) -> list[tuple[str, str]]:
    """Every phase's heaviest edge comes before any phase's second."""
    ranked = sorted(
        (rank, source, target)
        for source in graph.phases
        for rank, target in enumerate(list(graph.successors(source))[::-1])
    )
    return [(source, target) for _, source, target in ranked[:_MOST_EDGES]]
