"""Simulated annealing, after Nobre."""

from collections.abc import Iterator, Sequence
from math import exp, inf, log
from random import Random
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from ..graphs import Candidate, PhaseOrder
from ..operators.moves import Move, Odds, delete, graph_odds, insert, neighbour, replace
from .proposer import Draw, Proposer, require_one_objective
from .protocol import Feedback, Proposal, Task

# As shares of the baseline's fitness.
_HOT, _COLD = 1 / log(2), 1e-5 / log(100)
_STEPS_WITHOUT_A_BUDGET = 1000
# The kinds of move, the most in one step, and the neighbours tried at once. Most single moves
# leave a level's code as it was.
_RULES: dict[str, tuple[Sequence[Move], int, int]] = {
    "edit": ((insert, insert, replace, delete), 16, 4),
    "nobre": ((insert,), 1, 1),
}
# When this many neighbours in a row are known, look one move further.
_MISSES_PER_MOVE, _FURTHEST = 50, 20

_Rule = Literal["edit", "nobre"]


class Anneal(Proposer):
    """Simulated annealing that adds, replaces and deletes random phases."""

    def __init__(
        self,
        task: Task,
        *,
        rule: _Rule = "edit",
        steps: PositiveInt | None = None,
        moves: Annotated[int, Field(ge=1, le=1000)] | None = None,
        neighbours: PositiveInt | None = None,
        start_temperature: PositiveFloat = _HOT,
        end_temperature: PositiveFloat = _COLD,
    ) -> None:
        require_one_objective(task)
        if end_temperature > start_temperature:
            raise ValueError("end_temperature is above start_temperature")
        super().__init__(task)
        self._kinds, usual_moves, usual_neighbours = _RULES[rule]
        self._moves = moves or usual_moves
        self._neighbours = neighbours or usual_neighbours
        self._steps = steps or task.trials
        self._spent: float | None = None
        self._hot, self._cold = start_temperature, end_temperature
        self._odds: Odds = lambda before, after: None
        empty = self.space.repair(self.space.bases[0].with_order(PhaseOrder()), Random(task.seed))
        self._starts = (self.space.seeds if rule == "edit" or task.try_starts else ()) or [empty]
        self.current: Candidate = self._starts[0]
        self._value = inf

    def temperature(self, step: int) -> float:
        """It falls geometrically, and stays at its end in a study that was extended."""
        share = step / max((self._steps or _STEPS_WITHOUT_A_BUDGET) - 1, 1)
        if not self._steps and self._spent is not None:
            share = self._spent
        return self._hot * exp(min(1.0, share) * log(self._cold / self._hot))

    def ask(self, count: int) -> list[Proposal]:
        starts_left = len(self._starts) - self.asked
        return super().ask(min(count, starts_left if starts_left > 0 else self._neighbours))

    def draws(self, rng: Random) -> Iterator[Draw]:
        yield from self._starts[self.asked :]
        while True:
            further = min(self.misses // _MISSES_PER_MOVE, _FURTHEST)
            moves = rng.choices(self._kinds, k=rng.randint(1, self._moves + further))
            candidate = neighbour(self.current, self.space, moves, self._odds, rng)
            yield candidate, {"temperature": self.temperature(self.asked)}

    def learn(self, feedback: Sequence[Feedback]) -> None:
        rng = Random(f"{self.task.seed}/{self.told}/accept")
        for step, item in enumerate(feedback, self.told):
            self._spent = item.spent
            if item.values is None:
                continue
            worse_by = item.values[0] - self._value
            if step < len(self._starts):
                accepted = worse_by < 0
            else:
                accepted = worse_by <= 0 or rng.random() < exp(
                    -worse_by / self.temperature(self.told)
                )
            if accepted:
                self.current, self._value = item.proposal.candidate, item.values[0]


class GraphAnneal(Anneal):
    """Simulated annealing that puts phases where the graph says they fit."""

    def __init__(
        self,
        task: Task,
        *,
        epsilon: Annotated[float, Field(gt=0, le=1)] = 0.001,
        **shared: Any,
    ) -> None:
        super().__init__(task, **shared)
        self._odds = graph_odds(self.space.graph, epsilon)
