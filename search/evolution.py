"""What the evolutionary strategies share: founders, and children by DEAP's `varAnd`."""

import random
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

from deap import algorithms, base
from pydantic import Field, NonNegativeFloat

from ..graphs import Candidate
from ..operators import SearchSpace, cross_at_shared_phase, knobs, mutate, mutation
from ..operators.mutation import MUTATIONS
from ..operators.seeds import random_walk
from .proposer import Draw, Proposer
from .protocol import Feedback, Proposal, Task

_LEAST_FOUNDERS = 16
LONG = 90

Rate = Annotated[float, Field(ge=0, le=1)]
PopulationSize = Annotated[int, Field(ge=1, le=10_000)]


class Individual:
    def __init__(
        self, candidate: Candidate, fitness: base.Fitness, code: str | None = None
    ) -> None:
        self.candidate = candidate
        self.fitness = fitness
        self.code = code


class Evolution(Proposer):
    """Subclasses choose the parents and the survivors."""

    def __init__(
        self,
        task: Task,
        size: int,
        *,
        crossover_rate: Rate = 0.15,
        mutation_rate: Rate = 0.85,
        mutations: Annotated[float, Field(ge=1, le=100)] = mutation.MEAN_MUTATIONS,
        insert_phase: NonNegativeFloat = MUTATIONS[mutation.insert_phase],
        insert_walk: NonNegativeFloat = MUTATIONS[mutation.insert_walk],
        reroute: NonNegativeFloat = MUTATIONS[mutation.reroute],
        delete_run: NonNegativeFloat = MUTATIONS[mutation.delete_run],
        repeat_run: NonNegativeFloat = MUTATIONS[mutation.repeat_run],
        change_parameters: NonNegativeFloat = MUTATIONS[mutation.change_parameters],
        change_setting: NonNegativeFloat = MUTATIONS[mutation.change_setting],
        turn_knobs: NonNegativeFloat = MUTATIONS[knobs.turn_knobs],
    ) -> None:
        super().__init__(task)
        self.size = size
        self.population: list[Individual] = []
        self._rates = crossover_rate, mutation_rate
        self._mean = mutations
        self._weights: dict[mutation.Mutation, float] = {
            mutation.insert_phase: insert_phase,
            mutation.insert_walk: insert_walk,
            mutation.reroute: reroute,
            mutation.delete_run: delete_run,
            mutation.repeat_run: repeat_run,
            mutation.change_parameters: change_parameters,
            mutation.change_setting: change_setting,
            knobs.turn_knobs: turn_knobs,
        }
        if not any(self._rates):
            raise ValueError("crossover_rate and mutation_rate are both 0")
        if not any(self._weights.values()):
            raise ValueError("every mutation has a weight of 0")
        # DEAP's `creator` would make this class global.
        self._fitness = type("Fitness", (base.Fitness,), {"weights": (-1.0,) * task.objectives})

    def ask(self, count: int) -> list[Proposal]:
        with _deap_seeded(f"{self.task.seed}/{self.asked}/deap"):
            return super().ask(count)

    def draws(self, rng: random.Random) -> Iterator[Draw]:
        space = self.space
        yield from space.seeds[self.asked :]
        for _ in range(max(self.asked, len(space.seeds)), max(self.size, _LEAST_FOUNDERS)):
            yield random_walk(space, rng)
        yield from self.children(rng)

    def children(self, rng: random.Random) -> Iterator[Draw]:
        space, toolbox = self.space, self._toolbox(rng)
        while not self.population:
            parent = rng.choice([*space.seeds, random_walk(space, rng)])
            yield mutate(parent, space, rng, weights=self._weights, mean=self._mean)
        while True:
            for child in algorithms.varAnd(self.parents(), toolbox, *self._rates):
                yield child.candidate

    def learn(self, feedback: Sequence[Feedback]) -> None:
        valid = (item for item in feedback if item.values is not None)
        self.admit(
            [Individual(i.proposal.candidate, self._fitness(i.values), i.code) for i in valid]
        )

    def space_for(self, rng: random.Random) -> SearchSpace:
        """What one mutation follows: the task's space, or a part of it."""
        return self.space

    @abstractmethod
    def parents(self) -> list[Individual]:
        """Two of the population."""

    @abstractmethod
    def admit(self, children: Sequence[Individual]) -> None:
        """Renew the population."""

    def _toolbox(self, rng: random.Random) -> base.Toolbox:
        def child(candidate: Candidate) -> Individual:
            return Individual(candidate, self._fitness())

        def mated(a: Individual, b: Individual) -> Iterable[Individual]:
            return map(child, cross_at_shared_phase(a.candidate, b.candidate, self.space, rng))

        def mutated(parent: Individual) -> tuple[Individual]:
            space = self.space_for(rng)
            made = mutate(parent.candidate, space, rng, weights=self._weights, mean=self._mean)
            return (child(made),)

        toolbox = base.Toolbox()
        toolbox.register("clone", lambda parent: child(parent.candidate))
        toolbox.register("mate", mated)
        toolbox.register("mutate", mutated)
        return toolbox


def one_per_code(individuals: Iterable[Individual]) -> list[Individual]:
    """Changes that do nothing alone can add up, so of twins the newer stays.

    It does not if it only makes a long order longer.
    """
    kept: dict[object, Individual] = {}
    for each in individuals:
        twin = kept.setdefault(each.code or each, each)
        if len(each.candidate.order) <= max(len(twin.candidate.order), LONG):
            kept[each.code or each] = each
    return list(kept.values())


@contextmanager
def _deap_seeded(seed: str) -> Iterator[None]:
    """DEAP draws from the global generator, so lend it a state of ours."""
    saved = random.getstate()
    random.seed(seed)
    try:
        yield
    finally:
        random.setstate(saved)
