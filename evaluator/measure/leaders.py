"""In a search for size, a binary is run only if it is the smallest so far."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from math import inf

from ..build.code import Binary
from ..llvm.function_sizes import function_sizes
from ..llvm.objects import ELF_MAGIC
from ..metrics import Metric
from ..outcome import NOT_RUN, Outcome, Status
from ..settings.constraints import constrained


class Leaders:
    """It goes by trials alone, so that a wrong change shows even while a standard build leads."""

    def __init__(self, objective: Metric, searched: list[int]) -> None:
        """`searched` are the places, among a binary's objects, of those that the search changes."""
        self._objective, self._searched = objective, searched
        self._best = inf, inf

    def remember(self, outcome: Outcome) -> None:
        if outcome.ok and outcome.functions:
            self._best = min(self._best, self._rank(outcome))

    def weighed(self, binary: Binary, limits: Mapping[Metric, float]) -> Outcome:
        """What is known of it without a run. It is `ok` if it is worth one."""
        objects = (binary.code.objects[place] for place in self._searched)
        sizes = sum((function_sizes(o) for o in objects if o.startswith(ELF_MAGIC)), Counter[str]())
        outcome = constrained(replace(binary.outcome(), functions=dict(sizes)), limits)
        if outcome.ok and self._rank(outcome) >= self._best:
            return replace(outcome, status=Status.SKIPPED, message=NOT_RUN)
        return outcome

    def _rank(self, outcome: Outcome) -> tuple[float, float]:
        """Padding hides a small gain, which may add up with later ones."""
        return outcome.metrics[self._objective], sum(outcome.functions.values())
