"""A strategy of your own. Run this file, or name the class in a package's entry points:

[project.entry-points."phasewright.strategies"]
hill-climb = "hill_climb:HillClimb"
"""

from collections.abc import Sequence
from itertools import count as counter
from random import Random

from phasewright.operators import mutate
from phasewright.search import Feedback, Proposal, Task


class HillClimb:
    """Mutate the best order so far."""

    def __init__(self, task: Task, *, mutations: float = 5) -> None:  # --set mutations=3
        self.space, self.rng, self.mutations = task.space, Random(task.seed), mutations
        self.best, self.score, self.ids = task.space.bases[0], float("inf"), counter()

    def ask(self, count: int) -> list[Proposal]:
        mutants = (
            mutate(self.best, self.space, self.rng, mean=self.mutations) for _ in range(count)
        )
        return [Proposal(next(self.ids), mutant) for mutant in mutants]

    def tell(self, feedback: Sequence[Feedback]) -> None:
        for item in feedback:
            if item.values and item.values[0] <= self.score:
                self.best, self.score = item.proposal.candidate, item.values[0]


if __name__ == "__main__":
    from phasewright.studies import tune

    study = tune("ludcmp", strategy=HillClimb, objective="size", trials=100)
    print(study.results[["program", "baseline", "verdict", "speedup"]])
