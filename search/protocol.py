"""What a study and a strategy say to each other."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..graphs import Candidate
from ..operators import SearchSpace
from .learning.model import Model

REFINE = "refine"  # the strategy that `auto` means where functions may be searched
COMPACT = "compact"  # and the one that it means for the size of a program


@dataclass(frozen=True, slots=True)
class Task:
    """What a strategy is made from. `trials` is the budget that the study began with, if any.

    With `try_starts`, its first proposals should be the space's seeds. It has a `model` if the
    strategy has an attribute `learns_from`, which is "winners", "effects" or "trees".
    """

    space: SearchSpace
    seed: int = 0
    objectives: int = 1
    trials: int | None = None
    try_starts: bool = False
    model: Model | None = None


@dataclass(frozen=True, slots=True)
class Proposal:
    """`note` is JSON of the strategy's own. It is stored with the trial, and told back.

    With `profile`, the trial is an instrumented run, which gives features in place of values. Its
    order need not be in the space.
    """

    id: int
    candidate: Candidate
    note: Mapping[str, Any] = field(default_factory=dict)
    profile: bool = False


@dataclass(frozen=True, slots=True)
class Feedback:
    """`values` has a number to minimise for each objective, or is None if the candidate failed.

    The best standard level scores 1. Candidates with equal `code` gave the same machine code.
    `spent` is the share used so far of a first budget in seconds or binaries, if there was one.
    Only `compact` gets the bytes of the `functions`.
    """

    proposal: Proposal
    values: tuple[float, ...] | None
    code: str | None = None
    spent: float | None = None
    features: Mapping[str, float] = field(default_factory=dict)
    functions: Mapping[str, int] = field(default_factory=dict)


class Strategy(Protocol):
    """Proposes candidates of its task's space. It knows nothing of LLVM, storage or targets.

    A study calls `ask`, then `tell` with feedback on those proposals in their order, and so on.
    To keep boards busy, it asks for further batches before it tells the first. The last proposals
    of a study may never be told.

    To resume, a study makes the strategy anew, and asks and tells again what it has stored. So
    the same task and feedback must give the same proposals: take no randomness but from the
    task's seed, and leave the global state alone. If they differ, the stored ones are told.

    To be spared that asking, a strategy may have a method `recall(proposals)`. It acts as if `ask`
    had just returned these, and returns True; or it returns False, and is asked.
    """

    def ask(self, count: int) -> list[Proposal]:
        """Up to `count` proposals with new ids. None means that it must first be told more.

        If it has been told all, that ends the search.
        """
        ...

    def tell(self, feedback: Sequence[Feedback]) -> None: ...


StrategyFactory = Callable[..., Strategy]
"""Takes a `Task`. Its keyword-only parameters are the strategy's settings, checked by their
annotations. It raises ValueError for a task or settings that it cannot work with."""
