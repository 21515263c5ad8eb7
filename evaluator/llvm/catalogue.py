"""The phases of one installed LLVM: which exist, which a search uses, and how they connect."""

import re
from functools import cache, cached_property

from ...graphs import Candidate, Level, Phase, PhaseGraph, PhaseOrder
from ..errors import InputError, MachineError
from ..host.tools import Tools
from ..outcome import Failure
from .curated import BOOKKEEPING, EXTRAS, VARIANTS, Extra
from .knobs import KNOBS
from .levels import standard_levels
from .passes import read_listing
from .renderer import Renderer
from .risks import risks_on
from .toolchain import Toolchain

# A curated edge counts as much as a pair that one standard level runs once.
_CURATED_COUNT = 1.0
_BOOKKEEPING_APPEAL, _STANDARD_APPEAL, _EXTRA_APPEAL = 0.1, 1.0, 2.0


class Catalogue:
    """`levels` holds the genomes of -O1 to -Oz; `entries` holds every pass that `opt` lists."""

    def __init__(self, toolchain: Toolchain) -> None:
        self.toolchain = toolchain
        try:
            self.entries = read_listing(self._opt("--print-passes", f"-mtriple={toolchain.triple}"))
            self.levels, loop_pairs = standard_levels(self._print)
        except Failure as failure:
            raise MachineError(f"{toolchain.opt} cannot list its phases: {failure}") from None
        self.renderer = Renderer(self.entries, loop_pairs)
        self.standard = frozenset(n for level in self.levels.values() for n in level.order.names)
        self.risks = {risk.name: risk for risk in risks_on(toolchain.major)}

    def genome(self, level: Level) -> Candidate:
        """The candidate that stands for a level, -O0 included."""
        return self.levels.get(level, Candidate(PhaseOrder(["always-inline"]), Level.O0, 0))

    def render(self, order: PhaseOrder) -> str:
        """The pipeline for `opt -passes=`."""
        return self.renderer.render(order)

    def check(self, candidate: Candidate) -> None:
        """Raise unless `opt` accepts the candidate's parameters and options."""
        try:
            for each in candidate.stages:
                self._print(self.render(each.order), *each.option_flags)
        except Failure as failure:
            cause = str(failure).replace(f"{self.toolchain.opt}: ", "")
            raise InputError(f"LLVM {self.toolchain.major} refuses the order: {cause}") from None

    def extras(self, risky: bool = False) -> list[Extra]:
        """The curated phases that this LLVM has and that its levels never run."""
        absent = self.entries.keys() - self.standard - (set() if risky else self.risks.keys())
        return [extra for extra in EXTRAS if extra.name in absent]

    def variants(self, risky: bool = False) -> dict[str, tuple[Phase, ...]]:
        """Each phase that a search may use, in every form that it may take."""
        phases = [phase for level in self.levels.values() for phase in level.order]
        phases += [Phase(extra.name) for extra in self.extras(risky)]
        names = dict.fromkeys(phase.name for phase in phases)
        phases += [p for p in PhaseOrder(VARIANTS) if p.name in names and self._has_parameters(p)]
        return {name: tuple(dict.fromkeys(p for p in phases if p.name == name)) for name in names}

    @cached_property
    def options(self) -> set[str]:
        """The names of those that both `opt` and `llc` have."""
        tools = self.toolchain.opt, self.toolchain.llc
        helps = (Tools().run([tool, "--help-hidden"]).stdout.decode() for tool in tools)
        return set.intersection(*(set(re.findall(r"(?m)^ +--?([\w-]+)", text)) for text in helps))

    @cached_property
    def knobs(self) -> dict[str, list[dict[str, str]]]:
        """The choices for each option that a search may set, of those that this LLVM has."""
        known = self.options
        x86 = re.match(r"x86|i\d86", self.toolchain.triple)
        usable = (knob for knob in KNOBS if x86 or not knob.name.startswith("x86-"))
        return {knob.name: knob.choices for knob in usable if known >= knob.choices[0].keys()}

    def appeal(self, name: str) -> float:
        """How readily a search adds this phase, relative to the others."""
        if name.startswith(BOOKKEEPING):
            return _BOOKKEEPING_APPEAL
        return _STANDARD_APPEAL if name in self.standard else _EXTRA_APPEAL

    def pure_graph(self) -> PhaseGraph:
        """The graph counted from the standard levels alone."""
        return PhaseGraph.from_orders(level.order for level in self.levels.values())

    def extended_graph(self, risky: bool = False) -> PhaseGraph:
        return self.with_extras(self.pure_graph(), risky)

    def with_extras(self, graph: PhaseGraph, risky: bool = False) -> PhaseGraph:
        """The graph, with ways into and out of each curated phase."""
        extras = self.extras(risky)
        names = {*graph.phases, *(extra.name for extra in extras)}
        edges: list[tuple[str, str]] = []
        for extra in extras:
            edges.extend((source, extra.name) for source in extra.after if source in names)
            edges.extend((extra.name, target) for target in extra.before if target in names)
        return graph.extended(dict.fromkeys(edges, _CURATED_COUNT))

    def _has_parameters(self, phase: Phase) -> bool:
        known = self.entries[phase.name].parameters
        return all(parameter.partition("=")[0] in known for parameter in phase.parameters)

    def _print(self, pipeline: str, *flags: str) -> str:
        # Some targets add phases of their own to the levels.
        flags += (f"-mtriple={self.toolchain.triple}", "-print-pipeline-passes", "-disable-output")
        return self._opt(f"-passes={pipeline}", *flags)

    def _opt(self, *arguments: str) -> str:
        return Tools().run([self.toolchain.opt, *arguments]).stdout.decode()


@cache
def load_catalogue(toolchain: Toolchain) -> Catalogue:
    return Catalogue(toolchain)
