"""Nest a flat order into a pipeline that `opt` accepts.

A call-graph phase opens a walk over the call graph, which takes in every phase up to the next
module phase: that is how the standard levels interleave inlining with simplification.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from ...graphs import Phase, PhaseOrder
from ..errors import InputError
from .passes import Pass, Unit

# They end a walk, and a run of loop phases, without being rendered.
END_WALK = Phase("no-op-module")
END_LOOP = Phase("no-op-function")

_NEED_MEMORY_SSA = {"licm", "lnicm"}
_MARK_SIMPLIFIED = "require<should-not-run-function-passes>"
# Some versions abort if one round of instcombine leaves work, unless told not to look.
UNVERIFIED = "no-verify-fixpoint"


@dataclass(frozen=True, slots=True)
class Renderer:
    """`loop_pairs` maps loop phases that the standard levels run together to their adaptor.

    Any other loop phase gets an adaptor of its own, as many abort when they share one.
    """

    entries: Mapping[str, Pass]
    loop_pairs: Mapping[tuple[str, str], str]

    def render(self, order: PhaseOrder) -> str:
        parts: list[str] = []
        for is_module, group in groupby(order, lambda p: self.unit(p) is Unit.MODULE):
            phases = list(group)
            if is_module:
                parts += [self._text(phase) for phase in phases if phase != END_WALK]
                continue
            units = [self.unit(phase) for phase in phases]
            opens = units.index(Unit.CGSCC) if Unit.CGSCC in units else len(phases)
            parts += self._function(phases[:opens])
            parts += self._walk(phases[opens:])
        return ",".join(parts) or str(END_WALK)

    def unit(self, phase: Phase) -> Unit:
        if phase.name not in self.entries:
            raise InputError(f"this LLVM has no phase '{phase.name}': is the order from another?")
        return self.entries[phase.name].unit

    def _walk(self, phases: Sequence[Phase]) -> list[str]:
        if not phases:
            return []
        names = [phase.name for phase in phases]
        # The mark spares a function a second simplification when the walk comes back to it.
        once = _MARK_SIMPLIFIED in names
        parts: list[str] = []
        for is_cgscc, group in groupby(phases, lambda p: self.unit(p) is Unit.CGSCC):
            if is_cgscc:
                parts += map(self._text, group)
            else:
                parts += self._function(list(group), once)
                once = False
        body = ",".join(parts)
        return [f"cgscc(devirt<4>({body}))" if "inline" in names else f"cgscc({body})"]

    def _function(self, phases: Sequence[Phase], once: bool = False) -> list[str]:
        parts: list[str] = []
        for is_loop, group in groupby(phases, lambda p: self.unit(p) is Unit.LOOP):
            if is_loop:
                parts += self._loops(list(group))
            else:
                parts += [self._text(phase) for phase in group if phase != END_LOOP]
        adaptor = "function<eager-inv;no-rerun>" if once else "function<eager-inv>"
        return [f"{adaptor}({','.join(parts)})"] if parts else []

    def _loops(self, phases: Sequence[Phase]) -> Iterator[str]:
        start = 0
        while start < len(phases):
            stop, shared = start + 1, None
            while stop < len(phases):
                pair = self.loop_pairs.get((phases[stop - 1].name, phases[stop].name))
                if pair is None or shared not in (None, pair):
                    break
                stop, shared = stop + 1, pair
            alone = "loop-mssa" if phases[start].name in _NEED_MEMORY_SSA else "loop"
            yield f"{shared or alone}({','.join(map(self._text, phases[start:stop]))})"
            start = stop

    def _text(self, phase: Phase) -> str:
        if phase.name == "instcombine" and not any("fixpoint" in p for p in phase.parameters):
            known = self.entries[phase.name].parameters
            if any("fixpoint" in parameter for parameter in known):
                return str(Phase(phase.name, (*phase.parameters, UNVERIFIED)))
        return str(phase)
