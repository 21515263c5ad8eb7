"""Tune one order for all the files of a suite."""

from collections.abc import Callable
from functools import partial

from ...evaluator.suite import Suite
from ...operators import SearchSpace
from ...search import Strategy
from ..inputs.settings import Settings
from ..results import Contribution, Result, Tally, Unconfirmed
from ..storage import Entry, Storage
from .finish import best_so_far, contributions, finish
from .loop import Search
from .progress import Watcher


class OneOrder:
    """The driver calls `run`, `finish` and `explain` in turn, as it does those of `FileByFile`."""

    def __init__(
        self,
        suite: Suite,
        space: SearchSpace,
        settings: Settings,
        storage: Storage,
        entry: Entry,
        watcher: Watcher,
    ) -> None:
        self._suite, self._space = suite, space
        self._stage = partial(watcher.stage, suite.name)
        self._search = Search(suite, space, settings, storage, entry, watcher)

    @property
    def trials(self) -> int:
        return self._search.stored

    def run(self, make: Callable[[SearchSpace], Strategy]) -> Tally:
        return self._search.run(make(self._space))

    def finish(self, tally: Tally) -> Result:
        return finish(self._suite, self._space, self._search.history.leaders, tally, self._stage)

    def explain(self, result: Result) -> list[Contribution]:
        return contributions(self._suite, result.build.candidate)

    def best_so_far(self) -> Unconfirmed:
        return best_so_far(self._suite, self._space, self._search.history.leaders)
