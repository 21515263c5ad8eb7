"""The features that the IR shows without being run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from .ir import KINDS, Function, Instruction


def static_features(functions: Sequence[Function]) -> dict[str, float]:
    everything = [each for function in functions for each in function.instructions]
    opcodes = Counter(each.opcode for each in everything)
    depths = [depth for function in functions for depth in _loop_depths(function)]
    parameters = [parameter for function in functions for parameter in function.parameters]
    found = {
        "functions": len(functions),
        "blocks": sum(len(function.blocks) for function in functions),
        "instructions": sum(bool(each.kind) for each in everything),
        "phis": opcodes["phi"],
        "allocas": opcodes["alloca"],
        "decisions": sum(each.decides for each in everything),
        "loops": len(depths),
        "loop_depth": max(depths, default=0),
        "parameters": len(parameters),
        "pointer_parameters": sum(p.startswith("ptr") or "*" in p for p in parameters),
        **mix_of((each, 1) for each in everything),
    }
    return {f"static.{name}": value for name, value in found.items()}


def mix_of(counted: Iterable[tuple[Instruction, int]]) -> dict[str, float]:
    """Each kind's share. Those on vectors count once more, as `vector`."""
    counts = Counter[str]()
    for instruction, count in counted:
        if instruction.kind:
            counts[instruction.kind] += count
            counts["vector"] += count * instruction.on_vectors
    total = sum(counts[kind] for kind in KINDS) or 1
    return {kind: counts[kind] / total for kind in (*KINDS, "vector")}


def _loop_depths(function: Function) -> Iterator[int]:
    """A loop is a cycle. The loops inside it are those that are left without its header."""
    import networkx as nx  # here, so that a study without features does not wait for it

    places = {block.label: place for place, block in enumerate(function.blocks)}
    ends = enumerate(block.instructions[-1] for block in function.blocks)
    flow: nx.DiGraph[int] = nx.DiGraph([(n, places[to]) for n, end in ends for to in end.targets])
    regions = [(set(flow), 1)]
    while regions:
        blocks, depth = regions.pop()
        for loop in nx.strongly_connected_components(flow.subgraph(blocks)):
            header = min((b for b in loop if not loop.issuperset(flow.pred[b])), default=min(loop))
            if len(loop) > 1 or flow.has_edge(header, header):
                yield depth
                regions.append((loop - {header}, depth + 1))
