"""Check and measure new binaries, sampling each only while it may still be the best."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf

from ..build.code import Binary
from ..metrics import Metric, exact_one
from ..outcome import Failure, Outcome
from ..settings.constraints import constrained
from .baselines import Baselines
from .race import heat, race, timed_outcome, with_counters
from .sampler import Sampler


class Gauge:
    """Its methods run on a target, and get a sampler with one of its runners."""

    def __init__(self, baselines: Baselines, objectives: Sequence[Metric], seconds: float) -> None:
        """It has so many `seconds` for measuring a few at length."""
        self._seconds = seconds
        self._baselines, self._objectives = baselines, objectives
        self._size = exact_one(objectives)
        self._best_times: dict[float, float] = {}

    def remember(self, outcome: Outcome) -> None:
        """Later binaries have to beat it."""
        if (
            outcome.ok
            and (value := outcome.metrics.get(self._baselines.sampler.metric)) is not None
        ):
            size = self._size_in(outcome.metrics)
            self._best_times[size] = min(value, self._best_times.get(size, value))

    def measure(self, sampler: Sampler, binaries: Sequence[Binary]) -> list[Outcome]:
        """Metric by metric, for as long as a binary is sound and within the limits."""
        limits = self._baselines.limits
        outcomes = [constrained(binary.outcome(), limits) for binary in binaries]
        metrics: Sequence[Metric | None] = self._baselines.raced or (None,)
        for metric in metrics:
            alive = [place for place, outcome in enumerate(outcomes) if outcome.ok]
            if some := [binaries[place] for place in alive]:
                own = replace(sampler, metric=metric) if metric else None
                found = self._race(own, some) if own else self.check(sampler, some)
                for place, outcome in zip(alive, found, strict=True):
                    outcomes[place] = constrained(_merged(outcomes[place], outcome), limits)
        return [with_counters(sampler, *pair) for pair in zip(binaries, outcomes, strict=True)]

    def measure_at_length(self, sampler: Sampler, binaries: Sequence[Binary]) -> list[Outcome]:
        """With the levels, so the best of those may change."""
        rounds = sampler.affordable(2 * len(binaries) + 4, least=3, most=12, seconds=self._seconds)
        samplers = [replace(sampler, metric=metric) for metric in self._baselines.raced]
        each = [self._baselines.rerace(one, binaries, rounds) for one in samplers]
        return list(map(_merged, *each)) if each else self.check(sampler, binaries)

    def check(self, sampler: Sampler, binaries: Sequence[Binary]) -> list[Outcome]:
        """Run each once."""
        results = sampler.sample([binary.path for binary in binaries])
        if any(isinstance(result, Failure) for result in results):
            # This raises if the baseline fails too, as when an input file has changed.
            heat(sampler, [self._baselines.binary.path], [], turn=0, first=False)
        return [
            result.outcome(binary.code.identity)
            if isinstance(result, Failure)
            else binary.outcome()
            for binary, result in zip(binaries, results, strict=True)
        ]

    def _race(self, sampler: Sampler, binaries: Sequence[Binary]) -> list[Outcome]:
        pacer, value = self._baselines.pacer(sampler.metric)
        if sampler.metric in self._objectives:
            best = max(self._time_to_beat(binary) for binary in binaries) / value
        else:
            best = self._baselines.limits[sampler.metric] / value
        rounds = sampler.affordable(3, least=3, most=5 if sampler.is_together else 9, seconds=3)
        entrants = race(sampler, pacer.layouts, [each.layouts for each in binaries], rounds, best)
        return [
            timed_outcome(sampler, *pair, value) for pair in zip(binaries, entrants, strict=True)
        ]

    def _time_to_beat(self, binary: Binary) -> float:
        """Where size counts too, a binary competes only with those that are no larger."""
        own, known = self._size_in(binary.sizes()), self._best_times.copy()
        return min((time for size, time in known.items() if size <= own), default=inf)

    def _size_in(self, metrics: Mapping[str, float]) -> float:
        return metrics[self._size] if self._size else 0


def _merged(first: Outcome, *others: Outcome) -> Outcome:
    """Of one binary in several metrics. It keeps the first samples."""
    each = first, *others
    if failed := next((outcome for outcome in each if not outcome.ok), None):
        return failed
    metrics = {name: value for outcome in each[::-1] for name, value in outcome.metrics.items()}
    return replace(next((outcome for outcome in each if outcome.samples), first), metrics=metrics)
