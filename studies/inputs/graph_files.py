"""Phase graphs by name or path."""

import json
from pathlib import Path

from ...evaluator.errors import InputError, suggestion
from ...evaluator.files import read_text, user_path
from ...evaluator.llvm.catalogue import load_catalogue
from ...evaluator.llvm.toolchain import Llvm, find_toolchain
from ...graphs import PhaseGraph
from ...graphs.formats import FORMATS, graph_to_thesis_json
from ..outputs import FileKind, check_output, write_text
from ..pictures import METADATA, PICTURE, save_picture
from .built_in_graphs import NAMED, built_in_graph, is_built_in

GRAPH = FileKind.starting(
    "a phase graph",
    r'digraph phases \{|<graphml.*"phasewright_format"'
    r'|\{\s*"directed": true,.{0,60}("phasewright_format"|"nodes": \[\s*\{\s*"id": "-)',
)


def load_graph(source: str | Path = "extended", *, llvm: Llvm = None) -> PhaseGraph:
    """A .json, .graphml or .dot file, or a built-in graph of an LLVM."""
    if is_built_in(str(source)):
        return built_in_graph(str(source), load_catalogue(find_toolchain(llvm)))
    return read_graph(str(source))


def read_graph(word: str, folder: str = "") -> PhaseGraph:
    path = user_path(word, folder)
    if not path.exists():
        beside = (str(Path(word).parent / p.name) for p in path.parent.glob("*"))
        hint = suggestion(word, [*NAMED, *(n for n in beside if Path(n).suffix in FORMATS)])
        raise InputError(f"{word}: no such file, and not {' or '.join(NAMED)}.{hint}")
    if path.suffix.lower() not in FORMATS:
        raise InputError(
            f"{word}: a graph's name ends in {', '.join(FORMATS)}. "
            "To make one from a file of orders, use: phasewright graph build --orders"
        )
    form = FORMATS[path.suffix.lower()]
    try:
        return form.read(read_text(path, form.most_megabytes))
    except (ValueError, RecursionError) as error:
        raise InputError(f"cannot read the graph {word}: {error}") from None


def check_graph_output(path: Path, thesis: bool = False) -> None:
    if thesis and path.suffix.lower() != ".json":
        raise InputError(f"cannot write {path}: the thesis's graphs end in .json")
    if path.suffix.lower() not in (*FORMATS, *METADATA):
        raise InputError(f"cannot write {path}: end it in {', '.join((*FORMATS, *METADATA))}")
    check_output(path, GRAPH if path.suffix.lower() in FORMATS else PICTURE)


def save_graph(graph: PhaseGraph, path: str | Path, *, thesis: bool = False) -> None:
    """The suffix chooses: .json, .graphml or .dot, or a picture as .png, .svg or .pdf."""
    path = user_path(str(path))
    check_graph_output(path, thesis)
    if thesis:
        write_text(path, GRAPH, json.dumps(graph_to_thesis_json(graph), indent=1) + "\n")
    elif form := FORMATS.get(path.suffix.lower()):
        write_text(path, GRAPH, form.write(graph))
    else:
        from ...graphs.picture import draw

        save_picture(draw(graph), path, 110)
