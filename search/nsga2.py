"""NSGA-II on DEAP."""

from collections.abc import Sequence
from typing import Any

from deap import tools

from .evolution import Evolution, Individual, PopulationSize, one_per_code
from .protocol import Task

_AT_ONCE = 4  # DEAP's tournament picks this many


class Nsga2(Evolution):
    """NSGA-II, which evolves a Pareto front of several objectives."""

    def __init__(self, task: Task, *, population: PopulationSize = 24, **shared: Any) -> None:
        super().__init__(task, population, **shared)

    def parents(self) -> list[Individual]:
        if len(self.population) < _AT_ONCE:
            return list(tools.selRandom(self.population, 2))
        return list(tools.selTournamentDCD(self.population, _AT_ONCE)[:2])

    def admit(self, children: Sequence[Individual]) -> None:
        if pool := one_per_code([*self.population, *children]):
            self.population = tools.selNSGA2(pool, self.size)
