"""When a strategy is asked and told. It depends on two settings, and never on timing."""

import logging
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise

from .protocol import Feedback, Proposal, Strategy

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Batch:
    """`feedback` is on the first of its proposals, and grows."""

    number: int
    proposals: Sequence[Proposal]
    feedback: list[Feedback] = field(default_factory=list)

    @property
    def left(self) -> Sequence[Proposal]:
        return self.proposals[len(self.feedback) :]


class Schedule:
    """It asks for `size` at a time, while that keeps at most `outstanding` untold, or one batch."""

    def __init__(self, strategy: Strategy, size: int, outstanding: int = 0) -> None:
        self.untold: deque[Batch] = deque()
        self._strategy = strategy
        self._size = size
        self._outstanding = outstanding
        self._asked = 0

    def ask(self) -> Batch | None:
        """A further batch, if there is room for one and the strategy has one."""
        proposals = self._strategy.ask(self._size) if self._has_room() else []
        return self._add(proposals, []) if proposals else None

    def tell(self) -> None:
        """Of the oldest batch, which must be through."""
        self._strategy.tell(self.untold.popleft().feedback)

    def catch_up(self, stored: Iterable[Sequence[Feedback]]) -> None:
        """Bring a new strategy to where a search stopped. Only its last batch may be cut short."""
        recall, strayed = getattr(self._strategy, "recall", None), False
        for feedback, following in pairwise(chain(stored, [()])):
            while not self._has_room():
                self.tell()
            proposals, last = [item.proposal for item in feedback], not following
            if last or not (recall and recall(proposals)):
                while not (asked := self._strategy.ask(self._size)) and self.untold:
                    self.tell()
                if any(
                    (a.candidate, a.profile) != (b.candidate, b.profile)
                    for a, b in zip(asked, proposals, strict=False)
                ) or len(asked) < len(proposals):
                    strayed = True
                elif last:
                    proposals = asked
            self._add(proposals, list(feedback))
        if strayed:
            log.warning(
                "The strategy no longer proposes what it did: it is unseeded, or has changed. It "
                "is told every stored trial, but will not go on as it would have."
            )

    def _has_room(self) -> bool:
        untold = sum(len(batch.proposals) for batch in self.untold)
        return not untold or untold + self._size <= self._outstanding

    def _add(self, proposals: Sequence[Proposal], feedback: list[Feedback]) -> Batch:
        self.untold.append(Batch(self._asked, proposals, feedback))
        self._asked += 1
        return self.untold[-1]
