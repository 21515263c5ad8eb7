"""Guess from its machine code whether a binary is worth running. It did not help."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from math import log
from threading import Lock
from typing import Any
from unittest.mock import patch

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist, squareform

from phasewright.evaluator.build.builder import Builder
from phasewright.evaluator.build.code import Code
from phasewright.evaluator.llvm.elf import EXECUTABLE, Elf
from phasewright.evaluator.measure.gauge import Gauge
from phasewright.evaluator.metrics import TIME
from phasewright.evaluator.outcome import Failure, Status
from phasewright.studies.execution.search import Search

_BUCKETS = 509
_FIRST, _REMEMBERED, _RECENT = 16, 96, 48  # with more, BLAS starts threads, which disturb timings
_SHARE_RUN = 1 / 3
_NOISE, _OPTIMISM = 0.05, 1.0
_SLOWEST = log(1.6)  # beyond that, how much slower than the best a binary is says nothing


class Screen:
    """A Gaussian process, from the pairs of bytes in a binary's code to the logarithm of its value.

    It needs no disassembler, and so serves every processor.
    """

    def __init__(self) -> None:
        self._measured = deque[tuple[NDArray[np.float64], float]](maxlen=_REMEMBERED)
        self._hopes = deque[float](maxlen=_RECENT)
        self._passed: dict[str, bool] = {}
        self._lock = Lock()

    def learn(self, code: Code, value: float) -> None:
        with self._lock:
            self._measured.append((_features(code), log(value)))

    def check(self, code: Code) -> None:
        """Raises `Failure` unless it is among the most promising third of late."""
        with self._lock:
            if len(self._measured) < _FIRST:
                return
            if code.identity not in self._passed:
                self._hopes.append(hope := self._hope(_features(code)))
                self._passed[code.identity] = bool(hope <= np.quantile(self._hopes, _SHARE_RUN))
            if not self._passed[code.identity]:
                raise Failure(Status.SKIPPED, "not run, as its code is like that of slow binaries")

    def _hope(self, features: NDArray[np.float64]) -> float:
        """What is unfamiliar promises more."""
        known, logs = zip(*self._measured, strict=True)
        rows, values = np.array([*known, features]), np.minimum(logs, min(logs) + _SLOWEST)
        distances = squareform(pdist(rows))
        alike = np.exp(-distances / (np.median(distances) or 1))
        near = alike[-1, :-1]
        weights = np.linalg.solve(alike[:-1, :-1] + _NOISE * np.eye(len(known)), near)
        guess = values.mean() + weights @ (values - values.mean())
        return float(guess - _OPTIMISM * values.std() * np.sqrt(max(1 - weights @ near, 0)))


def _features(code: Code) -> NDArray[np.float64]:
    counts = np.zeros(_BUCKETS)
    for elf in map(Elf, code.objects):
        for section in (each for each in elf.sections if each.flags & EXECUTABLE):
            text = np.frombuffer(elf.contents(section), np.uint8).astype(np.int64)
            counts += np.bincount((text[:-1] * 256 + text[1:]) % _BUCKETS, minlength=_BUCKETS)
    return np.log1p(counts)


@contextmanager
def screening() -> Iterator[None]:
    """Meanwhile a search runs only the new code that a screen lets through."""
    run, compile, measure = Search.run, Builder.compile, Gauge.measure

    def screened(search: Search, *arguments: Any) -> Any:
        screen, seen = Screen(), search._suite.evaluators[search._suite.name]._seen

        def checked(builder: Builder, *arguments: Any) -> Code:
            if (code := compile(builder, *arguments)).identity not in seen:
                screen.check(code)
            return code

        def learned(gauge: Gauge, sampler: Any, binaries: Any) -> Any:
            outcomes = measure(gauge, sampler, binaries)
            for binary, outcome in zip(binaries, outcomes, strict=True):
                if outcome.ok:
                    screen.learn(binary.code, outcome.metrics[TIME])
            return outcomes

        with (
            patch.object(Builder, "compile", checked),
            patch.object(Gauge, "measure", learned),
        ):
            return run(search, *arguments)

    with patch.object(Search, "run", screened):
        yield
