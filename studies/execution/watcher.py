"""How a running study tells whoever is watching."""

from collections.abc import Mapping, Sequence

from ..records.results import Result


class Watcher:
    """Hears nothing by default. It is never called while a binary is being timed."""

    def begin(self, programs: Sequence[str]) -> None:
        """The study will tune these, in this order."""

    def boards(self, states: Mapping[str, str], emulated: bool) -> None:
        """The study measures on these. Each one's state keeps changing in the mapping."""

    def stage(self, program: str, activity: str) -> None:
        """Work other than the search has started."""

    def trial(self, program: str, trials: int, share: float, best: float) -> None:
        """A trial was stored. `share` of the budget is spent; `best` is an unconfirmed speedup."""

    def finished(self, result: Result) -> None:
        """One program is done."""
