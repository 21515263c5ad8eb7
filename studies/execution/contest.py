"""What a comparison runs: each side, with each seed, under the same settings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from ...evaluator.errors import choices, suggestion
from ...evaluator.settings import spelling
from ...evaluator.settings.mistakes import SettingError, about, plain_key
from ...search.registry import AUTO, LIST, loaders, settings_model
from ..inputs.strategies import OF_MODELS, check_settings, learns, load_strategy
from ..records.defaults import NOT_SHARED
from ..records.names import OF_COMPARISON
from ..records.settings import Settings
from .plan import differences

MOST_REPEATS = 1000


@dataclass(frozen=True, slots=True)
class Side:
    """A strategy that is named again has a `label` such as genetic-2, and seeds of its own."""

    label: str
    strategy: str
    settings: Mapping[str, Any]
    first_seed: int


@dataclass(frozen=True, slots=True)
class Contest:
    """`settings` are those that all share."""

    settings: Settings
    sides: Sequence[Side]
    repeats: int

    @classmethod
    def read(cls, given: Mapping[str, Any], strategies: Any, repeats: Any) -> Self:
        for key in (key for key in NOT_SHARED if given.get(key)):
            raise SettingError([key], "is not a setting of a comparison")
        if not isinstance(repeats, int) or not 1 <= repeats <= MOST_REPEATS:
            raise SettingError(["repeats"], f"should be from 1 to {MOST_REPEATS}, not {repeats!r}")
        asked = Settings.read(given)
        # Spelt out, since some strategies have defaults of their own.
        alike = {"objective": asked.objectives, "try_starts": bool(asked.start)}
        budget = vars(asked.changed(orders=None).budget)
        shared = asked.changed(**alike | budget | {"strategy_settings": {}})
        sides = _sides(strategies, asked)
        learning = any(learns(side.strategy, asked) for side in sides)
        for key in (key for key in OF_MODELS if getattr(asked, key) and not learning):
            raise SettingError([key], "none of these strategies uses a model")
        return cls(shared, sides, repeats)

    def study(self, side: Side, repeat: int) -> Settings:
        seed = side.first_seed + repeat
        own: dict[str, Any] = {"strategy": side.strategy, "strategy_settings": dict(side.settings)}
        if not learns(side.strategy, self.settings):
            own |= dict.fromkeys(OF_MODELS)
        name = f"{self.settings.name}{OF_COMPARISON}{side.label},seed={seed}"
        return self.settings.changed(**own | {"seed": seed, "name": name})

    def studies(self) -> list[str]:
        repeats = range(self.repeats)
        return [str(self.study(each, n).name) for each in self.sides for n in repeats]

    def changed(self, **changes: Any) -> Self:
        return replace(self, settings=self.settings.changed(**changes))

    def departures(self, stored: "Contest") -> list[str]:
        """Why this cannot carry on from `stored`. It may add to it, and raise its budget."""
        found = differences(stored.settings, self.settings)
        for key, before in vars(stored.settings.budget).items():
            now = getattr(self.settings, key)
            if bool(before) != bool(now) or (before and now < before):
                found.append(f"{key} was {before}, and a budget can only grow")
        if stored.repeats > self.repeats:
            found.append(f"it has {stored.repeats} repeats")
        lost = (each.label for each in stored.sides if each not in self.sides)
        return found + [f"it has {label}, with the settings that it had" for label in lost]

    def to_json(self) -> dict[str, Any]:
        sides = [asdict(each) for each in self.sides]
        return {
            "settings": self.settings.to_json(),
            "contenders": sides,
            "repeats": self.repeats,
        }

    @classmethod
    def from_json(cls, name: str, data: Mapping[str, Any]) -> Self:
        sides = [Side(**each) for each in data["contenders"]]
        return cls(Settings.read(data["settings"] | {"name": name}), sides, data["repeats"])


def _sides(strategies: Any, asked: Settings) -> list[Side]:
    known, named, labelled = loaders(), Counter[str](), {}
    with about("strategies"):
        names = [name if name in known else name.lower() for name in spelling.names(strategies)]
    if len(names) < 2:
        raise SettingError(["strategies"], "name two or more, as in walk,genetic")
    for name in names:
        if name not in (AUTO, *known):
            hint = choices(name, [AUTO, *known])
            raise SettingError(["strategies"], f"no strategy is called '{name}'.{hint}")
        if name == AUTO and asked.orders:
            raise SettingError(["strategies"], f"with orders, {AUTO} means {LIST}: name another")
        named[name] += 1
        label = name if named[name] == 1 else f"{name}-{named[name]}"
        labelled[label] = name, asked.seed + (named[name] - 1) * MOST_REPEATS
    own = _own_settings({label: name for label, (name, _) in labelled.items()}, asked)
    return [Side(label, name, own[label], seed) for label, (name, seed) in labelled.items()]


def _own_settings(names: Mapping[str, str], asked: Settings) -> dict[str, dict[str, Any]]:
    """`population` goes to all that have one, and `genetic.population` to that side."""
    factories = {label: load_strategy(name) for label, name in names.items() if name != AUTO}
    given: dict[str, dict[str, Any]] = {label: {} for label in names}
    for typed, value in sorted(asked.strategy_settings.items(), key=lambda pair: "." in pair[0]):
        label, _, key = typed.rpartition(".")
        if label and label not in factories:
            problem = f"'{label}' is not one of {', '.join(factories)}."
            raise SettingError(["strategy_settings", typed], problem + suggestion(label, factories))
        having = (
            n for n, f in factories.items() if plain_key(key) in settings_model(f).model_fields
        )
        if not (takers := [label] if label else list(having)):
            raise SettingError(["strategy_settings", typed], "none of the strategies has this")
        for taker in takers:
            given[taker][plain_key(key)] = value
    return given | {label: check_settings(f, given[label]) for label, f in factories.items()}
