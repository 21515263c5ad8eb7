"""Study files: settings in TOML, where a list of values is a sweep over them."""

import logging
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from hashlib import sha256
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, get_origin

from ..evaluator.errors import InputError, suggestion
from ..evaluator.program import user_path
from ..search.registry import AUTO, BUILT_IN, loaders, settings_model
from .files import read_text
from .mistakes import SettingError, plain_key
from .planning import plan_again, plan_new
from .settings import Settings
from .storage import Storage
from .strategies import Objects, check_settings, load_strategy
from .urls import is_url

log = logging.getLogger(__name__)

_MOST_STUDIES = 10_000
_NEVER_SWEPT = ("name", "storage", "jobs", "folder")
_KEYS = [key for key in Settings.model_fields if key != "strategy_settings"]
_ONE_PROGRAM = {"programs": "gemm"}

_Table = Mapping[str, Any]
_Variant = tuple[list[str], dict[str, Any]]


def read_study_file(path: str | Path, overrides: _Table) -> list[Settings]:
    """Its studies, each checked. `overrides` are settings that beat the file's."""
    return _StudyFile(path, overrides).studies


class _StudyFile:
    def __init__(self, path: str | Path, overrides: _Table) -> None:
        self._shown = str(path)
        self._path = user_path(str(path))
        self._text = read_text(self._path)
        self._strategy = ""
        try:
            document = tomllib.loads(self._text)
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            place = re.search(r" \(at line (\d+).*", str(error))
            problem = str(error).replace(place[0], "") if place else error
            raise InputError(
                f"{path}{f':{place[1]}' if place else ''}: not TOML: {problem}"
            ) from None
        self._overrides = {k: v for k, v in overrides.items() if v is not None}
        with self._placing():
            self.studies = list(self._studies(document))
            self._check()

    def _studies(self, document: _Table) -> Iterator[Settings]:
        given, tables = self._split(document)
        given = self._rooted(given) | self._overrides
        swept = {key: value for key, value in given.items() if _is_sweep(key, value)}
        for key in (key for key in swept if key in _NEVER_SWEPT):
            raise SettingError([key], "takes one value, and cannot be swept")
        stem = given.get("name", self._path.stem)
        names, unused = set[str](), set(tables)
        for labels, values in _variants(given, swept):
            self._strategy = strategy = str(values.get("strategy", AUTO)).lower()
            unused.discard(strategy)
            for more, own in self._strategy_variants(strategy, tables.get(strategy, {})):
                name = ",".join([str(stem), *labels, *more])
                if name in names or len(names) >= _MOST_STUDIES:
                    raise InputError(
                        f"the sweep has {name} twice, or over {_MOST_STUDIES:,} studies"
                    )
                names.add(name)
                yield Settings.read(values | {"name": name, "strategy_settings": own})
        for self._strategy in sorted(unused):
            if AUTO in {
                str(each).lower() for each in swept.get("strategy", [given.get("strategy", AUTO)])
            }:
                raise SettingError(
                    [self._strategy], f'is not used: add strategy = "{self._strategy}"'
                )
            for _, own in self._strategy_variants(self._strategy, tables[self._strategy]):
                check_settings(load_strategy(self._strategy), own)
            log.warning("%s: no study here uses [%s]", self._shown, self._strategy)

    def _split(self, document: _Table) -> tuple[dict[str, Any], dict[str, _Table]]:
        """The settings, and the table of each strategy."""
        given, tables = dict[str, Any](), dict[str, _Table]()
        strategies = {name.lower() for name in loaders()}
        for typed, value in document.items():
            key = plain_key(typed)
            if key in given:
                raise SettingError([typed], "given twice")
            if key in _KEYS:
                given[key] = value
            elif isinstance(value, dict) and typed.lower() in strategies:
                tables[typed.lower()] = value
            elif isinstance(value, dict):
                hint = suggestion(typed, [*sorted(strategies), "genes", "needs"])
                hint = hint or " Settings stand at the top of the file, under no heading."
                raise SettingError([typed], f"no such strategy or table.{hint}")
            else:
                raise SettingError([typed], f"no such setting.{_hint(key)}")
        return given, tables

    def _rooted(self, given: dict[str, Any]) -> dict[str, Any]:
        """Paths start at the file's folder."""
        home = str(self._path.parent)

        def rooted(value: Any) -> Any:
            if isinstance(value, list):
                return list(map(rooted, value))
            is_path = isinstance(value, str) and not (
                is_url(value) or re.fullmatch(r"[\d.]{2,}", value)
            )
            return str(user_path(value, home)) if is_path else value

        paths = {key: rooted(given[key]) for key in ("folder", "storage", "llvm") if key in given}
        return {"folder": home} | given | paths

    def _strategy_variants(self, strategy: str, table: _Table) -> Iterator[_Variant]:
        fields = settings_model(load_strategy(strategy)).model_fields if table else {}
        swept = {
            key: value
            for key, value in table.items()
            if isinstance(value, list)
            and not (
                key in fields and _takes_several(fields[key].annotation) and not _nested(value)
            )
        }
        return _variants(table, swept, "strategy_settings")

    def _check(self) -> None:
        """Before the first study starts, so that the last cannot fail on a typo hours later."""
        with closing(Storage(self.studies[0].storage)) as storage:
            stored = storage.entries()
            for settings in self.studies:
                self._strategy = settings.strategy.lower()
                if settings.name in stored:
                    plan_again(storage.find(settings.name), settings)
                else:
                    plan_new(settings, Objects())

    @contextmanager
    def _placing(self) -> Iterator[None]:
        try:
            yield
        except SettingError as error:
            own = error.key[0] == "strategy_settings"
            key = (self._strategy, *error.key[1:]) if own else error.key
            problem = error.problem
            if len(key) > 1 and plain_key(key[1]) in _KEYS:
                problem += f" If this is the study's own setting, move it above [{key[0]}]."
            line = _line_of(key, self._text)
            place = f"{self._shown}:{line}" if line else self._shown
            raise InputError(f"{place}: {'.'.join(key)}: {problem}") from None
        except InputError as error:
            raise InputError(f"{self._shown}: {error}") from None


def _variants(table: _Table, swept: Mapping[str, list[Any]], *within: str) -> Iterator[_Variant]:
    """Each combination of the swept values, with a label for each value."""
    for key in (key for key, values in swept.items() if not values):
        raise SettingError([*within, key], "is a sweep over no values")
    if prod(map(len, swept.values())) > _MOST_STUDIES:
        raise InputError(f"the sweep has over {_MOST_STUDIES:,} studies")
    choices = ([(key, value) for value in values] for key, values in swept.items())
    for chosen in product(*choices):
        yield [f"{key}={_label(value)}" for key, value in chosen], {**table, **dict(chosen)}


def _label(value: Any) -> str:
    """It depends on the value alone, so that a sweep can grow and keep its studies' names."""
    words = map(str, value if isinstance(value, list) else [value])
    text = "+".join(words).lower() if isinstance(value, bool) else "+".join(words) or "none"
    plain = re.fullmatch(r"[\w.+-]{1,32}", text)
    return text if plain else sha256(repr(value).encode()).hexdigest()[:8]


def _is_sweep(key: str, value: Any) -> bool:
    """A setting that takes a list is swept by a list of lists, unless that is one of its values."""
    if not isinstance(value, list):
        return False
    if not _takes_several(Settings.model_fields[key].annotation):
        return True
    if key not in ("avoid", "genes") or not _nested(value):
        return _nested(value)
    try:
        Settings.read(_ONE_PROGRAM | {key: value})
    except SettingError:
        return True
    return False


def _takes_several(annotation: Any) -> bool:
    return (get_origin(annotation) or annotation) in (tuple, list, dict, Sequence)


def _nested(value: list[Any]) -> bool:
    return bool(value) and all(isinstance(each, list | dict) for each in value)


def _hint(key: str) -> str:
    owners = [name for name, make in BUILT_IN.items() if key in settings_model(make).model_fields]
    return f" It belongs under [{owners[0]}]." if owners else suggestion(key, _KEYS, 0.5)


def _line_of(key: Sequence[str], text: str) -> int | None:
    """The line that comes nearest to setting `key`. tomllib keeps no places."""
    wanted, table = [plain_key(part) for part in key], list[str]()
    found: dict[int, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        heading = re.fullmatch(r"\s*\[\s*([\w.-]+)\s*\]\s*(#.*)?", line)
        assignment = re.match(r"""\s*([\w."' -]+?)\s*=""", line)
        if match := heading or assignment:
            parts = [plain_key(part.strip("\"' ")) for part in match[1].split(".")]
            table, path = (parts, parts) if heading else (table, table + parts)
            shared = min(len(path), len(wanted))
            if path[:shared] == wanted[:shared]:
                found.setdefault(shared, number)
    return found[max(found)] if found else None
