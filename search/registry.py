"""Strategies by name, and the settings that each takes."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import entry_points
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from ..graphs import Root
from .adaptive import Adaptive
from .anneal import Anneal, GraphAnneal
from .blind import Listed, Standard, Uniform, Walk
from .compact.strategy import Compact
from .genetic import Genetic
from .next_best import Exhaustive, PredictDfs, PredictExhaustive
from .nsga2 import Nsga2
from .protocol import COMPACT, REFINE, Strategy, StrategyFactory, Task
from .refine import Refine
from .similar import Portfolio, Similar
from .tpe import Tpe

AUTO, LIST = "auto", "list"
ENTRY_POINTS = "phasewright.strategies"


def _walk_from(root: Root) -> StrategyFactory:
    def walk(task: Task) -> Strategy:
        return Walk(task, root=root)

    walk.__doc__ = f"walk, with the root policy {root}."
    return walk


BUILT_IN: Mapping[str, StrategyFactory] = {
    "adaptive": Adaptive,
    REFINE: Refine,
    COMPACT: Compact,
    "standard": Standard,
    LIST: Listed,
    "random": Uniform,
    "walk": Walk,
    **{str(root): _walk_from(root) for root in Root},
    "anneal": Anneal,
    "anneal-graph": GraphAnneal,
    "genetic": Genetic,
    "nsga2": Nsga2,
    "tpe": Tpe,
    "exhaustive": Exhaustive,
    "predict-dfs": PredictDfs,
    "predict-exhaustive": PredictExhaustive,
    "portfolio": Portfolio,
    "similar": Similar,
}


def automatic(objectives: int, suited: str | None = None) -> str:
    """What `auto` means today. Studies store this, so that they resume as they began.

    One may be `suited` to the programs.
    """
    return "nsga2" if objectives > 1 else suited or "adaptive"


def loaders() -> dict[str, Callable[[], StrategyFactory]]:
    """Built-in strategies, then installed ones. A plug-in is imported only when it is loaded."""

    def constant(factory: StrategyFactory) -> Callable[[], StrategyFactory]:
        return lambda: factory

    found = {name: constant(factory) for name, factory in BUILT_IN.items()}
    for plugin in entry_points(group=ENTRY_POINTS):
        if plugin.name != AUTO:
            found.setdefault(plugin.name, plugin.load)
    return found


def settings_model(factory: StrategyFactory) -> type[BaseModel]:
    """Checks values against the factory's keyword-only parameters, and fills in the defaults."""
    fields: dict[str, Any] = {}
    for function in _initialisers(factory):
        hints = (
            get_type_hints(function, include_extras=True) if inspect.isfunction(function) else {}
        )
        parameters = inspect.signature(function).parameters.values()
        for each in (p for p in parameters if p.kind is p.KEYWORD_ONLY):
            default = ... if each.default is each.empty else each.default
            guessed = Any if default in (..., None) else type(default)
            fields.setdefault(each.name, (hints.get(each.name, guessed), default))
        if not any(each.kind is each.VAR_KEYWORD for each in parameters):
            break
    config = ConfigDict(extra="forbid", allow_inf_nan=False, protected_namespaces=())
    return create_model("Settings", __config__=config, **fields)


def _initialisers(factory: StrategyFactory) -> Iterator[Callable[..., object]]:
    """A class that takes `**settings` passes them on to the one that it extends."""
    if not inspect.isclass(factory):
        yield factory
        return
    for ancestor in factory.__mro__[:-1]:
        if "__init__" in vars(ancestor):
            yield vars(ancestor)["__init__"]
