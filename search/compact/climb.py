"""The best candidate so far, which every stage of the search tries to make smaller."""

from collections.abc import Generator, Iterable, Mapping
from math import inf
from typing import NamedTuple, TypeVar

from ...graphs import Candidate
from ...operators.interior import Interior
from ..protocol import Feedback

_Value = TypeVar("_Value")
Trying = Generator[list[Candidate], list[Feedback], _Value]
"""It yields candidates, and is sent the feedback on them."""

_MOST_AT_ONCE, _LEAST_AT_ONCE, _ROUNDS_AT_LEAST = 12, 2, 20


class Measured(NamedTuple):
    """`value` is infinite if it failed."""

    value: float = inf
    functions: Mapping[str, int] = {}

    @property
    def rank(self) -> tuple[float, float]:
        """Padding hides a small gain, which may add up with later ones."""
        return self.value, sum(self.functions.values()) or inf


class Climb:
    """`used` of the `trials` are spent. `width` are tried at once, before any is built upon."""

    def __init__(self, start: Candidate, interior: Interior, trials: int) -> None:
        self.best, self.measured, self.interior = start, Measured(), interior
        self.used, self.trials = 0, trials
        self.width = max(_LEAST_AT_ONCE, min(_MOST_AT_ONCE, trials // _ROUNDS_AT_LEAST // 2 * 2))
        self._tried: set[int] = set()  # hashes, since a candidate takes kilobytes
        self._failed: set[int] = set()
        self._apart: tuple[Candidate | None, Measured] = None, Measured()

    def is_new(self, candidate: Candidate) -> bool:
        return hash(candidate) not in self._tried

    def failed(self, candidate: Candidate) -> bool:
        return hash(candidate) in self._failed

    def has_used(self, share: float) -> bool:
        return self.used >= share * self.trials

    def tried(self, candidates: Iterable[Candidate]) -> Trying[list[Measured]]:
        """The smallest becomes the best, if it is smaller. One that is not new counts as failed."""
        listed, found = list(candidates), {self.best: self.measured}
        if new := list(filter(self.is_new, dict.fromkeys(listed))):
            self._tried.update(map(hash, new))
            self.used += len(new)
            for item in (yield new):
                candidate = item.proposal.candidate  # a study that another version began has others
                found[candidate] = own = (
                    Measured(item.values[0], item.functions) if item.values else Measured()
                )
                self._failed.update([] if item.values else [hash(candidate)])
                if own.rank < self.measured.rank:
                    self.best, self.measured = candidate, own
        return [found.get(each, Measured()) for each in listed]

    def probed(self, changed: Iterable[Candidate]) -> Trying[tuple[Measured, list[Measured]]]:
        """The best and these changes of it, all with their functions apart."""
        plain = self._kept_apart(self.best)
        found = yield from self.tried([plain, *map(self._kept_apart, changed)])
        if plain != self._apart[0]:
            self._apart = plain, found[0]
        return self._apart[1], found[1:]

    def _kept_apart(self, candidate: Candidate) -> Candidate:
        return candidate.with_options(self.interior.apart)
