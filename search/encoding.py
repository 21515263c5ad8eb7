"""Orders as Optuna parameters.

A categorical's choices may not change within a study, so one that depends on an earlier choice
has that choice in its name.
"""

from collections.abc import Sequence
from random import Random

from optuna.trial import BaseTrial

from ..graphs import Candidate, Phase, PhaseOrder
from ..operators import SearchSpace

_NOTHING = "-"
_LONGEST_CUT, _LONGEST_DETOUR = 6, 2


class Encoding:
    """A level with `edits` changes, or where there is none, a path of up to `length` phases."""

    def __init__(self, space: SearchSpace, from_level: bool, edits: int, length: int) -> None:
        self._space = space
        self._from_level = from_level
        self._edits = edits
        rules = space.rules
        self._lengths = rules.min_length, max(rules.min_length, min(length, rules.max_length))
        # A sampler has no prior, so it is spared the phases that seldom change code.
        phases = space.graph.phases
        self._useful = [name for name in phases if space.is_useful(name)] or phases

    def decode(self, trial: BaseTrial) -> Candidate:
        bases = {str(base.frontend): base for base in self._space.bases}
        base = bases[_choose(trial, "level", list(bases))]
        order = self._edited(trial, base) if self._from_level else self._path(trial)
        return self._space.repair(base.with_order(order), Random(0))

    def _path(self, trial: BaseTrial) -> PhaseOrder:
        phases: list[Phase] = []
        for place in range(trial.suggest_int("length", *self._lengths)):
            last = phases[-1].name if phases else None
            onward = self._successors(last) if last else self._useful
            if not onward:
                break
            name = _choose(trial, f"{place} after {last}" if last else "0", onward)
            phases.append(self._form(trial, str(place), name))
        return PhaseOrder(phases)

    def _edited(self, trial: BaseTrial, base: Candidate) -> PhaseOrder:
        """Each edit may cut a run out, and may add a phase where the graph leads into it."""
        names, level = base.order.names, base.frontend
        added: dict[int, list[Phase]] = {}
        cut: set[int] = set()
        for edit in (f"edit {number}" for number in range(self._edits)):
            name = _choose(trial, f"{edit} adds", [_NOTHING, *self._useful])
            if name != _NOTHING:
                places = [i + 1 for i, before in enumerate(names) if self._leads(before, name)]
                places = places or list(range(len(names) + 1))
                use = trial.suggest_int(f"{edit} place of {name} in {level}", 0, len(places) - 1)
                added.setdefault(places[use], []).extend(self._detour(trial, edit, name))
            if length := trial.suggest_int(f"{edit} cuts", 0, _LONGEST_CUT):
                start = trial.suggest_int(f"{edit} cut in {level}", 0, max(len(names) - 1, 0))
                cut.update(range(start, start + length))
        phases = added.get(0, [])
        for place, phase in enumerate(base.order):
            phases += [phase] * (place not in cut) + added.get(place + 1, [])
        return PhaseOrder(phases)

    def _detour(self, trial: BaseTrial, edit: str, name: str) -> list[Phase]:
        phases = [self._form(trial, edit, name)]
        for step in range(1, _LONGEST_DETOUR + 1):
            choices = [_NOTHING, *self._successors(name)]
            name = _choose(trial, f"{edit} step {step} after {name}", choices)
            if name == _NOTHING:
                break
            phases.append(self._form(trial, edit, name))
        return phases

    def _form(self, trial: BaseTrial, where: str, name: str) -> Phase:
        forms = [str(form) for form in self._space.forms(name)]
        return Phase.parse(_choose(trial, f"{where} form of {name}", forms))

    def _leads(self, source: str, target: str) -> bool:
        space = self._space
        return space.graph.weight(source, target) > 0 and (source, target) not in space.rules.avoid

    def _successors(self, name: str) -> list[str]:
        return [other for other in self._space.graph.successors(name) if self._leads(name, other)]


def _choose(trial: BaseTrial, name: str, choices: Sequence[str]) -> str:
    return choices[0] if len(choices) == 1 else trial.suggest_categorical(name, choices)
