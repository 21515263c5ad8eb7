"""Limits that a result must keep, such as "no larger than -Os"."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from ...graphs import Level
from ..errors import InputError
from ..metrics import PRINTED_NAME, Metric, Quantity, metric_named
from ..outcome import Outcome, Status

_FORM = re.compile(
    rf"\s*({PRINTED_NAME}?)\s*([<>])=\s*(\d[\d_]*\.?\d*(?:e[-+]?\d+)?|\.\d+)?\s*"
    r"(?:[*x]?\s*-?(o[0-3sz]|own)|([a-z]+))?\s*"
)
_BYTES = {"b": 1, "kb": 1e3, "kib": 2**10, "mb": 1e6, "mib": 2**20, "gb": 1e9, "gib": 2**30}
_SECONDS = {"us": 1e-6, "ms": 1e-3, "s": 1, "min": 60}
_UNITS = {Quantity.BYTES: _BYTES, Quantity.SECONDS: _SECONDS}


@dataclass(frozen=True, slots=True)
class Constraint:
    """`metric` may be up to `bound`, or that many times what `level` has. That may be `own`."""

    metric: Metric
    bound: float
    level: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        """Raises ValueError. A lower limit on a printed number is an upper one on 1/NAME."""
        match = _FORM.fullmatch(text.lower())
        if not match or not (match[3] or match[4]) or not float(match[3] or 1) > 0:
            raise ValueError(
                f"takes a limit such as 'size <= Os' or 'time <= 1.05*O2', not {text!r}"
            )
        name, sign, number, level, unit = match.groups()
        metric = metric_named(name.replace("executable-size", "executable_size"))
        units = _UNITS.get(metric.quantity, {})
        if unit and unit not in units:
            raise ValueError(f"{name} takes {', '.join(units) or 'no unit'}, not '{unit}'")
        if sign == ">" and units:
            raise ValueError(f"{name} can only have an upper limit: write <=")
        bound = float(number or 1) * units.get(unit, 1)
        named = level if level in (None, "own") else Level(level.capitalize())
        if sign == ">":
            return cls(metric_named(f"1/{name}"), 1 / bound, named)
        return cls(metric, bound, named)

    def limit(self, levels: Mapping[Any, Outcome]) -> float:
        if not self.level:
            return self.bound
        if self.level not in levels:
            raise InputError(
                "a constraint names own, which is the project's own build: give --build"
            )
        if self.metric not in (outcome := levels[self.level]).metrics:
            raise InputError(f"a constraint names -{self.level}, which fails: {outcome.message}")
        return self.bound * outcome.metrics[self.metric]


def constrained(outcome: Outcome, limits: Mapping[Metric, float]) -> Outcome:
    """It is `skipped` if one of the metrics that it has so far is over its limit."""
    over = {m: outcome.metrics[m] / most for m, most in limits.items() if m in outcome.metrics}
    if not outcome.ok or max(over.values(), default=0) <= 1:
        return outcome
    worst = max(over, key=lambda metric: over[metric])
    message = f"its {worst} is {outcome.metrics[worst]:.6g}, over the limit of {limits[worst]:.6g}"
    return replace(outcome, status=Status.SKIPPED, message=message, excess=over[worst])
