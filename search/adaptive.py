"""The default search: what other programs taught first, and then large and small changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import NamedTuple

from pydantic import NonNegativeInt

from ..graphs import Candidate, PhaseOrder, Root
from ..operators import SearchSpace, cross_at_shared_phase, graph_walk, mutate
from ..operators.grafts import detour, graft, rewind
from ..operators.knobs import turn_knobs
from ..operators.subspaces import fit, fit_settings
from .evolution import LONG, PopulationSize
from .learning import advice
from .learning.borrower import borrowed, guided
from .proposer import Draw, Proposer, require_one_objective
from .protocol import Feedback, Task

_FOUNDERS = 32
_NEXT_RANK = 0.65  # a member is a parent this often, for each time that the one before it is
_MEAN_MUTATIONS = 4
_UNLEARNED = 0.3  # the weight of the study's own graph in the learned one

Way = Callable[[Candidate, Random], Candidate]
"""Makes a child of a parent."""


class Fellow(NamedTuple):
    value: float
    candidate: Candidate
    id: int


class Adaptive(Proposer):
    """Tries other programs' winners and variants of the levels, and breeds from the best so far.

    Without a model it starts from the levels and the graph alone.
    """

    learns_from = "winners"

    def __init__(
        self, task: Task, *, population: PopulationSize = 8, portfolio: NonNegativeInt = 20
    ) -> None:
        require_one_objective(task)
        super().__init__(task)
        self.members: dict[object, Fellow] = {}
        self.founded_at = _FOUNDERS
        self._size, self._portfolio = population, portfolio
        self._model = task.model if task.model and task.model.has("winners") else None

    def draws(self, rng: Random) -> Iterator[Draw]:
        yield from (each for each in self._borrowed[: self._portfolio] if self.is_new(each[0]))
        yield from filter(self.is_new, self.space.seeds)
        parents, ways = list(self.members.values()), self.ways()
        ranks, weights = [_NEXT_RANK**rank for rank in range(len(parents))], list(ways.values())
        founding = [way for way in (self.walk, self.variant) if way in ways]
        while not parents or self.asked < self.founded_at:
            way: Way = rng.choice(founding)
            yield way(rng.choice(self.space.bases), rng), {"by": way.__name__}
        while True:
            [way], [parent] = rng.choices(list(ways), weights), rng.choices(parents, ranks)
            yield way(parent.candidate, rng), {"by": way.__name__, "parent": parent.id}

    def learn(self, feedback: Sequence[Feedback]) -> None:
        members = self.members
        for item in feedback:
            if item.values:
                new = Fellow(item.values[0], item.proposal.candidate, item.proposal.id)
                twin = members.setdefault(code := item.code or new.id, new)
                # The same code can have another value, as compile time is the order's own.
                tied = new.value == twin.value and _may_replace(new.candidate, twin.candidate)
                if tied or new.value < twin.value:
                    members[code] = new
        self.members = dict(sorted(members.items(), key=lambda pair: pair[1].value)[: self._size])

    def ways(self) -> Mapping[Way, float]:
        """Each with its weight."""
        ways: dict[Way, float] = {self.variant if self.space.seeds else self.walk: 1.5}
        ways |= {self.rewind: 1.5, self.mutate: 3, self.graft: 2, self.cross: 1}
        return ways | ({self.turn: 4} if self.space.knobs else {})

    def walk(self, parent: Candidate, rng: Random) -> Candidate:
        return self._with_knobs(graph_walk(self.guide, Root.S1B, rng), parent, rng)

    def variant(self, parent: Candidate, rng: Random) -> Candidate:
        return self._with_knobs(self.rewind(rng.choice(self._levels), rng), parent, rng)

    def rewind(self, parent: Candidate, rng: Random) -> Candidate:
        return rewind(parent, rng.choice(self._levels).order, self.guide, rng)

    def mutate(self, parent: Candidate, rng: Random) -> Candidate:
        return mutate(parent, self.guide, rng, mean=_MEAN_MUTATIONS)

    def graft(self, parent: Candidate, rng: Random) -> Candidate:
        if not self._donors or rng.random() < 0.3:
            return graft(parent, detour(self.guide, rng), self.space, rng)
        donor = rng.choice(self._donors)
        start = rng.choice((0, rng.randint(0, len(donor.order))))
        stop = rng.choice((None, rng.randint(start, len(donor.order))))
        return graft(_sharing(parent, donor, rng), donor.order[start:stop], self.space, rng)

    def cross(self, parent: Candidate, rng: Random) -> Candidate:
        others = [each for each, _ in self._borrowed] or self.space.seeds
        own = [each.candidate for each in self.members.values()]
        other = rng.choice(others if others and rng.random() < 0.5 else own)
        child = rng.choice(cross_at_shared_phase(parent, other, self.space, rng))
        return _sharing(parent.with_order(child.order), other, rng)

    def turn(self, parent: Candidate, rng: Random) -> Candidate:
        return turn_knobs(parent, self.space, rng, self._donors)

    @cached_property
    def guide(self) -> SearchSpace:
        """The space, with the graph that walks and mutations follow."""
        if not (model := self._model):
            return self.space
        return guided(self.space, model, advice.equal_weights(model), _UNLEARNED)

    def _with_knobs(self, fresh: Candidate, parent: Candidate, rng: Random) -> Candidate:
        return self.turn(_sharing(fresh, parent, rng), rng) if self.space.knobs else fresh

    @cached_property
    def _levels(self) -> list[Candidate]:
        """Without the phases that seldom change code, which leaves room for others."""
        return [
            base.with_order(PhaseOrder(p for p in base.order if self.space.is_useful(p.name)))
            for base in self.space.bases
        ]

    @cached_property
    def _borrowed(self) -> list[tuple[Candidate, dict[str, str]]]:
        if not (model := self._model):
            return []
        return borrowed(model, advice.equal_weights(model), self.space, 2 * self._portfolio)

    @cached_property
    def _donors(self) -> list[Candidate]:
        lessons, space = self._model.lessons if self._model else (), self.space
        shrunk = (w.candidate for lesson in lessons for w in lesson.winners if w.shrunk)
        return [fit_settings(fit(each, space), space) for each in shrunk]


def _sharing(candidate: Candidate, other: Candidate, rng: Random) -> Candidate:
    """Half of the time, with the other's options too."""
    options = {**candidate.options, **other.options}
    return replace(candidate, options=options) if rng.random() < 0.5 else candidate


def _may_replace(new: Candidate, twin: Candidate) -> bool:
    """Changes that do nothing alone can add up, but they may not pile up."""
    short = len(new.order) <= max(len(twin.order), LONG)
    return short and len(new.options) <= len(twin.options) + 1
