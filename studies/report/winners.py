"""Each program's best order: its path through the graph, and what its phases are worth."""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from ...evaluator.metrics import Metric
from ...graphs import Candidate, Phase, PhaseGraph
from ..analysis.searches import Best, StoredSearch, StoredStudy
from ..records.results import Contribution
from ..tables import COUNT, RATIO, TEXT, Table
from . import style

_ORDERS_COUNTED = 2000
_STEP_INCHES = 0.19


class Champion(NamedTuple):
    run: StoredSearch
    study: StoredStudy
    contender: str
    best: Best
    candidate: Candidate

    @property
    def contributions(self) -> Sequence[Contribution]:
        return self.run.result.contributions if self.run.result else ()


def graph_of(study: StoredStudy) -> PhaseGraph:
    """The one that it searched, or for an imported study, that of the orders that it tried."""
    if space := study.first.space:
        return space.graph
    orders = islice(study.runs[0].trials["phases"], _ORDERS_COUNTED)
    return PhaseGraph.from_names([Phase.parse(phase).name for phase in order] for order in orders)


def contribution_figure(winner: Champion, graph: PhaseGraph, metric: Metric) -> Figure:
    """A row for each step of the path, with the weight of the edge that leads to it."""
    steps, names = winner.contributions, winner.candidate.order.names
    height = len(steps) * _STEP_INCHES + 0.8
    figure = Figure(figsize=(style.WIDTH, height))
    axes = figure.add_axes((0.42, 0.5 / height, 0.48, 1 - 0.8 / height))
    costs = [(step.ratio or 1) - 1 for step in steps]
    axes.barh(range(len(steps)), costs, 0.7, color=[style.colour(int(c < 0)) for c in costs])
    span = max(0.02, *costs) - min(0, *costs)
    limits = min(0, *costs) - 0.02 * span, max(0.02, *costs) + 0.02 * span
    axes.set(xlim=limits, ylim=(len(steps) - 0.5, -0.5), yticks=[])
    axes.set_xlabel(f"more {metric} when the phase is left out")
    axes.xaxis.set_major_formatter(lambda value, _: f"{value * 100:+.3g}%")
    axes.locator_params("x", nbins=5)
    axes.axvline(0, color=style.INK, linewidth=0.8)
    place: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "center", "size": 8.5}
    for row, (step, cost) in enumerate(zip(steps, costs, strict=True)):
        weight = graph.weight(names[row - 1], names[row])
        edge = "start" if not row else f"\u2193 {weight:.0%}" if weight else "\u2193 no edge"
        axes.text(-0.86, row, edge, color="#666666", **place)
        axes.text(-0.7, row, style.short(f"{row + 1}. {step.phase}", 50), **place)
        axes.text(1.02, row, f"{cost:+.1%}" if step.ratio else step.status, **place)
    axes.text(-0.86, -1.3, "edge weight", color="#666666", **place)
    return figure


def contribution_table(winners: Sequence[Champion]) -> Table:
    columns = {"program": TEXT, "step": COUNT, "phase": TEXT, "without it": TEXT, "ratio": RATIO}
    rows = [
        (winner.run.program, step, each.phase, each.status, each.ratio)
        for winner in winners
        for step, each in enumerate(winner.contributions, 1)
    ]
    note = "The ratio is the objective without the phase, over that with it."
    return Table("contributions", "Each winner without each of its phases", columns, rows, note)
