"""Sets of genes that have a name."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...evaluator.llvm.catalogue import Catalogue
from ...graphs import Level
from ..records.settings import Settings

PAPER, O3_PARTS = "paper", "O3-parts"

_PAPER = {
    "A": ("dse", "adce", "instcombine", "simplifycfg", "loop-simplify", "lcssa"),
    "B": ("simplifycfg", "reassociate", "loop-simplify"),
    "C": ("gvn", "memcpyopt", "sccp"),
    "D": ("loop-simplify", "lcssa", "loop-vectorize"),
}
# None of the four puts variables in registers or rotates loops, which the vectoriser needs.
_BEFORE_THE_PAPERS = ("sroa", "loop-rotate")
# Where -O3 turns from inlining to loops, to redundancies, and to vectorising.
_CUTS = ("loop-instsimplify", "mldst-motion", "float2int")


class GeneSet(NamedTuple):
    genes: Mapping[str, Sequence[str]]
    prelude: Sequence[str]


def gene_set(settings: Settings, catalogue: Catalogue) -> GeneSet:
    """With a set's name spelt out."""
    words = [word.lower() for run in settings.genes.values() for word in run]
    found = GeneSet(settings.genes, ())
    if words == [PAPER]:
        found = GeneSet(_PAPER, _BEFORE_THE_PAPERS)
    elif words == [O3_PARTS.lower()]:
        order = catalogue.levels[Level.O3].order
        cuts = pairwise([0, *map(order.names.index, _CUTS), len(order)])
        parts = (order[start:stop].to_json() for start, stop in cuts)
        found = GeneSet(dict(zip(_PAPER, parts, strict=True)), ())
    return found if settings.prelude is None else found._replace(prelude=settings.prelude)
