"""The `graph` commands."""

from pathlib import Path
from random import Random
from typing import Annotated

from typer import Argument, Option

from ...evaluator.errors import suggestion
from ...evaluator.settings import spelling
from ...evaluator.settings.mistakes import SettingError, about
from ...graphs import PhaseGraph, Root
from ..records.defaults import DEFAULT_STORAGE
from . import options as flags
from .output import counted, deliver_text, print_json, print_table

_SOURCE = "A .json, .graphml or .dot file, or built in, as extended, pure or O2+Oz."
_SUCCESSORS_SHOWN = 4

_Source = Annotated[str, Argument(metavar="[GRAPH]", help=_SOURCE)]
_Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="As .json, .graphml, .dot, .png, .svg or .pdf."),
]
_Thesis = Annotated[bool, Option("--thesis", help="As the JSON of the thesis's dervin.")]
_Seed = Annotated[int, Option(min=0, help="Seeds the random choices.")]


def build(
    levels: Annotated[
        list[str] | None, Option(metavar="LEVELS", help="Standard levels, such as O2,O3, or all.")
    ] = None,
    orders: Annotated[
        list[str] | None, Option(metavar="FILE", help="Orders: a line each, or the thesis's files.")
    ] = None,
    random: Annotated[
        int, Option(min=0, max=10**7, metavar="N", help="Random orders of the levels' phases.")
    ] = 0,
    min_length: Annotated[int | None, Option(help="Of a random order.", show_default="5")] = None,
    max_length: Annotated[int | None, Option(help="Of a random order.", show_default="296")] = None,
    seed: _Seed = 0,
    study: Annotated[
        list[str] | None, Option(metavar="NAME", help="The best trials of a stored study.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, help="How many for each program.", show_default="10")
    ] = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    curated: Annotated[
        bool, Option("--curated", help="Add ways into the phases that no level runs.")
    ] = False,
    llvm: flags.Llvm = None,
    output: _Output = None,
    thesis: _Thesis = False,
    json: flags.Json = False,
) -> None:
    """Count a graph from orders: by default, those of the standard levels."""
    given = {key: value for key, value in locals().items() if value is not None and key != "json"}
    from ..inputs.graph_counts import build_graph

    _check(given.pop("output", None), given.pop("thesis"))
    _deliver(build_graph(**given), output, thesis, json)


def merge(
    graphs: Annotated[list[str], Argument(metavar="GRAPH...", help=_SOURCE)],
    weights: Annotated[
        str | None, Option(metavar="W,W...", help="What to multiply each one's counts by.")
    ] = None,
    normalise: Annotated[
        bool, Option("--normalise", help="First give all the same total of counts.")
    ] = False,
    llvm: flags.Llvm = None,
    output: _Output = None,
    thesis: _Thesis = False,
    json: flags.Json = False,
) -> None:
    """Add up several graphs."""
    from ..inputs.graph_counts import merge_graphs

    _check(output, thesis)
    with about("weights"):
        numbers = None if weights is None else [float(word) for word in spelling.names(weights)]
    _deliver(merge_graphs(graphs, numbers, normalise=normalise, llvm=llvm), output, thesis, json)


def show(
    graph: _Source = "extended",
    llvm: flags.Llvm = None,
    output: _Output = None,
    thesis: _Thesis = False,
    json: flags.Json = False,
) -> None:
    """Print a graph, draw it, or write it in another format."""
    from ..inputs.graph_files import load_graph

    _check(output, thesis)
    _deliver(load_graph(graph, llvm=llvm), output, thesis, json)


def walk(
    graph: _Source = "extended",
    count: Annotated[int, Option(min=1, max=10**6, help="How many walks.")] = 10,
    root: Annotated[
        str, Option(metavar="s1a..s1e|PHASE", help="A root policy, or the phase to start at.")
    ] = "s1a",
    max_length: Annotated[int, Option(min=1, max=10**4, help="Of a walk.")] = 140,
    seed: _Seed = 0,
    llvm: flags.Llvm = None,
    json: flags.Json = False,
) -> None:
    """Print walks, one on each line. Nothing is compiled."""
    from ..inputs.graph_files import load_graph

    loaded, rng = load_graph(graph, llvm=llvm), Random(seed)
    policy = next((each for each in Root if each == root.lower()), None)
    if not policy and root not in loaded.phases:
        hint = suggestion(root, [*Root, *loaded.phases])
        raise SettingError(["root"], f"'{root}' is not s1a to s1e, or a phase of the graph.{hint}")
    roots = (policy.choose(loaded, rng) if policy else root for _ in range(count))
    walks = (loaded.walk(start, max_length, rng) for start in roots)
    if json:
        print_json({"walks": list(walks)})
    for names in walks:
        print(*names)


def propose(
    strategy: Annotated[
        str, Option(metavar="s0|s1a..s1e", help="Uniform draws, or walks with this root policy.")
    ] = "s0",
    length: Annotated[str, Option(metavar="RANGE", help="As in 7, 4,9,6 or [4,12],4.")] = "10",
    cardinality: Annotated[str, Option(metavar="RANGE", help="Orders in a batch.")] = "1",
    graph: Annotated[str, Option(metavar="FILE", help="A graph, or a file of orders.")] = "pure",
    description: Annotated[str | None, flags.option("A label for the graph.")] = None,
    seed: _Seed = 0,
    llvm: flags.Llvm = None,
    output: flags.Output = None,
    json: flags.Json = False,
) -> None:
    """Write batches of orders, as the thesis's engine does. Nothing is compiled."""
    from ..thesis.engine import ORDERS, engine_text, propose_orders

    batches = propose_orders(
        strategy, length, cardinality, graph, description=description, seed=seed, llvm=llvm
    )
    deliver_text(engine_text(batches), ORDERS, output, json)


def _check(output: Path | None, thesis: bool) -> None:
    from ..inputs.graph_files import check_graph_output

    if output:
        check_graph_output(output, thesis)


def _deliver(graph: PhaseGraph, output: Path | None, thesis: bool, json: bool) -> None:
    from ...graphs.formats import graph_to_json, graph_to_thesis_json
    from ..inputs.graph_files import save_graph

    size = f"{counted(len(graph.phases), 'phase')}, {counted(len(graph.counts), 'edge')}"
    if output:
        save_graph(graph, output, thesis=thesis)
    if json or (thesis and not output):
        print_json(graph_to_thesis_json(graph) if thesis else graph_to_json(graph))
    elif output:
        print(f"Wrote {output}: {size}.")
    else:
        rows = [
            (name, f"{uses:g}", f"{graph.starts.get(name, 0):g}", _successors(graph, name))
            for name, uses in graph.occurrences.items()
        ]
        print_table(("phase", "uses", "starts", "leads to"), rows, numeric=("uses", "starts"))
        print(f"\n{size}. Write it to a file with -o.")


def _successors(graph: PhaseGraph, name: str) -> str:
    heaviest = list(graph.successors(name).items())[::-1]
    shown = [f"{target} {weight:.0%}" for target, weight in heaviest[:_SUCCESSORS_SHOWN]]
    more = len(heaviest) - len(shown)
    return ", ".join([*shown, *[f"{more} more"] * (more > 0)]) or "(a dead end)"
