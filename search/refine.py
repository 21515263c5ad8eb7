"""The default search for mature code: small changes to a standard build, and their combinations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import log
from random import Random
from typing import Annotated, NamedTuple

from pydantic import Field

from ..graphs import Candidate
from ..operators import mutate
from ..operators.tweaks import Tweak, kind_of, tweaks_of
from .learning.model import Model
from .proposer import Draw, Proposer, require_one_objective
from .protocol import Feedback, Task

_PARENTS, _NEXT_RANK = 4, 0.5  # a member is a parent this often, for each time the one before is
_CROSSED, _MUTATED = 0.2, 0.1  # shares of the proposals
_WORTH_COMBINING = 0.995
# A change that nothing is known of counts as this gain, with the weight of so many functions.
_HOPE, _HOPE_WEIGHT = 0.002, 3
_NOISE, _MOST_CREDIT = 0.005, 0.06


class Variant(NamedTuple):
    value: float
    candidate: Candidate
    id: int


class Refine(Proposer):
    """Tries one option, hint or phase at a time on the best so far, the most promising first.

    With `alone`, each is tried on the start, which is how a model learns their effects.
    """

    learns_from = "effects"

    def __init__(
        self, task: Task, *, step: Annotated[int, Field(ge=1, le=8)] = 1, alone: bool = False
    ) -> None:
        require_one_objective(task)
        super().__init__(task)
        self._start = Variant(1.0, self.space.bases[0], 0)
        self._step, self._alone = step, alone
        self._members: dict[object, Variant] = {}
        self._values: dict[int, float] = {}
        self._gains: dict[str, float] = {}  # of each change that has been tried

    def draws(self, rng: Random) -> Iterator[Draw]:
        yield from filter(self.is_new, [self._start.candidate, *self.space.seeds[:1]])
        waiting = [each for each in self._tweaks if each.name not in self._gains]
        if self._alone:
            yield from (self._changed(self._start, [each], rng) for each in waiting)
            return
        parents = list(self._members.values()) or [self._start]
        ranks = [_NEXT_RANK**rank for rank in range(len(parents))]
        good = [each for each in self._tweaks if self._gains.get(each.name, 1) < _WORTH_COMBINING]
        while True:
            [parent], chance = rng.choices(parents, ranks), rng.random()
            if chance < _MUTATED or not self._tweaks:
                yield mutate(parent.candidate, self.space, rng, mean=2)
            elif chance < _MUTATED + _CROSSED and good:
                yield self._changed(
                    parent, rng.sample(good, min(len(good), rng.randint(1, 3))), rng
                )
            elif waiting:
                yield self._changed(parent, waiting[: self._step], rng)
                del waiting[: self._step]
            else:
                weights = [self._promise[kind_of(each.name)] for each in self._tweaks]
                yield self._changed(parent, rng.choices(self._tweaks, weights, k=2), rng)

    def learn(self, feedback: Sequence[Feedback]) -> None:
        for item in feedback:
            candidate, note = item.proposal.candidate, item.proposal.note
            value = item.values[0] if item.values else 2.0
            self._values[item.proposal.id] = value
            before = self._values.get(note.get("parent", 0), value)
            for name in note.get("changes", ()):
                self._gains[name] = min(self._gains.get(name, 2.0), value / before)
            if item.values:  # of two with the same code, the first is the simpler
                self._members.setdefault(
                    item.code or item.proposal.id, Variant(value, candidate, item.proposal.id)
                )
        ranked = sorted(self._members.items(), key=lambda pair: pair[1].value)
        self._members = dict(ranked[:_PARENTS])

    def _changed(self, parent: Variant, tweaks: Sequence[Tweak], rng: Random) -> Draw:
        candidate, names = parent.candidate, [each.name for each in tweaks]
        for each in tweaks:
            candidate = each.applied(candidate)
        return self.space.repair(candidate, rng), {"changes": names, "parent": parent.id}

    @cached_property
    def _tweaks(self) -> list[Tweak]:
        found = list(tweaks_of(self._start.candidate, self.space))
        Random(self.task.seed).shuffle(found)
        return sorted(
            found, key=lambda each: (-self._promise[kind_of(each.name)], bool(each.without))
        )

    @cached_property
    def _promise(self) -> dict[str, float]:
        return promise_of(self.task.model)


def promise_of(model: Model | None) -> dict[str, float]:
    """For each kind of change, what it has gained on average. A loss costs only its trial."""
    gains = defaultdict[str, list[float]](list)
    for lesson in model.lessons if model else ():
        for kind, speedups in lesson.effects.items():
            gains[kind] += (min(max(log(each) - _NOISE, 0), _MOST_CREDIT) for each in speedups)
    known = {
        k: (sum(own) + _HOPE * _HOPE_WEIGHT) / (len(own) + _HOPE_WEIGHT) for k, own in gains.items()
    }
    return defaultdict(lambda: _HOPE, known)
