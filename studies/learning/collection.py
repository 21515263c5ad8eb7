"""The study that gives a predictor its training data."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...evaluator.settings.mistakes import SettingError
from ...search.next_best import MOST_ORDERS
from ..inputs.gene_sets import PAPER
from ..records.settings import Settings

_DEFAULTS = {"genes": PAPER, "max_length": 4, "samples": 4}  # as in the paper
_FIXED = {
    "strategy": "exhaustive",
    "strategy_settings": {"features": True},
    "trials": 2 * MOST_ORDERS,  # more than it can use
    "start": "none",
    "explain": False,
}


def collection(given: Mapping[str, Any]) -> Settings:
    """Its name is the same each time, so that the same command carries on with it."""
    for key in (key for key in _FIXED if given.get(key)):
        raise SettingError([key], "is not a setting of a collection")
    settings = Settings.read(_DEFAULTS | {k: v for k, v in given.items() if v is not None} | _FIXED)
    name = f"collect-{Path(settings.programs[0]).stem}-{settings.objectives[0]}"
    return settings.changed(name=settings.name or name)
