"""A (mu + lambda) genetic algorithm on DEAP, whose operators follow the phase graph."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count as counter

from deap import algorithms, base, tools

from ..graphs import Candidate
from ..operators import SearchSpace, cross_at_shared_phase, mutate, random_walk
from .protocol import Feedback, Proposal

_POPULATION = 12
_WALKS = 11
_TOURNAMENT = 4
_CROSSOVER_RATE = 0.15
_LONG = 90
_TRIES_FOR_NOVELTY = 50


class _Fitness(base.Fitness):  # type: ignore[misc]
    weights = (-1.0,)


class _Individual:
    def __init__(self, candidate: Candidate, code: str | None = None) -> None:
        self.candidate = candidate
        self.code = code
        self.fitness = _Fitness()


class Genetic:
    """A genetic algorithm that starts from the standard levels and graph walks.

    No two survivors share their machine code.
    """

    def __init__(self, space: SearchSpace, seed: int) -> None:
        self._space = space
        self._rng = random.Random(seed)
        self._founders = [*space.seeds, *(random_walk(space, self._rng) for _ in range(_WALKS))]
        self._population: list[_Individual] = []
        self._outstanding: dict[int, Candidate] = {}
        self._proposed: set[Candidate] = set()
        self._ids = counter()
        self._toolbox = base.Toolbox()
        self._toolbox.register("clone", lambda individual: _Individual(individual.candidate))
        self._toolbox.register("mate", self._mate)
        self._toolbox.register("mutate", self._mutate)

    def ask(self, count: int) -> list[Proposal]:
        proposals: list[Proposal] = []
        with _deap_seeded(self._rng):
            for _ in range(count * _TRIES_FOR_NOVELTY):
                if len(proposals) == count:
                    break
                candidate = self._founders.pop(0) if self._founders else self._offspring()
                if candidate not in self._proposed:
                    self._proposed.add(candidate)
                    proposals.append(Proposal(next(self._ids), candidate))
        self._outstanding.update((proposal.id, proposal.candidate) for proposal in proposals)
        return proposals

    def tell(self, feedback: Sequence[Feedback]) -> None:
        pool: dict[object, _Individual] = {each.code or each: each for each in self._population}
        for item in feedback:
            individual = _Individual(self._outstanding.pop(item.id), item.code)
            if item.values is not None:
                individual.fitness.values = item.values
                twin = pool.setdefault(item.code or individual, individual)
                # Changes that do nothing alone can add up, so the newer twin stays, unless it
                # only makes a long order longer.
                if len(individual.candidate.order) <= max(len(twin.candidate.order), _LONG):
                    pool[item.code or individual] = individual
        self._population = tools.selBest(list(pool.values()), _POPULATION)

    def _offspring(self) -> Candidate:
        if not self._population:
            return mutate(random_walk(self._space, self._rng), self._space, self._rng)
        parents = tools.selTournament(self._population, 2, _TOURNAMENT)
        rates = _CROSSOVER_RATE, 1 - _CROSSOVER_RATE
        child: _Individual = algorithms.varOr(parents, self._toolbox, 1, *rates)[0]
        return child.candidate

    def _mate(self, a: _Individual, b: _Individual) -> tuple[_Individual, ...]:
        children = cross_at_shared_phase(a.candidate, b.candidate, self._space, self._rng)
        return tuple(map(_Individual, children))

    def _mutate(self, parent: _Individual) -> tuple[_Individual]:
        return (_Individual(mutate(parent.candidate, self._space, self._rng)),)


@contextmanager
def _deap_seeded(rng: random.Random) -> Iterator[None]:
    """DEAP draws from the global generator, so lend it a state of ours."""
    saved = random.getstate()
    random.seed(rng.getrandbits(64))
    try:
        yield
    finally:
        random.setstate(saved)
