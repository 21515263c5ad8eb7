"""The strategy that a study asks for, with its settings checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from optuna.samplers import BaseSampler
from pydantic_core import to_jsonable_python

from ...evaluator.errors import InputError, choices
from ...evaluator.settings.mistakes import SettingError
from ...evaluator.settings.validation import validated
from ...graphs import PhaseGraph
from ...operators import SearchSpace
from ...search import Strategy, Task
from ...search.adaptive import Adaptive
from ...search.learning.model import Model, Part
from ...search.protocol import COMPACT, REFINE, StrategyFactory
from ...search.registry import AUTO, LIST, automatic, loaders, settings_model
from ..records.header import StrategyRecord
from ..records.settings import Budget, Settings

OF_MODELS = "model", "leave_out"
_SEED_STRIDE = 1_000_003

OptunaSampler = BaseSampler | Callable[[], BaseSampler]
"""A sampler serves one search. A study of several programs needs a function that makes one."""


@dataclass(frozen=True, slots=True)
class Objects:
    """What only Python can give. A study stores a graph, but only the names of the others."""

    strategy: StrategyFactory | None = None
    sampler: OptunaSampler | None = None
    graph: PhaseGraph | None = None

    def new_sampler(self) -> BaseSampler | None:
        sampler = self.sampler() if callable(self.sampler) else self.sampler
        if self.sampler is not None and not isinstance(sampler, BaseSampler):
            raise SettingError(["sampler"], "is an Optuna sampler, or a function that makes one")
        return sampler

    def check_searches(self, count: int) -> None:
        if count > 1 and isinstance(self.sampler, BaseSampler):
            problem = f"each program needs its own: give lambda: {name_of(self.sampler)}(...)"
            raise SettingError(["sampler"], problem)

    def names(self) -> dict[str, str]:
        given = {"strategy": self.strategy, "sampler": self.new_sampler()}
        return {key: name_of(value) for key, value in given.items() if value is not None}


@dataclass(frozen=True, slots=True)
class Choice:
    record: StrategyRecord
    objects: Objects

    @classmethod
    def of(cls, settings: Settings, objects: Objects, suited: str | None = None) -> "Choice":
        name, given = settings.strategy, settings.strategy_settings
        if objects.strategy and not callable(objects.strategy):
            raise SettingError(["strategy"], "is a name, a class or a function that makes one")
        if not objects.strategy:
            name = name if name in loaders() else name.lower()
        if name == AUTO and objects.sampler:
            name = "tpe"
        elif name == AUTO and given:
            problem = "name a strategy to set this for: what auto means may change"
            raise SettingError(["strategy_settings", next(iter(given))], problem)
        elif name == AUTO:
            name = LIST if settings.orders else automatic(len(settings.objectives), suited)
        if objects.sampler and name != "tpe":
            raise SettingError(["sampler"], "is only for the strategy tpe")
        checked = check_settings(objects.strategy or load_strategy(name), given)
        return cls(StrategyRecord(name, checked, settings.budget, objects.names()), objects)

    @classmethod
    def stored(cls, record: StrategyRecord, objects: Objects) -> "Choice":
        stored, given = record.objects, objects.names()
        for key in (key for key in ("strategy", "sampler") if stored.get(key) != given.get(key)):
            if key not in stored:
                raise InputError(f"the study was not given a {key} object, so it takes none now")
            raise InputError(
                f"the study was given the {key} {stored[key]} from Python. Give it again: "
                f"phasewright.studies.resume(name, {key}=...)"
            )
        return cls(record, objects)

    def for_turn(self, budget: Budget, again: bool) -> "Choice":
        """A region that comes up `again` has tried the model's portfolio."""
        spared = {"portfolio": 0} if again and self.factory is Adaptive else {}
        record = replace(self.record, budget=budget, settings=self.record.settings | spared)
        return replace(self, record=record)

    def with_budget(self, budget: Budget) -> "Choice":
        return replace(self, record=replace(self.record, budget=budget))

    @property
    def factory(self) -> StrategyFactory:
        return self.objects.strategy or load_strategy(self.record.name)

    def make(
        self, space: SearchSpace, settings: Settings, model: Model | None, place: int = 0
    ) -> Strategy:
        """For the program at `place` in the study. With one seed, all would share its luck."""
        factory = self.factory
        values = dict(validated(settings_model(factory), self.record.settings, "strategy_settings"))
        if sampler := self.objects.new_sampler():
            factory = partial(factory, sampler=sampler)
        seed = settings.seed + (0 if settings.same_seed else place * _SEED_STRIDE)
        objectives = len(settings.objectives)
        task = Task(space, seed, objectives, self.record.budget.trials, settings.try_starts, model)
        try:
            return factory(task, **values)
        except ValueError as error:
            raise SettingError(["strategy"], f"cannot use {self.record.name}: {error}") from None


def learns_from(factory: StrategyFactory) -> Part | None:
    return getattr(factory, "learns_from", None)


def learns(name: str, settings: Settings) -> bool:
    """Whether it uses a model. A name that is no strategy's gets its error elsewhere."""
    name = automatic(len(settings.objectives)) if name.lower() == AUTO else name
    return name in loaders() and bool(learns_from(load_strategy(name)))


def load_strategy(name: str) -> StrategyFactory:
    known = loaders()
    if name not in known:
        hint = choices(name, [AUTO, *known])
        raise SettingError(["strategy"], f"no strategy is called '{name}'.{hint}")
    try:
        return known[name]()
    except Exception as error:  # a plug-in's import may raise anything
        raise SettingError(["strategy"], f"the plug-in {name} does not load: {error!r}") from None


def check_settings(factory: StrategyFactory, given: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON, with the defaults filled in."""
    return validated(settings_model(factory), given, "strategy_settings").model_dump(mode="json")


def strategy_rows() -> list[dict[str, Any]]:
    """Each strategy, with the defaults of its settings."""
    meaning = (
        f"{automatic(1)}; {REFINE} for functions; {COMPACT} for size; {automatic(2)} for fronts."
    )
    rows: list[dict[str, Any]] = [{"strategy": AUTO, "description": meaning, "settings": {}}]
    for name in loaders():
        try:
            factory = load_strategy(name)
            fields, said = settings_model(factory).model_fields, factory.__doc__ or ""
        except SettingError as error:
            fields, said = {}, error.problem
        defaults = {key: None if f.is_required() else f.default for key, f in fields.items()}
        settings = to_jsonable_python(defaults, fallback=repr)
        rows.append(
            {"strategy": name, "description": said.partition("\n")[0], "settings": settings}
        )
    return rows


def name_of(thing: object) -> str:
    return getattr(thing, "__name__", type(thing).__name__)
