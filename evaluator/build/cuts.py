"""Work out how to cut hot functions out of a build, and what a search could change in each."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ...graphs import Candidate
from ..host.tools import Command
from ..llvm.calls import CallGraph
from ..llvm.knobs import KNOBS, VECTORISABLE, is_known
from ..llvm.remarks import ASKING, HotLoop, Remark, printing_loops, read_loops, read_remarks
from ..llvm.risks import INTERLEAVING
from ..outcome import Failure
from ..project.graph import Module
from ..project.regions import Assignment, Region
from ..project.standards import ByClang
from .builder import Builder
from .workbench import Workbench

log = logging.getLogger(__name__)

_MOST_LOOPS, _LEAST_LOOP_SHARE = 3, 0.08
_MOST_CALLS, _LEAST_CALL_SHARE = 3, 0.05  # of each kind; and of the hottest call


@dataclass(frozen=True, slots=True)
class HotFunction:
    """It is cut out with its `callees`.

    `hints` has the values that each hint for a call or a loop may take. The `idle` knobs would
    change nothing in it.
    """

    region: Region
    share: float
    callees: tuple[str, ...] = ()
    hints: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    idle: tuple[str, ...] = ()


def cut_out(standard: ByClang, functions: Sequence[HotFunction], order: Candidate) -> Assignment:
    regions = [each.region for each in functions]
    return Assignment(
        standard, dict.fromkeys(regions, order), {f.region: f.callees for f in functions}
    )


def plan_cuts(
    bench: Workbench,
    builder: Builder,
    standard: ByClang,
    shares: Mapping[Region, float],
    order: Candidate,
) -> list[HotFunction]:
    """For those of these functions of the binary that can be cut out. Raises `Failure`."""
    given = [HotFunction(region, share) for region, share in shares.items()]
    modules = builder.graph.modules_in(cut_out(standard, given, order))
    wholes = {each.region.file: each.uncut for each in modules if each.cuts}
    steps = (partial(builder.commands.untouched, each, order.frontend) for each in wholes.values())
    bench.map(lambda work: work(), builder.maker.compiles_in(steps))

    def call_graph(module: Module) -> CallGraph:
        command: Command = [bench.toolchain.opt, "-S", "--strip-debug"]
        text = bench.tools.run(command, stdin=builder.bitcode(module, order.frontend)).stdout
        return CallGraph(text.decode(errors="replace"))

    graphs = dict(zip(wholes, bench.all(call_graph, wholes.values()), strict=True))
    functions = _with_callees(given, graphs)
    generous = cut_out(standard, functions, order)

    def examined(function: HotFunction) -> HotFunction:
        piece = next(builder.graph.within(function.region, generous))
        bitcode, run = builder.bitcode(piece, order.frontend), bench.tools.run
        command = [*builder.commands.optimise(piece, order, "-", "/dev/null"), *ASKING]
        remarks = list(read_remarks(run(command, stdin=bitcode).stdout.decode(errors="replace")))
        loops = run(printing_loops(bench.toolchain), stdin=bitcode).stdout.decode(errors="replace")
        risky = INTERLEAVING in builder.commands.catalogue.risks
        vectors = "loop-vectorize" not in builder.commands.forbidden
        graph = graphs[function.region.file]
        return _narrowed(function, graph, remarks, read_loops(loops), vectors, risky)

    found = bench.map(examined, functions)
    for function, each in zip(functions, found, strict=True):
        if isinstance(each, Failure):
            log.warning("%s cannot be cut out: %s", function.region, each)
    return [each for each in found if isinstance(each, HotFunction)]


def prepare_cuts(bench: Workbench, builder: Builder, assignment: Assignment) -> None:
    """Compile its pieces on all cores, and note what each takes. Raises `Failure`."""
    builds = ((each, each.build_in(assignment)) for each in builder.graph.modules_in(assignment))
    pairs = [
        pair
        for module, build in builds
        if isinstance(build, tuple)
        for pair in builder.commands.piece_builds(module, build)
    ]
    bench.all(lambda pair: builder.time_piece(*pair), pairs)
    bench.call(builder.settle, assignment)


def _with_callees(
    given: Sequence[HotFunction], graphs: Mapping[str | None, CallGraph]
) -> list[HotFunction]:
    """By their names in the IR. Results go by the name alone, so only the hottest keeps one."""
    named: dict[str, HotFunction] = {}
    for each in (each for each in given if each.region.file in graphs):
        if name := graphs[each.region.file].source_of(str(each.region.function)):
            named.setdefault(name, replace(each, region=Region(each.region.file, name)))
    return [
        replace(each, callees=graphs[each.region.file].inlinable(name, named))
        for name, each in named.items()
    ]


def _narrowed(
    function: HotFunction,
    graph: CallGraph,
    remarks: Sequence[Remark],
    loops: Sequence[HotLoop],
    vectors: bool,
    risky: bool,
) -> HotFunction:
    """To what the level does inline, and a few hot callees that a hint could have it inline."""
    root, inlined = str(function.region.function), defaultdict[str, list[str]](list)
    for each in (each for each in remarks if each.name in ("Inlined", "AlwaysInline")):
        inlined[each.function].append(each.callee)
    inside = _reached([root], inlined)
    calls = [
        each
        for each in sorted(remarks, key=lambda each: -each.hotness)
        if each.name in ("Inlined", "TooCostly")
        and each.function in inside
        and each.callee in function.callees
        and each.callee in graph.functions[each.function].calls
    ]
    calls = [each for each in calls if each.hotness >= _LEAST_CALL_SHARE * calls[0].hotness]
    taken = list({(c.function, c.callee): None for c in calls if c.name == "Inlined"})
    # The inliner comes back to a call that it has refused.
    refused = list({(c.function, c.callee): None for c in calls if c.name == "TooCostly"})
    refused = [pair for pair in refused if pair not in taken][:_MOST_CALLS]
    # The larger a callee, the more it does to its caller's registers.
    taken.sort(key=lambda pair: -graph.functions[pair[1]].lines)
    inside = _reached([root, *(callee for _, callee in refused)], inlined)
    said = {each.name for each in remarks if each.function in inside}
    hints: dict[str, tuple[str, ...]] = {f"inline:{a}:{b}": ("always",) for a, b in refused}
    hints |= {f"inline:{a}:{b}": ("never",) for a, b in taken[:_MOST_CALLS]}
    hot = [each for each in loops if each.function in inside and each.share >= _LEAST_LOOP_SHARE]
    for loop in hot[:_MOST_LOOPS]:
        may_vectorise = vectors and not said.isdisjoint(VECTORISABLE.split())
        hints |= _for_loop(f"{loop.function}:{loop.header}", may_vectorise, risky)
    return replace(
        function,
        callees=tuple(name for name in function.callees if name in inside),
        hints={name: values for name, values in hints.items() if is_known(name, values[0])},
        idle=tuple(k.name for k in KNOBS if k.remarks and said.isdisjoint(k.remarks.split())),
    )


def _for_loop(place: str, vectors: bool, risky: bool) -> Iterator[tuple[str, tuple[str, ...]]]:
    yield f"unroll:{place}", ("1", "2", "4", "8")
    if vectors:
        yield f"vectorize:{place}", ("1", "4", "8", "16")
        yield f"interleave:{place}", ("1",) if risky else ("1", "2", "4")


def _reached(roots: Sequence[str], inlined: Mapping[str, Sequence[str]]) -> list[str]:
    found = list(dict.fromkeys(roots))
    for caller in found:
        found += [name for name in dict.fromkeys(inlined.get(caller, ())) if name not in found]
    return found
