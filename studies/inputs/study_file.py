"""Study files: settings in TOML, where a list of values is a sweep over them."""

import logging
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...evaluator.errors import InputError, suggestion
from ...evaluator.files import SETTINGS_MEGABYTES, read_text, user_path
from ...evaluator.settings import spelling
from ...evaluator.settings.mistakes import SettingError, about, plain_key
from ...evaluator.settings.urls import is_url
from ...search.registry import AUTO, BUILT_IN, loaders, settings_model
from ..records.settings import Settings
from ..records.versions import check_version
from . import ghopper_config as config
from .strategies import OF_MODELS, check_settings, learns, load_strategy
from .sweeps import MOST_STUDIES, Variant, is_nested, is_sweep, spelt_out, takes_several, variants
from .toml_files import placed, read_toml, version_in

log = logging.getLogger(__name__)

FORMAT = 1
_NEVER_SWEPT = ("name", "storage", "jobs", "folder")
_KEYS = [key for key in Settings.declared() if key != "strategy_settings"]

_Table = Mapping[str, Any]


def read_overrides(texts: Sequence[str]) -> dict[str, Any]:
    """NAME=VALUE, with a value as in the file. Text needs no quotes."""
    found = {}
    with about("override"):
        for typed, text in spelling.assignments(texts, "trials=100").items():
            try:
                found[typed] = tomllib.loads(f"value = {text}")["value"]
            except tomllib.TOMLDecodeError:
                found[typed] = text
    return found


class StudyFile:
    """It has the settings of its `studies`. `overrides` are settings that beat the file's."""

    def __init__(self, path: str | Path, overrides: _Table) -> None:
        self._shown = str(path)
        self._path = user_path(str(path))
        self._text = read_text(self._path, SETTINGS_MEGABYTES)
        self._strategy = ""
        self._overrides = {plain_key(k): v for k, v in overrides.items() if v is not None}
        for key in (key for key in self._overrides if key not in _KEYS):
            hint = suggestion(key, _KEYS, 0.5)
            raise SettingError(["override"], f"no setting is called '{key}'.{hint}")
        document = self._document()
        with self.blamed():
            self.studies = list(self._studies(document))

    def _document(self) -> _Table:
        if self._path.suffix.lower() in config.SUFFIXES:
            return config.read_config(self._text, self._shown)
        return read_toml(self._text, self._shown)

    def _studies(self, document: _Table) -> Iterator[Settings]:
        check_version("it", version_in(document), FORMAT)
        document = {key: value for key, value in document.items() if plain_key(key) != "format"}
        if "programs" not in document and document.keys() & {
            "sources",
            "compile_commands",
            "build",
        }:
            raise InputError("this is a project file: give it to phasewright tune")
        given, tables = self._split(document)
        given = {k: spelt_out(k, v) for k, v in (self._rooted(given) | self._overrides).items()}
        swept = {key: value for key, value in given.items() if is_sweep(key, value)}
        for key in (key for key in swept if key in _NEVER_SWEPT):
            raise SettingError([key], "takes one value, and cannot be swept")
        stem = given.get("name", self._path.stem)
        names, unused = set[str](), set(tables)
        for labels, values in variants(given, swept):
            self._strategy = strategy = str(values.get("strategy", AUTO)).lower()
            unused.discard(strategy)
            for more, own in self._strategy_variants(strategy, tables.get(strategy, {})):
                name = ",".join([str(stem), *labels, *more])
                if name in names or len(names) >= MOST_STUDIES:
                    raise InputError(
                        f"the sweep has {name} twice, or over {MOST_STUDIES:,} studies"
                    )
                names.add(name)
                settings = Settings.read(values | {"name": name, "strategy_settings": own})
                unlearned = "strategy" in swept and not learns(strategy, settings)
                yield settings.changed(**dict.fromkeys(OF_MODELS if unlearned else ()))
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

    def _strategy_variants(self, strategy: str, table: _Table) -> Iterator[Variant]:
        fields = settings_model(load_strategy(strategy)).model_fields if table else {}
        swept = {
            key: value
            for key, value in table.items()
            if isinstance(value, list)
            and not (
                key in fields and takes_several(fields[key].annotation) and not is_nested(value)
            )
        }
        return variants(table, swept, "strategy_settings")

    @contextmanager
    def blamed(self, strategy: str = "") -> Iterator[None]:
        """An error inside names the file and the line. It is about a study of that `strategy`."""
        self._strategy = strategy.lower()
        try:
            yield
        except SettingError as error:
            own = error.key[0] == "strategy_settings"
            key = (self._strategy, *error.key[1:]) if own else error.key
            problem = error.problem
            if len(key) > 1 and plain_key(key[1]) in _KEYS:
                problem += f" If this is the study's own setting, move it above [{key[0]}]."
            raise placed(key, problem, self._text, self._shown) from None
        except InputError as error:
            raise InputError(f"{self._shown}: {error}") from None


def _hint(key: str) -> str:
    owners = [name for name, make in BUILT_IN.items() if key in settings_model(make).model_fields]
    return f" It belongs under [{owners[0]}]." if owners else suggestion(key, _KEYS, 0.5)
