"""What a study and a strategy say to each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ..graphs import Candidate


@dataclass(frozen=True, slots=True)
class Proposal:
    id: int
    candidate: Candidate


@dataclass(frozen=True, slots=True)
class Feedback:
    """`values` has one number to minimise for each objective, or is None if the candidate failed.

    Candidates with equal `code` gave the same machine code.
    """

    id: int
    values: tuple[float, ...] | None
    code: str | None = None


class Strategy(Protocol):
    """Proposes candidates. It knows nothing of LLVM, storage or where binaries run.

    A study calls `ask`, then `tell` with feedback on those proposals in their order, and so on.
    The last proposals of a study may never be told. The same seed and feedback must give the same
    proposals, so a strategy takes no randomness from elsewhere, and leaves the global state alone.
    """

    def ask(self, count: int) -> list[Proposal]:
        """Up to `count` proposals with new ids. None at all means that it is exhausted."""
        ...

    def tell(self, feedback: Sequence[Feedback]) -> None: ...
