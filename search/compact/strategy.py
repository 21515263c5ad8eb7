"""The stages of the search for size, as a strategy."""

from collections.abc import Sequence
from math import inf
from random import Random

from ...graphs import Candidate
from ...operators.interior import Interior
from ..proposer import require_one_objective
from ..protocol import Feedback, Proposal, Task
from .climb import Climb, Trying
from .inlining import try_inlining, try_unforcing
from .settings import changes_in, try_changes, try_mutations
from .touching import try_attributes, try_touch_ups

_USUAL_TRIALS = 1000  # to share out, if the budget is not in trials
_TRIED_AGAIN = 24


class Compact:
    """For size: options, inlining decisions, and then a short order for each function.

    Each stage has a share of the first budget in trials, and hands on what it does not need.
    """

    def __init__(self, task: Task) -> None:
        require_one_objective(task)
        self._task, self._space = task, task.space
        self._stages = self._all_stages()
        self._waiting = next(self._stages, [])
        self._asked = 0  # of those that are waiting
        self._told: list[Feedback] = []
        self._first_id = 0

    def ask(self, count: int) -> list[Proposal]:
        some = self._waiting[self._asked : self._asked + count]
        first, self._asked = self._first_id + self._asked, self._asked + len(some)
        return [Proposal(first + place, each) for place, each in enumerate(some)]

    def tell(self, feedback: Sequence[Feedback]) -> None:
        for item in feedback if self._waiting else ():
            self._told.append(item)
            self._asked = max(self._asked, len(self._told))
            if len(self._told) == len(self._waiting):
                self._first_id += len(self._told)
                told, self._told, self._asked = self._told, [], 0
                self._waiting = self._after(told)

    def _after(self, told: list[Feedback]) -> list[Candidate]:
        try:
            return self._stages.send(told)
        except StopIteration:
            return []

    def _all_stages(self) -> Trying[None]:
        task, space, rng = self._task, self._space, Random(self._task.seed)
        start = space.repair(space.bases[0], rng)
        climb = Climb(start, space.interior or Interior(), task.trials or _USUAL_TRIALS)
        firsts = [*(space.seeds if task.try_starts else ()), start, *space.bases[1:]]
        yield from climb.tried(space.repair(each, rng) for each in firsts)
        if not climb.best.touch_ups:  # which would not fit other code
            yield from try_unforcing(climb)
            changes = changes_in(space, start)
            if not space.interior:
                rng.shuffle(changes)
            near = yield from try_changes(climb, space, changes, until=0.5)
            yield from try_inlining(climb, until=0.7)
            yield from try_inlining(climb, until=0.7, by_caller=True)
            yield from try_changes(climb, space, near[:_TRIED_AGAIN], until=0.7)
            yield from try_mutations(climb, space, rng, until=0.55)
            yield from try_inlining(climb, until=0.75)
            yield from try_attributes(climb)
        yield from try_touch_ups(climb, rng)
        if not climb.best.touch_ups:
            yield from try_mutations(climb, space, rng, until=inf)
