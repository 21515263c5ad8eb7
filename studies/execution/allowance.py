"""With a project's own build, a budget in time is for all that follows that build."""

import time

from ...evaluator.measure.confirmation import LEAST_PAIRS
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.measure.sampler import Sampler
from ...evaluator.measure.suite import Suite
from .front import MOST_POINTS

_FOR_COMBINING, _FOR_THE_REST = 0.02, 0.01  # the rest is to rebuild, link and store the result
_FOR_CHOOSING = 0.08  # of what a search took


class Allowance:
    """`searched` are the seconds of a resumed study's trials. None means no limit."""

    def __init__(self, suite: Suite, searched: float) -> None:
        evaluators = list(suite.evaluators.values())
        self._total = total = evaluators[0].seconds or 0.0
        self._ends = time.monotonic() + total - searched - sum(each.spent for each in evaluators)
        for evaluator in evaluators if total else ():
            evaluator.ends = self._ends
        each = (
            _seconds_to_compare(evaluator, sampler)
            for evaluator in evaluators
            for sampler in (evaluator.baselines.sampler, *evaluator.baselines.held_out.values())
        )
        # A winner is timed against the baseline and the project's own build, and may need more.
        comparisons = 2.5 if len(suite.objectives) == 1 else MOST_POINTS + 2
        self._confirming = comparisons * sum(each) + _FOR_THE_REST * total

    @property
    def for_searching(self) -> float | None:
        """A search is followed by the choice of its winner."""
        left = self._left - _FOR_COMBINING * self._total
        return left / (1 + _FOR_CHOOSING) if self._total else None

    def for_choosing(self, searched: float) -> float | None:
        return max(min(_FOR_CHOOSING * searched, self._left), 0) if self._total else None

    @property
    def for_combining(self) -> float | None:
        return max(self._left, 0) if self._total else None

    @property
    def _left(self) -> float:
        return self._ends - time.monotonic() - self._confirming


def _seconds_to_compare(evaluator: Evaluator, sampler: Sampler) -> float:
    if not evaluator.baselines.raced:  # a size needs only a run that checks the binary
        return sampler.wall
    pairs = 2 * LEAST_PAIRS * (1 + sampler.is_together) * sampler.wall
    return max(evaluator.confirming_seconds, pairs)
