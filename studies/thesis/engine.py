"""Batches of orders, as dervin proposes and writes them."""

import json
import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

from ...evaluator.errors import suggestion
from ...evaluator.files import read_text
from ...evaluator.llvm.toolchain import Llvm
from ...evaluator.settings.mistakes import SettingError, about
from ...graphs import PhaseGraph, Root
from ...graphs.formats import FORMATS
from ...graphs.phase import MOST_PHASES
from ..inputs.built_in_graphs import is_built_in
from ..inputs.graph_counts import build_graph
from ..inputs.graph_files import load_graph
from ..inputs.ranges import read_range
from ..outputs import FileKind

log = logging.getLogger(__name__)

UNIFORM = "s0"
_MOST_MISSES = 15_000
_MOST_DRAWN = 20_000_000

Batch = tuple[int, int, Sequence[str]]
"""The length and the cardinality that were asked for, and the sequences."""


def propose_orders(
    strategy: str = UNIFORM,
    length: str | int = 10,
    cardinality: str | int = 1,
    graph: str | Path | PhaseGraph = "pure",
    *,
    description: str | None = None,
    seed: int = 0,
    llvm: Llvm = None,
) -> dict[str, Any]:
    """dervin's output: a batch for each cardinality and length, which are ranges."""
    rng, strategy, known = Random(seed), strategy.lower(), [UNIFORM, *Root]
    if strategy not in known:
        problem = f"takes {', '.join(known)}, not '{strategy}'.{suggestion(strategy, known)}"
        raise SettingError(["strategy"], problem)
    with about("length"):
        if max(lengths := read_range(str(length), rng)) > MOST_PHASES:
            raise ValueError(f"an order may have at most {MOST_PHASES} phases")
    with about("cardinality"):
        if sum(sizes := read_range(str(cardinality), rng)) * sum(lengths) > _MOST_DRAWN:
            raise ValueError(f"these batches would hold over {_MOST_DRAWN:,} phases")
    with about("graph"):
        loaded = _graph(graph, llvm)

    def draw(most: int) -> Sequence[str]:
        if strategy == UNIFORM:
            return rng.choices(loaded.phases, k=most)
        return loaded.walk(Root(strategy).choose(loaded, rng), most, rng)

    batches = [(n, size, _distinct(draw, n, size)) for size in sizes[::-1] for n in lengths[::-1]]
    label = description or (str(graph) if is_built_in(str(graph)) else None)
    return engine_output(str(length), str(cardinality), strategy, label, batches)


def engine_output(
    length: str, cardinality: str, strategy: str, seed: str | None, batches: Iterable[Batch]
) -> dict[str, Any]:
    return {
        "parameters": {
            "length": length,
            "cardinality": cardinality,
            "strategy": strategy,
            "seed": seed,
        },
        "output": [
            {"metadata": {"length": most, "cardinality": size}, "sequences": list(sequences)}
            for most, size, sequences in batches
        ],
    }


ORDERS = FileKind.starting("a file of the engine's orders", r'\{\s*"parameters": \{\s*"length":')


def engine_text(output: Mapping[str, Any]) -> str:
    return json.dumps(output, indent=2) + "\n"


def sequence_of(phases: Iterable[str]) -> str:
    return " ".join(f"-{phase}" for phase in phases)


def _graph(source: str | Path | PhaseGraph, llvm: Llvm) -> PhaseGraph:
    if isinstance(source, PhaseGraph):
        return source
    path = Path(source)
    if path.is_file() and not is_built_in(str(source)):
        is_graph = path.suffix.lower() in FORMATS and '"sequences"' not in read_text(path)
        if not is_graph:
            return build_graph(orders=[path], llvm=llvm)
    return load_graph(source, llvm=llvm)


def _distinct(draw: Callable[[int], Sequence[str]], length: int, size: int) -> list[str]:
    found, misses = dict[str, None](), 0
    while len(found) < size and misses < _MOST_MISSES:
        sequence = sequence_of(draw(length))
        misses = misses + 1 if sequence in found else 0
        found[sequence] = None
    if len(found) < size:
        log.warning("Found only %d of %d different orders of length %d", len(found), size, length)
    return list(found)
