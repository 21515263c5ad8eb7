"""What a search may choose from."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import Any

from ..graphs import Candidate, Phase, PhaseGraph, PhaseOrder
from .interior import Interior
from .rules import Prefix, Rules

_TRIES_TO_LENGTHEN, _TRIES_FOR_EXAMPLE = 3, 100


@dataclass(frozen=True)
class SearchSpace:
    """The names in `graph`, in any order that `rules` allow. Operators stay inside it.

    `seeds` are the starting candidates, and may be none. `bases` lend their settings to orders
    that are made from nothing. `variants` gives the forms of a name that has parameters. `appeal`
    scales how often a name is added, and is 1 if absent. A name in `genes` stands for a run of
    phases: strategies treat it as one phase, and `expand` spells it out, after the `prelude`.
    `listed` are orders that the user wants tried, each with a note. `knobs` has the choices for
    each of LLVM's options that may be set; a choice may bring other options along. Strategies
    may name the phases and knobs that are `omitted`, but `expand` leaves them out. The search for
    size also gets the `interior` of its program, which is not stored.
    """

    graph: PhaseGraph
    seeds: Sequence[Candidate] = ()
    bases: Sequence[Candidate] = (Candidate(PhaseOrder()),)
    variants: Mapping[str, Sequence[Phase]] = field(default_factory=dict)
    appeal: Mapping[str, float] = field(default_factory=dict)
    rules: Rules = field(default_factory=Rules)
    genes: Mapping[str, PhaseOrder] = field(default_factory=dict)
    listed: Mapping[Candidate, Mapping[str, Any]] = field(default_factory=dict)
    prelude: PhaseOrder = field(default_factory=PhaseOrder)
    knobs: Mapping[str, Sequence[Mapping[str, str]]] = field(default_factory=dict)
    omitted: frozenset[str] = frozenset()
    interior: Interior | None = None

    def forms(self, name: str) -> Sequence[Phase]:
        return self.variants.get(name) or [Phase(name)]

    def is_useful(self, name: str) -> bool:
        """False for a phase that seldom changes code."""
        return self.appeal.get(name, 1) >= 1

    def nearest_form(self, phase: Phase) -> Phase:
        return phase if phase in self._usable else self.forms(phase.name)[0]

    def phases(self, names: Iterable[str], rng: Random) -> list[Phase]:
        """Choose parameters for each name."""
        return [rng.choice(self.forms(name)) for name in names]

    def expand(self, candidate: Candidate) -> Candidate:
        """With each gene's phases in place of its name."""
        if self.omitted:
            kept = PhaseOrder(phase for phase in candidate.order if phase.name not in self.omitted)
            options = {k: v for k, v in candidate.options.items() if k not in self.omitted}
            candidate = replace(candidate, order=kept, options=options)
        if not self.genes:
            return candidate
        runs = (self.genes.get(phase.name, [phase]) for phase in candidate.order)
        return candidate.with_order(
            self.prelude + PhaseOrder(phase for run in runs for phase in run)
        )

    def prefix(self, names: Iterable[str] = ()) -> Prefix:
        prefix = Prefix(self.rules, self._gene_names)
        for name in names:
            prefix.add(name)
        return prefix

    def objection(self, order: PhaseOrder) -> str | None:
        """Why `order` is outside the space, if it is."""
        names, rules = order.names, self.rules
        if foreign := set(order) - self._usable:
            return f"it has {min(map(str, foreign))}, which the search may not use"
        if len(names) < rules.min_length:
            return f"it is shorter than {rules.min_length}"
        if rules.only_lengths and len(names) <= rules.max_length:
            return None
        prefix = self.prefix()
        for name in names:
            if objection := prefix.objection(name):
                return objection
            prefix.add(name)
        return None

    def admits(self, order: PhaseOrder) -> bool:
        return self.objection(order) is None

    def repair(self, candidate: Candidate, rng: Random) -> Candidate:
        """Bring it into the space, keeping what can be kept from its start on.

        Phases that break a rule go, those that another needs are put in, and a short order
        walks on. One that is inside already comes back as it is.
        """
        if self.admits(candidate.order):
            return candidate
        prefix, phases = self.prefix(), list[Phase]()
        for phase in (p for p in candidate.order if p.name in self.graph.occurrences):
            phases += self.phases(self._supply(prefix, phase.name, {phase.name}), rng)
            if prefix.allows(phase.name):
                prefix.add(phase.name)
                phases.append(self.nearest_form(phase))
        names = self._lengthened(prefix.names, self.rules.min_length, _TRIES_TO_LENGTHEN, rng)
        names = self.example if names is None else names
        if names[: len(phases)] != prefix.names:
            phases = []
        phases += self.phases(names[len(phases) :], rng)
        return candidate.with_order(PhaseOrder(phases))

    @cached_property
    def example(self) -> list[str]:
        """One order of the space that is not empty. Raises ValueError if none is found."""
        length = max(self.rules.min_length, 1)
        names = self._lengthened([], length, _TRIES_FOR_EXAMPLE, Random(0))
        if names is None:
            raise ValueError(f"found no order of length {length} that obeys all the rules")
        return names

    @cached_property
    def _usable(self) -> frozenset[Phase]:
        return frozenset(form for name in self.graph.phases for form in self.forms(name))

    @cached_property
    def _gene_names(self) -> dict[str, tuple[str, ...]]:
        return {name: run.names for name, run in self.genes.items()}

    def _supply(self, prefix: Prefix, name: str, asking: set[str]) -> list[str]:
        """Add to `prefix` what `name` needs, as far as the rules allow, and return it."""
        added = []
        for needed in prefix.missing(name):
            holders = [needed, *(gene for gene, run in self._gene_names.items() if needed in run)]
            for holder in (h for h in holders if h in self.graph.occurrences and h not in asking):
                if needed in prefix.missing(name):
                    asking.add(holder)
                    added += self._supply(prefix, holder, asking)
                    if prefix.allows(holder):
                        prefix.add(holder)
                        added.append(holder)
        return added

    def _lengthened(
        self, start: Sequence[str], length: int, tries: int, rng: Random
    ) -> list[str] | None:
        """Walk on, and leave the graph where it must. When stuck, back up and try again."""
        names = list(start)
        for _ in range(tries):
            prefix = self.prefix(names)
            while len(prefix.names) < length:
                onward = self.graph.successors(prefix.names[-1]) if prefix.names else {}
                choices = [name for name in onward if prefix.allows(name)]
                weights = [onward[name] for name in choices] or None
                if not (choices := choices or list(filter(prefix.allows, self.graph.phases))):
                    break
                prefix.add(rng.choices(choices, weights)[0])
            else:
                return prefix.names
            names = prefix.names[: rng.choice((0, rng.randint(0, len(prefix.names))))]
        return None
