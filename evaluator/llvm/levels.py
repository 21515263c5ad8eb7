"""The standard levels as flat candidates that give clang's own machine code."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise

from ...graphs import OPTIMISING_LEVELS, Candidate, Level, Phase, PhaseOrder
from .renderer import UNVERIFIED
from .syntax import Node, read_tree

PrintPipeline = Callable[[str], str]

# What a level gives its inliner and full unroller, and a printed pipeline does not show.
LEVEL_OPTIONS: Mapping[Level, Mapping[str, str]] = {
    Level.O3: {
        "inlinedefault-threshold": "250",
        "locally-hot-callsite-threshold": "525",
        "unroll-threshold-default": "300",
    },
    Level.Os: {"inlinedefault-threshold": "50"},
    Level.Oz: {"inlinedefault-threshold": "5"},
}

# Before LLVM 17, loop-rotate has no parameter to stop it duplicating headers, as -Oz must.
NO_HEADER_DUPLICATION = {"rotation-max-header-size": "0"}

_NOT_PHASES = {"verify", "extra-simple-loop-unswitch-passes"}
_LOOP_ADAPTORS = ("loop", "loop-mssa")


def standard_levels(
    print_pipeline: PrintPipeline,
) -> tuple[dict[Level, Candidate], dict[tuple[str, str], str]]:
    """Each level's genome, and the pairs of loop phases that share an adaptor in one."""
    orders: dict[Level, PhaseOrder] = {}
    loop_pairs: dict[tuple[str, str], str] = {}
    for level in OPTIMISING_LEVELS:
        tree = Node("module", _pruned(read_tree(print_pipeline(f"default<{level}>"))))
        orders[level] = PhaseOrder(leaf.text for leaf in tree.leaves())
        loop_pairs.update(_loop_pairs(tree))
    orders[Level.Oz] = _with_slp(orders[Level.Oz])
    orders[Level.O1] = _without_interleaving(orders[Level.O1])
    defaults = _defaults(print_pipeline, (phase for order in orders.values() for phase in order))
    options = dict(LEVEL_OPTIONS)
    if not defaults.get("loop-rotate"):
        options[Level.Oz] = {**options[Level.Oz], **NO_HEADER_DUPLICATION}
    genomes = {
        level: Candidate(
            PhaseOrder(_shortened(phase, defaults) for phase in order),
            level,
            level.codegen,
            options.get(level, {}),
        )
        for level, order in orders.items()
    }
    return genomes, loop_pairs


def _pruned(nodes: list[Node]) -> list[Node]:
    kept: list[Node] = []
    for node in nodes:
        # LLVM 19 prints this unswitching plainly, though it runs only when an earlier one asks.
        conditional = node.name == "simple-loop-unswitch" and kept and kept[-1].name == "indvars"
        if node.children is not None:
            kept.append(Node(node.text, _pruned(node.children)))
        elif node.name not in _NOT_PHASES and not conditional:
            kept.append(node)
    return kept


def _loop_pairs(node: Node) -> Iterator[tuple[tuple[str, str], str]]:
    if node.name in _LOOP_ADAPTORS:
        for a, b in pairwise(node.leaves()):
            yield (a.name, b.name), node.name
    for child in node.children or ():
        yield from _loop_pairs(child)


def _with_slp(order: PhaseOrder) -> PhaseOrder:
    """clang's -Oz runs the SLP vectoriser, and opt's does not."""
    if "slp-vectorizer" in order.names:
        return order
    place = order.names.index("vector-combine", order.names.index("loop-vectorize"))
    return order.splice(place, place, [Phase("slp-vectorizer")])


def _without_interleaving(order: PhaseOrder) -> PhaseOrder:
    """clang's -O1 does not interleave loops, and opt's does."""
    place = order.names.index("loop-vectorize")
    forced_only = Phase("loop-vectorize", ("interleave-forced-only", "vectorize-forced-only"))
    return order.splice(place, place + 1, [forced_only])


def _defaults(print_pipeline: PrintPipeline, phases: Iterable[Phase]) -> dict[str, set[str]]:
    """The parameters that each phase has when it is given none."""
    names = sorted({phase.name for phase in phases if phase.parameters})
    adaptors = {"licm": "function(loop-mssa(licm))"}
    printed = print_pipeline(f"module({','.join(adaptors.get(name, name) for name in names)})")
    bare = PhaseOrder(leaf.text for leaf in Node("module", read_tree(printed)).leaves())
    return {phase.name: {*phase.parameters, UNVERIFIED} for phase in bare}


def _shortened(phase: Phase, defaults: Mapping[str, set[str]]) -> Phase:
    needed = tuple(p for p in phase.parameters if p not in defaults[phase.name])
    return Phase(phase.name, needed)
