"""What is particular to the search for size: what it may change, its budget, and its winner."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from ...evaluator.host.tools import Command
from ...evaluator.llvm import size_knobs
from ...evaluator.llvm.calls import CallGraph
from ...evaluator.llvm.catalogue import Catalogue
from ...evaluator.llvm.cutting import UNFORCED
from ...evaluator.llvm.hardening import OUTLINER
from ...evaluator.llvm.passes import Unit
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.measure.leaders import Leaders
from ...evaluator.outcome import Failure
from ...evaluator.project.graph import Module
from ...evaluator.project.regions import PROGRAM, Assignment
from ...evaluator.project.standards import level_of
from ...graphs import Candidate, Level, Phase, PhaseOrder
from ...operators import SearchSpace
from ...operators.interior import Callee, Interior, Options
from ..records.results import Trial
from ..records.settings import Budget
from .slot import Slot

log = logging.getLogger(__name__)

# The levels end before what one more round across functions would find.
_ENDINGS = (
    "ipsccp globalopt deadargelim inline argpromotion sroa instcombine simplifycfg globaldce",
    "globalopt gvn dse instcombine simplifycfg globaldce constmerge",
)
_FAMILIES = {"arm-": "arm|thumb", "riscv-": "riscv", "x86-": r"x86|i\d86"}
_TIDY = "-passes=globaldce,function(sroa,early-cse,simplifycfg)"
# Bytes of code that a core compiles in a second, for a program that is slow to compile: 15,000 to
# 31,000 were measured on four. The second is what a trial costs beside its code.
_BYTES_A_SECOND, _BYTES_FOR_A_TRIAL, _MOST_CORES = 15_000, 4_000, 8


def compacting(slot: Slot, earlier: Candidate | None) -> Slot:
    """With the inside of its program in the space. From now on, only the leaders are run."""
    suite, space = slot.suite, slot.space
    if len(suite.evaluators) > 1 or not suite.objectives[0].exact:
        return slot
    evaluator, start = suite.evaluators[suite.name], slot.filled(space.bases[0])
    graph = evaluator.builder.graph
    searched = list(graph.within(PROGRAM, start))
    places = [place for place, each in enumerate(graph.modules_in(start)) if each in searched]
    evaluator.leaders = Leaders(suite.objectives[0], places)
    if space.genes or not searched:
        return slot
    slot.stage("reading the calls")
    # With unwind tables, the short instructions of -Oz can cost more than they save.
    levels = Level.Os, level_of(suite.best_by_clang())
    starts = [earlier, *space.bases, *(s for s in space.seeds if s.frontend in levels)]
    interior = _interior(evaluator, searched, space)
    return replace(slot, space=replace(space, bases=list(filter(None, starts)), interior=interior))


def in_trials(slot: Slot, budget: Budget, cores: int) -> Budget:
    """A search that the clock ends would give another image each time. So time becomes trials.

    The clock still ends it on a machine that is slower than this expects.
    """
    if not budget.time:
        return budget
    code = sum(_searched_bytes(each, slot.others) for each in slot.suite.evaluators.values())
    rate = min(cores, _MOST_CORES) * _BYTES_A_SECOND / (code + _BYTES_FOR_A_TRIAL)
    trials = ceil(budget.time * rate)
    return budget.changed(trials=min(trials, budget.trials or trials))


def smallest_repeatable(slot: Slot, leaders: Sequence[Trial]) -> Candidate | None:
    """The smallest that beats the standard builds, and whose commands give its code once more."""
    suite, objective = slot.suite, slot.suite.objectives[0]
    ahead = [t for t in leaders if t.outcome.metrics[objective] < suite.baseline(objective)]
    slot.stage("building the smallest again")
    # Neighbours share most of their phases, so each try goes twice as far back.
    for trial in (ahead[(1 << step) - 1] for step in range(len(ahead).bit_length())):
        try:
            binary = suite.evaluators[suite.name].rebuild(slot.filled(trial.candidate))
            if binary.code.identity == trial.outcome.code:
                return trial.candidate
            log.info("Passing over a finalist whose code differs from build to build")
        except Failure as failure:
            log.warning("A finalist failed when rebuilt: %s", failure.explained)
    return None


def _searched_bytes(evaluator: Evaluator, start: Assignment) -> int:
    """Of the code that each trial compiles. A binary's libraries cost it next to nothing."""
    builder = evaluator.builder
    modules = builder.graph.within(PROGRAM, start)
    made = evaluator.bench.all(lambda each: builder.object_of(each, each.build_in(start)), modules)
    return sum(summary.text for _, summary in made)


def _interior(evaluator: Evaluator, modules: Sequence[Module], space: SearchSpace) -> Interior:
    commands, turns_knobs = evaluator.builder.commands, bool(space.knobs)
    catalogue, triple = commands.catalogue, commands.backend(modules[0]).triple
    foreign = tuple(start for start, own in _FAMILIES.items() if not re.match(own, triple))

    def usable(words: Sequence[str]) -> list[Options]:
        pairs = (word.split("=") for word in words if turns_knobs)
        return [
            {name: value}
            for name, value in pairs
            if name in catalogue.options and not name.startswith(foreign)
        ]

    for_code, for_phases = usable(size_knobs.FOR_CODE), usable(size_knobs.FOR_PHASES)
    endings = (PhaseOrder(ending.split()) for ending in _ENDINGS)
    attributes = (word for word, only in size_knobs.ATTRIBUTES.items() if only in triple)
    callees = _callees(evaluator, modules, space.bases[0].frontend) if turns_knobs else {}
    # Firmware forces inlining for reasons that no check shows, such as timing.
    may_unforce = not commands.is_firmware and any(c.is_always_inline for c in callees.values())
    return Interior(
        options=list(_mingled(for_code, for_phases)),
        endings=[PhaseOrder(p for p in each if p.name in space.graph.phases) for each in endings],
        callees=callees,
        phases=list(_for_touch_ups(space, catalogue)),
        phase_options={name: usable(words.split()) for name, words in size_knobs.HEEDED.items()},
        attributes=[dict([word.split("=")]) for word in attributes if turns_knobs],
        apart={OUTLINER: "never"} if turns_knobs else {},
        unforced=dict([UNFORCED.split("=")]) if may_unforce else {},
    )


def _mingled(for_code: Sequence[Options], for_phases: Sequence[Options]) -> Iterator[Options]:
    """Two for the code generator, and then one for the phases."""
    for place in range(len(for_code) + len(for_phases)):
        yield from (*for_code[2 * place : 2 * place + 2], *for_phases[place : place + 1])


def _for_touch_ups(space: SearchSpace, catalogue: Catalogue) -> Iterator[Phase]:
    for name in (name for name in size_knobs.TOUCHING if name in space.graph.phases):
        if catalogue.entries[name].unit in (Unit.FUNCTION, Unit.LOOP):
            yield from space.forms(name)


def _callees(evaluator: Evaluator, modules: Sequence[Module], level: Level) -> dict[str, Callee]:
    bench, builder = evaluator.bench, evaluator.builder

    def call_graph(module: Module) -> CallGraph:
        command: Command = [bench.toolchain.opt, "-S", "--strip-debug", _TIDY]
        text = bench.tools.run(command, stdin=builder.bitcode(module, level)).stdout
        return CallGraph(text.decode(errors="replace"))

    graphs = (each for each in bench.map(call_graph, modules) if isinstance(each, CallGraph))
    functions = {name: own for each in graphs for name, own in each.functions.items()}
    callers = defaultdict[str, list[str]](list)
    for caller, own in functions.items():
        for name in own.calls.elements():
            callers[name].append(caller)
    return {
        name: Callee(functions[name].lines, tuple(own), functions[name].is_always_inline)
        for name, own in callers.items()
        if name in functions and name not in own
    }
