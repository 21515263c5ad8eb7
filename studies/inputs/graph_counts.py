"""Count phase graphs from orders of any origin, and merge them."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from math import isfinite
from pathlib import Path

from ...evaluator.errors import InputError
from ...evaluator.llvm.catalogue import load_catalogue
from ...evaluator.llvm.toolchain import Llvm, find_toolchain
from ...evaluator.settings import spelling
from ...evaluator.settings.mistakes import SettingError, about
from ...graphs import PhaseGraph, PhaseOrder
from ...graphs.phase import MOST_PHASES
from ..records.defaults import DEFAULT_STORAGE
from ..records.readers import read_levels
from .built_in_graphs import RANDOM_LENGTHS, random_graph
from .graph_files import load_graph
from .order_files import read_candidates

BEST_TRIALS = 10


def build_graph(
    *,
    levels: Sequence[str] = (),
    orders: Sequence[str | Path] = (),
    random: int = 0,
    min_length: int | None = None,
    max_length: int = RANDOM_LENGTHS[1],
    seed: int = 0,
    study: Sequence[str] = (),
    top: int = BEST_TRIALS,
    storage: str | Path = DEFAULT_STORAGE,
    curated: bool = False,
    llvm: Llvm = None,
) -> PhaseGraph:
    """Count all the orders given, or with none, those of the five standard levels.

    `orders` are files with one on each line. `random` is how many to draw from the levels'
    phases. Each `study` gives its `top` trials. `curated` adds the extended graph's edges.
    """
    with about("levels"):
        chosen = read_levels(
            spelling.names(levels if levels or orders or random or study else "all")
        )
    if top < 1 or (top != BEST_TRIALS and not study):
        raise SettingError(["top"], "should be 1 or more, and goes with a study")
    if random < 0 or (not random and (min_length, max_length) != (None, RANDOM_LENGTHS[1])):
        raise SettingError(["random"], "should be 1 or more for the lengths to apply")
    shortest = min(RANDOM_LENGTHS[0], max_length) if min_length is None else min_length
    if not 0 <= shortest <= max_length <= MOST_PHASES:
        raise SettingError(
            ["max_length"], f"should be from the minimum, {shortest}, to {MOST_PHASES}"
        )
    catalogue = load_catalogue(find_toolchain(llvm))
    files = [read_candidates(str(word), "", catalogue) for word in spelling.several(orders)]
    graph = PhaseGraph.from_orders(
        chain(
            (catalogue.levels[level].order for level in chosen),
            (candidate.order for file in files for candidate in file.values()),
            *(_best_of(name, str(storage), top) for name in spelling.several(study)),
        )
    )
    drawn = random_graph(catalogue, random, (shortest, max_length), seed)
    graph = PhaseGraph.merged([graph, drawn], [1, 1])
    if not graph.phases:
        raise InputError("these orders have no phases, so there is no graph")
    return catalogue.with_extras(graph) if curated else graph


def merge_graphs(
    graphs: Sequence[PhaseGraph | str | Path],
    weights: Sequence[float] | None = None,
    *,
    normalise: bool = False,
    llvm: Llvm = None,
) -> PhaseGraph:
    """Add up their counts, each times its weight. `normalise` first gives all the same total."""
    weights = [1] * len(graphs) if weights is None else weights
    if len(weights) != len(graphs):
        raise SettingError(["weights"], f"has {len(weights)} for {len(graphs)} graphs")
    if not (any(weights) and all(isfinite(w) and 0 <= w <= 1e9 for w in weights)):
        raise SettingError(["weights"], "should be from 0 to 1e9, and not all 0")
    loaded = [
        each if isinstance(each, PhaseGraph) else load_graph(each, llvm=llvm) for each in graphs
    ]
    return PhaseGraph.merged(loaded, weights, normalise)


def _best_of(name: str, location: str, top: int) -> Iterator[PhaseOrder]:
    """For each program and objective, the shortest order of each of the best codes."""
    from ..records.history import one_for_each_code
    from ..storage import Storage

    with closing(Storage(location)) as storage:
        for entry in storage.find(name):
            distinct = one_for_each_code(storage.trials(entry))
            best = {}
            for objective in entry.settings.objectives:
                values = [trial.outcome.metrics[objective] for trial in distinct]
                ranked = sorted(range(len(distinct)), key=values.__getitem__)
                best.update({place: distinct[place] for place in ranked[:top]})
            yield from (trial.candidate.order for trial in best.values())
