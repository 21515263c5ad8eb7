"""Bring what a model knows into a study's search space."""

from dataclasses import replace

from ...graphs import Candidate, PhaseGraph
from ...operators import SearchSpace
from ...operators.subspaces import fit, fit_settings
from . import advice
from .model import Model


def borrowed(
    model: Model, weights: advice.Weights, space: SearchSpace, most: int | None = None
) -> list[tuple[Candidate, dict[str, str]]]:
    """The portfolio, each with a note. In the space, some winners may come to be the same."""
    found: dict[Candidate, dict[str, str]] = {}
    for lesson, winner in advice.portfolio(model, weights):
        if len(found) == most:
            break
        candidate = fit_settings(fit(winner.candidate, space), space)
        if candidate.order:  # a space of genes has none of its phases
            found.setdefault(candidate, {"from": lesson.program})
    return list(found.items())


def guided(space: SearchSpace, model: Model, weights: advice.Weights, own: float) -> SearchSpace:
    """With the winners' edges and phases. Beside theirs, the space's have the weight `own`."""
    graph, known = advice.learned_graph(model, weights), space.graph.occurrences
    graph = graph.without(name for name in graph.phases if name not in known)
    if not graph.counts:
        return space
    usual = sum(graph.occurrences.values()) / len(known) or 1
    appeal = {
        name: own * space.appeal.get(name, 1) + graph.occurrences.get(name, 0) / usual
        for name in known
    }
    merged = PhaseGraph.merged([space.graph, graph], [own, 1], normalise=True)
    return replace(space, graph=merged, appeal=appeal)
