"""Errors that know which setting they are about, so that each way in can name its place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..evaluator.errors import InputError, suggestion
from .urls import masked

_FLAGS = {"strategy_settings": "set", "boards": "board", "labels": "label", "inputs": "input"}
_FLAGS |= {"outputs": "output-file", "environment": "env"}
_Model = TypeVar("_Model", bound=BaseModel)


class SettingError(InputError):
    """`key` is the setting, and then any key inside it."""

    def __init__(self, key: Sequence[str], problem: str) -> None:
        super().__init__(f"{'.'.join(key)}: {problem}")
        self.key = tuple(key)
        self.problem = problem


@contextmanager
def about(*key: str) -> Iterator[None]:
    """Blame this setting for what goes wrong inside."""
    try:
        yield
    except SettingError:
        raise
    except (InputError, ValueError) as error:
        raise SettingError(key, str(error)) from None


def validated(model: type[_Model], given: Mapping[str, Any], *within: str) -> _Model:
    """Keys may have dashes for underscores, and capitals."""
    values: dict[str, Any] = {}
    for typed, value in given.items():
        key = typed if typed in model.model_fields else plain_key(typed)
        if key not in model.model_fields:
            known = [name for name in model.model_fields if name != "folder"]
            hint = suggestion(key, known) or f" There are: {', '.join(known) or 'none'}."
            raise SettingError((*within, typed), f"no such setting.{hint}")
        if key in values:
            raise SettingError((*within, typed), "given twice")
        if isinstance(value, bool) and model.model_fields[key].annotation not in (bool, Any):
            raise SettingError((*within, key), f"cannot be {str(value).lower()}")
        values[key] = value
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingError((*within, *map(str, first["loc"][:1])), _explained(first)) from None


def flag_for(setting: str) -> str:
    return f"--{_FLAGS.get(setting, setting.replace('_', '-'))}"


def plain_key(key: str) -> str:
    return key.lower().replace("-", "_")


def _explained(error: Mapping[str, Any]) -> str:
    if error["type"] == "missing":
        return "must be given"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    choices = re.findall(r"'(.*?)'", error.get("ctx", {}).get("expected", ""))
    rule = re.sub(r"^\w+ |, unable to.*|, got a.*| after validation.*", "", error["msg"])
    rule = rule.replace("valid tuple", "list")
    shown = masked(error["input"]) if isinstance(error["input"], str) else error["input"]
    return f"{rule}, not {shown!r}.{suggestion(str(error['input']), choices)}"
