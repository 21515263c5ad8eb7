"""Strategies that start from the winners of other programs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from math import exp
from random import Random
from typing import Annotated, Any

from pydantic import Field, NonNegativeInt, PositiveFloat

from ..graphs import Candidate
from ..operators import SearchSpace
from .evolution import Rate
from .genetic import Genetic
from .learning import advice
from .learning.borrower import borrowed, guided
from .learning.model import PROBE
from .learning.nearness import nearest
from .proposer import Draw, Proposer, ToProfile, required_model
from .protocol import Feedback, Proposal, Task

_FAR_WEIGHT = 0.15  # of a program however far, where the nearest has 1 more
_UNLEARNED = 0.1  # the weight of the study's own graph in the learned one
_EARLY_TRIALS, _EARLY_BATCH = 64, 6


class Portfolio(Proposer):
    """The winners of other programs, those that cover the most first, and nothing else."""

    learns_from = "winners"

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._model = required_model(task, "winners")

    def draws(self, rng: Random) -> Iterator[Draw]:
        yield from (each for each in self._orders if self.is_new(each[0]))

    @cached_property
    def _orders(self) -> list[tuple[Candidate, dict[str, str]]]:
        return borrowed(self._model, advice.equal_weights(self._model), self.space)


class Similar(Genetic):
    """Evolves the winners, phases and edges of the programs that are nearest in features.

    With the chance `randomness`, a child is made as if nothing had been learned.
    """

    learns_from = "winners"

    def __init__(
        self,
        task: Task,
        *,
        features: bool = True,
        neighbours: PositiveFloat = 5,
        portfolio: NonNegativeInt = 17,
        randomness: Rate = 0.25,
        crossover_rate: Rate = 0.3,
        mutations: Annotated[float, Field(ge=1, le=100)] = 4,
        **shared: Any,
    ) -> None:
        super().__init__(task, crossover_rate=crossover_rate, mutations=mutations, **shared)
        self._model = required_model(task, "winners")
        self._nearest: Sequence[str] | None = None if features else ()
        self._neighbours, self._portfolio, self._randomness = neighbours, portfolio, randomness

    def ask(self, count: int) -> list[Proposal]:
        """Small batches at first, so that even a short search has several generations."""
        return super().ask(min(count, _EARLY_BATCH) if self.asked < _EARLY_TRIALS else count)

    def draws(self, rng: Random) -> Iterator[Draw]:
        if self._nearest is None:
            yield ToProfile(PROBE)
            return
        yield from (each for each in self._founders if self.is_new(each[0]))
        if self.population or self.told == self.asked:
            yield from self.children(rng)

    def learn(self, feedback: Sequence[Feedback]) -> None:
        for item in (item for item in feedback if item.proposal.profile):
            self._nearest = nearest(self._model, item.features)
        super().learn(feedback)

    def space_for(self, rng: Random) -> SearchSpace:
        return self.space if rng.random() < self._randomness else self._learned

    @cached_property
    def _counting(self) -> advice.Weights:
        ranks = enumerate(self._nearest or ())
        near = {program: exp(-rank / self._neighbours) for rank, program in ranks}
        return {e.program: _FAR_WEIGHT + near.get(e.program, 0) for e in self._model.lessons}

    @cached_property
    def _founders(self) -> list[tuple[Candidate, dict[str, str]]]:
        """With a level, for programs that no winner suits."""
        return [
            *borrowed(self._model, self._counting, self.space, self._portfolio),
            *((level, {}) for level in self.space.bases if level in self.space.seeds),
        ]

    @cached_property
    def _learned(self) -> SearchSpace:
        space = guided(self.space, self._model, self._counting, _UNLEARNED)
        if space is self.space:
            return space
        known = space.graph.occurrences
        needs = (pair for pair in advice.dependencies(self._model) if pair[0] in known)
        avoid = *space.rules.avoid, *advice.pairs_to_avoid(self._model)
        rules = replace(space.rules, avoid=avoid, needs=(*space.rules.needs, *needs))
        with suppress(ValueError):  # with the user's rules, they may leave no order
            if (stricter := replace(space, rules=rules)).example:
                return stricter
        return space
