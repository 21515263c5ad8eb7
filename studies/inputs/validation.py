"""Check settings with pydantic, and say plainly what is wrong."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ...evaluator.errors import suggestion
from .mistakes import SettingError, plain_key
from .urls import masked

_SWITCHES = bool, bool | None, Any
_Model = TypeVar("_Model", bound=BaseModel)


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
        if isinstance(value, bool) and model.model_fields[key].annotation not in _SWITCHES:
            raise SettingError((*within, key), f"cannot be {str(value).lower()}")
        values[key] = value
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingError((*within, *map(str, first["loc"][:1])), _explained(first)) from None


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
