"""Phase graphs by name or path."""

import json
from pathlib import Path

from ...evaluator.errors import InputError, suggestion
from ...evaluator.llvm.catalogue import load_catalogue
from ...evaluator.llvm.toolchain import Llvm, find_toolchain
from ...evaluator.program import user_path
from ...graphs import PhaseGraph
from ...graphs.formats import FORMATS, graph_to_thesis_json
from ..inputs.files import check_output, read_text, write_text, write_whole
from .built_in import NAMED, built_in_graph, is_built_in

_PICTURES = (".png", ".svg", ".pdf")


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
    if path.suffix.lower() not in (*FORMATS, *_PICTURES):
        raise InputError(f"cannot write {path}: end it in {', '.join((*FORMATS, *_PICTURES))}")
    check_output(path)


def save_graph(graph: PhaseGraph, path: str | Path, *, thesis: bool = False) -> None:
    """The suffix chooses: .json, .graphml or .dot, or a picture as .png, .svg or .pdf."""
    path = user_path(str(path))
    check_graph_output(path, thesis)
    if thesis:
        write_text(path, json.dumps(graph_to_thesis_json(graph), indent=1) + "\n")
    elif form := FORMATS.get(path.suffix.lower()):
        write_text(path, form.write(graph))
    else:
        from ...graphs.picture import draw

        write_whole(path, lambda draft: draw(graph).savefig(draft, dpi=110))
