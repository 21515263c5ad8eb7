"""Time binaries against a baseline, and give up early on those that cannot win.

Noise drifts over milliseconds and differs between cores. So each sample is taken next to one of
the baseline, on the same core, and a binary's score is the median of those ratios. Where its code
lands is luck too, so each sample takes the next of its layouts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from statistics import median_low

from ..build.code import Binary
from ..errors import InputError, MachineError
from ..outcome import Failure, Outcome, Status
from .sampler import Sampler

# After this many samples, a binary that is this much slower than the best is dropped.
_MARGINS = {1: 1.4, 2: 1.12, 3: 1.05, 5: 1.01}
_MARGINS_TOGETHER = {1: 1.03, 2: 1.015, 3: 1.005}
_BASELINE_TRIES = 3

Layouts = Sequence[Path]
"""Executables of one code."""


@dataclass(slots=True, eq=False)
class Entrant:
    layouts: Layouts
    samples: list[float] = field(default_factory=list)
    baseline_samples: list[float] = field(default_factory=list)
    failure: Failure | None = None

    @property
    def ratios(self) -> list[float]:
        return [a / b for a, b in zip(self.samples, self.baseline_samples, strict=True)]

    @property
    def ratio(self) -> float:
        """Its time over the baseline's."""
        return inf if self.failure else median_low(self.ratios)


def race(
    sampler: Sampler, baseline: Layouts, others: Sequence[Layouts], rounds: int, best: float = inf
) -> list[Entrant]:
    """Sample each up to `rounds` times, while it may still beat the ratio `best`."""
    if samples := sampler.method.samples:
        rounds, best = samples, inf
    rounds = 1 if sampler.is_exact else rounds
    margins = _MARGINS_TOGETHER if sampler.is_together else _MARGINS
    entrants = [Entrant(layouts) for layouts in others]
    running = entrants
    for turn in range(rounds):
        if turn // 2 % 2:  # each takes both sides of the baseline, on each core
            running = running[::-1]
        for start in range(0, len(running), 2):
            heat(sampler, baseline, running[start : start + 2], turn, first=turn // 2 % 2 == 0)
        bar = best * margins.get(turn + 1, inf)
        running = [e for e in entrants if e in running and not e.failure and e.ratio <= bar]
    return entrants


def heat(
    sampler: Sampler, baseline: Layouts, entrants: Sequence[Entrant], turn: int, first: bool
) -> None:
    """Run two entrants with the baseline between them, or one, which may go `first`."""
    place = 1 if first or len(entrants) > 1 else 0
    each = [entrant.layouts for entrant in entrants]
    each.insert(place, baseline)
    paths = [layouts[turn % len(layouts)] for layouts in each]
    for _ in range(_BASELINE_TRIES):
        results = sampler.sample(paths, turn)
        reference = results.pop(place)
        if not isinstance(reference, Failure):
            break
        if reference.status is not Status.RUN_TIMEOUT:
            name = sampler.program.name
            raise InputError(
                f"{name} does not behave the same on every run: {reference}. Has an input changed?"
            )
    else:
        raise MachineError(f"the baseline was {reference}: is the machine overloaded?")
    for entrant, result in zip(entrants, results, strict=True):
        if isinstance(result, Failure):
            entrant.failure = result
        else:
            entrant.samples.append(result)
            entrant.baseline_samples.append(reference)


def timed_outcome(sampler: Sampler, binary: Binary, entrant: Entrant, baseline: float) -> Outcome:
    if entrant.failure:
        return entrant.failure.outcome(binary.code.identity)
    value = entrant.samples[0] if sampler.is_exact else entrant.ratio * baseline
    return Outcome(
        Status.OK,
        {str(sampler.metric): value, **binary.sizes()},
        code=binary.code.identity,
        samples=tuple(entrant.samples),
        baseline_samples=tuple(entrant.baseline_samples),
    )


def with_counters(sampler: Sampler, binary: Binary, outcome: Outcome) -> Outcome:
    """With the counters that were asked for, and the name of the board."""
    counts = sampler.count(binary.path, sampler.method.counters) if outcome.ok else {}
    return replace(outcome.with_metrics(counts), board=sampler.runner.name)
