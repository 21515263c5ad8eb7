import json
from itertools import combinations

import networkx as nx
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.patches import FancyArrowPatch

from phasewright.graphs import PhaseGraph, PhaseOrder
from phasewright.graphs.formats import FORMATS
from phasewright.graphs.picture import draw

NAMES = ["gvn", "loop-rotate", "require<globals-aa>", "mem2reg", "node", "graph"]
orders = st.lists(st.lists(st.sampled_from(NAMES), min_size=1).map(PhaseOrder), min_size=1)


@pytest.mark.parametrize("suffix", FORMATS)
@settings(max_examples=20)
@given(orders, st.sampled_from([1, 1 / 3, 1e-7]))
@pytest.mark.slow
def test_a_graph_comes_back_as_it_was_written(suffix, orders, weight):
    graph = PhaseGraph.merged([PhaseGraph.from_orders(orders)], [weight])
    read = FORMATS[suffix].read(FORMATS[suffix].write(graph))
    assert (read.counts, read.starts, read.phases) == (graph.counts, graph.starts, graph.phases)
    assert read.occurrences == graph.occurrences


def test_networkx_reads_the_files():
    graph = PhaseGraph.from_orders([PhaseOrder("abac")])
    from_json = nx.node_link_graph(json.loads(FORMATS[".json"].write(graph)), edges="edges")
    for read in (from_json, nx.parse_graphml(FORMATS[".graphml"].write(graph))):
        assert read["a"]["c"]["weight"] == 0.5


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".dot", "digraph { sroa -> gvn -> licm; sroa -> dse [weight=3]; }"),
        (
            ".json",
            """{"nodes": [{"id": "-sroa"}, {"id": "-gvn"}, {"id": "-licm"}, {"id": "-dse"}],
            "links": [
            {"weight": 0.25, "source": "-sroa", "target": "-gvn"},
            {"weight": 0.75, "source": "-sroa", "target": "-dse"},
            {"weight": 1.0, "source": "-gvn", "target": "-licm"}]}""",
        ),
    ],
)
def test_other_tools_graphs_need_no_counts(suffix, text):
    graph = FORMATS[suffix].read(text)
    assert graph.successors("sroa") == {"gvn": 0.25, "dse": 0.75}
    assert graph.successors("gvn") == {"licm": 1}


def one_edge(count):
    return f'{{"nodes": [], "edges": [{{"source": "a", "target": "b", "count": {count}}}]}}'


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".json", "", "Expecting value"),
        (".json", "[1]", 'needs "nodes"'),
        (".json", '{"nodes": [], "edges": []}', "has 0 phases"),
        (".json", '{"nodes": [{"id": 3}], "edges": []}', "not the name of a phase"),
        (".json", '{"graph": {"phasewright_format": 2}, "nodes": [], "edges": []}', "newer"),
        *((".json", one_edge(bad), "the edge a -> b") for bad in ("-1", "NaN", '"x"', "1e999")),
        (".json", one_edge(1).replace("[]", '[{"id": "a"}]'), "b, which is not among"),
        (".graphml", "<graphml", "not GraphML"),
        (".dot", "digraph {", "not DOT"),
        (".dot", "graph { a -- b }", "no direction"),
        (".dot", "digraph { a -> {b c} }", "subgraphs"),
    ],
)
def test_a_bad_file_is_refused_with_its_fault(suffix, text, message):
    with pytest.raises(ValueError, match=message):
        FORMATS[suffix].read(text)


def test_a_picture_names_every_phase_and_no_names_overlap(catalogue):
    graph = catalogue.extended_graph()
    figure = draw(graph)
    renderer = FigureCanvasAgg(figure).get_renderer()
    [axes] = figure.axes
    assert set(graph.phases) <= {text.get_text().split()[0] for text in axes.texts}
    arrows = [patch for patch in axes.patches if isinstance(patch, FancyArrowPatch)]
    assert len(arrows) == sum(source != target for source, target in graph.counts)
    boxes = [text.get_window_extent(renderer) for text in axes.texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())
