"""The standard builds, as a study ranks and remembers them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ...graphs import Level
from ..metrics import Metric
from ..outcome import Outcome
from ..project.standards import OWN, Enhanced, Standard

# Of levels that tie, the first is named: the one that a user would most likely pick.
_FOR_SPEED: tuple[Standard, ...] = (
    OWN,
    Level.O3,
    Level.O2,
    Level.O1,
    Level.Os,
    Level.Oz,
    Level.O0,
    *reversed(Enhanced),
)
_FOR_SIZE: tuple[Standard, ...] = (
    OWN,
    Level.Oz,
    Level.Os,
    Level.O2,
    Level.O1,
    Level.O3,
    Level.O0,
    *reversed(Enhanced),
)


@dataclass(frozen=True, slots=True)
class Footing:
    """What a program's trials are measured against. `reference` is a hash of its right output."""

    levels: Mapping[Standard, Outcome]
    reference: str
    profiles: Mapping[Level, str] = field(default_factory=dict)


def ranked_levels(outcomes: Mapping[Standard, Outcome], metric: Metric) -> list[Standard]:
    """Those that have this metric, the best first."""
    preferred = _FOR_SIZE if metric.exact else _FOR_SPEED
    usable = (lv for lv in preferred if lv in outcomes and metric in outcomes[lv].metrics)
    return sorted(
        (lv for lv in usable if outcomes[lv].ok), key=lambda lv: outcomes[lv].metrics[metric]
    )


def best_level(outcomes: Mapping[Standard, Outcome], objective: Metric) -> Standard:
    return ranked_levels(outcomes, objective)[0]
