"""Make one search space from another: other phases, genes, or tighter rules."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from random import Random

from ..graphs import Candidate, Phase, PhaseGraph, PhaseOrder
from .space import SearchSpace

# The share of the steps from any phase that lead to one which the graph did not have.
_NEWCOMER = 0.01


def with_phases(graph: PhaseGraph, names: Sequence[str]) -> PhaseGraph:
    """The graph of just `names`. Those that it lacks are joined to all others, lightly."""
    graph = graph.without(name for name in graph.phases if name not in names)
    leaving = dict.fromkeys(names, 0.0)
    for (source, _), count in graph.counts.items():
        leaving[source] += count
    new = [name for name in names if name not in graph.occurrences]
    counts = {(a, b): _NEWCOMER * (leaving[a] or 1) for a in graph.phases for b in new}
    return graph.extended(counts | {(a, b): 1 for a in new for b in names})


def with_genes(
    space: SearchSpace, genes: Mapping[str, PhaseOrder], singles: Collection[str]
) -> SearchSpace:
    """A space of `genes` and the phases `singles`. Its seeds are the runs of them in the old ones.

    Any may follow any, and more often where the graph joins the end of one to the other's start.
    """
    runs = {name: run.names for name, run in genes.items()} | {name: (name,) for name in singles}
    joins = space.graph.counts
    counts = {(a, b): 1 + joins.get((runs[a][-1], runs[b][0]), 0) for a in runs for b in runs}
    each_once = dict.fromkeys(runs, 1)

    def translated(seed: Candidate) -> Candidate:
        names, phases, place = seed.order.names, [], 0
        while place < len(names):
            found = (n for n, run in runs.items() if names[place : place + len(run)] == run)
            if name := max(found, key=lambda name: len(runs[name]), default=None):
                phases.append(Phase(name) if name in genes else seed.order[place])
            place += len(runs[name]) if name else 1
        return seed.with_order(PhaseOrder(phases))

    return replace(
        space,
        graph=PhaseGraph(counts, each_once, each_once),
        seeds=[translated(seed) for seed in space.seeds],
        bases=[translated(base) for base in space.bases],
        appeal={},
        genes=genes,
    )


def without(space: SearchSpace, phases: Collection[str]) -> SearchSpace:
    """Without these phases, or any gene that has one. Raises ValueError if no order is left."""
    genes = [name for name, run in space.genes.items() if set(run.names) & set(phases)]
    prelude = PhaseOrder(phase for phase in space.prelude if phase.name not in phases)
    return fitted(replace(space, graph=space.graph.without([*phases, *genes]), prelude=prelude))


def fitted(space: SearchSpace) -> SearchSpace:
    """The space with its given orders brought inside it. Raises ValueError if it is empty."""
    _ = space.example
    seeds = list(dict.fromkeys(fit(seed, space) for seed in space.seeds))
    listed = {fit(each, space): note for each, note in space.listed.items()}
    return replace(space, seeds=seeds, bases=[fit(b, space) for b in space.bases], listed=listed)


def fit(given: Candidate, space: SearchSpace) -> Candidate:
    """What is left of it inside the space."""
    kept = [space.nearest_form(p) for p in given.order if p.name in space.graph.occurrences]
    if not space.admits(PhaseOrder(kept)):  # what seldom changes code goes first
        kept = [phase for phase in kept if space.is_useful(phase.name)]
    return space.repair(given.with_order(PhaseOrder(kept)), Random(0))


def fit_settings(given: Candidate, space: SearchSpace) -> Candidate:
    """With only such levels and options as the space's own candidates and knobs have."""
    own = *space.seeds, *space.bases
    if space.seeds and all(each.frontend is not given.frontend for each in own):
        given = replace(given, frontend=own[0].frontend)
    if space.seeds and all(each.codegen != given.codegen for each in own):
        given = replace(given, codegen=own[0].codegen)
    choices = [*(each.options for each in own), *chain(*space.knobs.values())]
    allowed = {option for choice in choices for option in choice.items()}
    return replace(given, options=dict(allowed.intersection(given.options.items())))
