"""A genetic algorithm on DEAP, whose operators follow the phase graph."""

import random
from collections.abc import Sequence
from typing import Any, Literal

from deap import tools
from pydantic import NonNegativeInt

from .evolution import Evolution, Individual, PopulationSize, one_per_code
from .proposer import require_one_objective
from .protocol import Task


class Genetic(Evolution):
    """A genetic algorithm that starts from the standard levels and graph walks.

    The `elitism` best parents compete with the children for the next generation: by default all.
    """

    def __init__(
        self,
        task: Task,
        *,
        population: PopulationSize = 12,
        selection: Literal["tournament", "rank", "roulette", "uniform"] = "tournament",
        tournament: PopulationSize = 4,
        elitism: NonNegativeInt | None = None,
        **shared: Any,
    ) -> None:
        require_one_objective(task)
        super().__init__(task, population, **shared)
        self._selection = selection
        self._tournament = tournament
        self._elite = population if elitism is None else elitism
        self._children: list[Individual] = []
        if self._elite > population:
            raise ValueError(f"elitism is {elitism}, and the population only {population}")

    def parents(self) -> list[Individual]:
        ranked = self.population
        if self._selection == "tournament":
            return list(tools.selTournament(ranked, 2, self._tournament))
        if self._selection == "uniform":
            return list(tools.selRandom(ranked, 2))
        if self._selection == "rank":
            return random.choices(ranked, range(len(ranked), 0, -1), k=2)
        # DEAP's roulette cannot minimise.
        return random.choices(ranked, [1 / each.fitness.values[0] for each in ranked], k=2)

    def admit(self, children: Sequence[Individual]) -> None:
        self._children += children
        # A generation may take several batches.
        if len(self._children) >= self.size - self._elite or not self.population:
            pool = one_per_code([*self.population[: self._elite], *self._children])
            self.population, self._children = tools.selBest(pool, self.size), []
