"""Phase graphs as JSON, GraphML and DOT. Readers raise ValueError."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from io import StringIO
from itertools import pairwise
from math import isfinite
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import networkx as nx

from .graph import Pair, PhaseGraph

FORMAT = 1
_VERSION = "phasewright_format"
_MOST_PHASES = 2000

_Attributes = Mapping[str, Any]


def graph_to_json(graph: PhaseGraph) -> dict[str, Any]:
    """networkx's node-link form."""
    return dict(nx.node_link_data(_versioned(graph), edges="edges"))


def graph_to_thesis_json(graph: PhaseGraph) -> dict[str, Any]:
    """As dervin has it: legacy flags and weights, without counts or starting phases."""
    links = [
        {"weight": graph.weight(source, target), "source": f"-{source}", "target": f"-{target}"}
        for source, target in graph.counts
    ]
    nodes = [{"id": f"-{name}"} for name in graph.phases]
    return {"directed": True, "multigraph": False, "graph": {}, "nodes": nodes, "links": links}


def graph_from_json(data: Any) -> PhaseGraph:
    try:
        _check_version(data.get("graph", {}))
        edges = data["links" if "links" in data else "edges"]  # older networkx wrote links
        graph = _graph(
            data.get("graph", {}),
            data.get("directed", True),
            ((node["id"], node) for node in data["nodes"]),
            ((edge["source"], edge["target"], edge) for edge in edges),
        )
    except (KeyError, TypeError, AttributeError):
        raise ValueError(
            'a graph needs "nodes", each with an "id", and "edges" with "source" and "target"'
        ) from None
    listed = {_name(node["id"]) for node in data["nodes"]}
    if listed and (strays := [name for name in graph.phases if name not in listed]):
        raise ValueError(f'an edge has {strays[0]}, which is not among the "nodes"')
    return graph


def _write_json(graph: PhaseGraph) -> str:
    return json.dumps(graph_to_json(graph), indent=1) + "\n"


def _read_json(text: str) -> PhaseGraph:
    return graph_from_json(json.loads(text))


def _write_graphml(graph: PhaseGraph) -> str:
    digraph = _versioned(graph)
    for attributes in (*digraph.nodes.values(), *digraph.edges.values()):
        attributes.update({key: float(value) for key, value in attributes.items()})  # one type
    return "\n".join(nx.generate_graphml(digraph, named_key_ids=True)) + "\n"


def _read_graphml(text: str) -> PhaseGraph:
    try:
        read = nx.parse_graphml(text)
    except (ParseError, KeyError, nx.NetworkXError) as error:
        raise ValueError(f"it is not GraphML: {error}") from None
    return _graph(read.graph, read.is_directed(), read.nodes.items(), read.edges(data=True))


def graph_to_dot(graph: PhaseGraph, path: Sequence[str] = (), title: str = "") -> str:
    """Graphviz has its own meaning for `weight`, so weights are labels. A `path` is red."""
    lines = ["digraph phases {", f"  {_VERSION}={FORMAT};", "  node [shape=box, style=rounded];"]
    lines += [f"  label={_quoted(title)};"] * bool(title)
    for name, occurrences in graph.occurrences.items():
        starts = graph.starts.get(name, 0)
        lines.append(f'  {_quoted(name)} [occurrences="{occurrences}", starts="{starts}"];')
    taken = dict.fromkeys(pairwise(path), 0)
    for (source, target), count in (taken | graph.counts).items():
        weight = graph.weight(source, target)
        style = f'label="{weight:.2f}", penwidth={0.5 + 2.5 * weight:.2f}'
        style += ", color=red" * ((source, target) in taken)
        lines.append(f'  {_quoted(source)} -> {_quoted(target)} [count="{count}", {style}];')
    return "\n".join([*lines, "}\n"])


def _quoted(text: str) -> str:
    """Graphviz reads backslashes and HTML entities even inside quotes."""
    plain = " ".join(text.split()).replace("&", "&amp;")
    return '"{}"'.format(plain.replace("\\", "\\\\").replace('"', '\\"'))


def _read_dot(text: str) -> PhaseGraph:
    import pydot

    def bare(attributes: _Attributes) -> dict[str, str]:
        return {key: str(value).strip('"') for key, value in attributes.items()}

    with redirect_stdout(StringIO()) as said:  # pydot prints its errors
        parsed = pydot.graph_from_dot_data(text)
    if not parsed:
        raise ValueError(f"it is not DOT: {said.getvalue().strip().splitlines()[-1]}")
    dot = parsed[0]
    ends = [(edge.get_source(), edge.get_destination(), edge) for edge in dot.get_edges()]
    if dot.get_subgraphs() or not all(isinstance(end, str) for *pair, _ in ends for end in pair):
        raise ValueError("subgraphs are not read: write one edge for each pair")
    nodes = [n for n in dot.get_nodes() if n.get_name() not in ("node", "edge", "graph")]
    return _graph(
        bare(dot.get_attributes()),
        dot.get_type() == "digraph",
        ((node.get_name().strip('"'), bare(node.get_attributes())) for node in nodes),
        ((str(a).strip('"'), str(b).strip('"'), bare(e.get_attributes())) for a, b, e in ends),
    )


class Format(NamedTuple):
    read: Callable[[str], PhaseGraph]
    write: Callable[[PhaseGraph], str]
    most_megabytes: int = 64


FORMATS = {
    ".json": Format(_read_json, _write_json),
    ".graphml": Format(_read_graphml, _write_graphml),
    # pydot reads some 20 KB a second.
    **dict.fromkeys((".dot", ".gv"), Format(_read_dot, graph_to_dot, most_megabytes=2)),
}


def _versioned(graph: PhaseGraph) -> "nx.DiGraph[str]":
    digraph = graph.digraph.copy()
    digraph.graph[_VERSION] = FORMAT
    return digraph


def _graph(
    about: _Attributes,
    directed: bool,
    nodes: Iterable[tuple[Any, _Attributes]],
    edges: Iterable[tuple[Any, Any, _Attributes]],
) -> PhaseGraph:
    """Other tools' graphs may have weights alone, or no numbers at all."""
    _check_version(about)
    if not directed:
        raise ValueError("its edges have no direction")
    counts: dict[Pair, float] = {}
    arriving: dict[str, float] = {}
    for source, target, edge in edges:
        pair = _name(source), _name(target)
        count = _number(edge.get("count", edge.get("weight", 1)), "the edge {} -> {}".format(*pair))
        counts[pair] = counts.get(pair, 0) + count
        arriving[pair[1]] = arriving.get(pair[1], 0) + count
    occurrences, starts = {}, {}
    for name, node in ((_name(name), node) for name, node in nodes):
        occurrences[name] = _number(node.get("occurrences", arriving.get(name, 0)), name)
        starts[name] = _number(node.get("starts", 0), name)
    unlisted = {name: count for name, count in arriving.items() if name not in occurrences}
    graph = PhaseGraph(counts, occurrences | unlisted, starts)
    if not 0 < len(graph.phases) <= _MOST_PHASES:
        raise ValueError(f"it has {len(graph.phases)} phases, and may have 1 to {_MOST_PHASES}")
    return graph


def _check_version(about: _Attributes) -> None:
    if (found := _number(about.get(_VERSION, FORMAT), _VERSION)) > FORMAT:
        raise ValueError(
            f"it is from a newer Phasewright, in format {found}; this one reads up to {FORMAT}"
        )


def _name(value: Any) -> str:
    name = value.strip().lstrip("-") if isinstance(value, str) else ""  # legacy flags have a dash
    if not name or any(character in name for character in ' "\\\n'):
        raise ValueError(f"{value!r} is not the name of a phase")
    return name


def _number(value: Any, owner: str) -> float:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        number = -1
    if not (isfinite(number) and 0 <= number < 2**63):
        raise ValueError(f"{owner} has {value!r} where a number of 0 or more belongs")
    return int(number) if number == int(number) else number
