"""Check settings with pydantic, and say plainly what is wrong."""

import re
from collections.abc import Mapping
from dataclasses import MISSING, fields
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
)

from ..errors import choices, suggestion
from . import spelling
from .mistakes import SettingError, plain_key
from .urls import masked

_SWITCHES = bool, bool | None, Any
_Model = TypeVar("_Model", bound=BaseModel)


@cache
def model_of(group: type[Any]) -> type[BaseModel]:
    """What checks the values of a `Group`. It leaves the defaults to that."""
    checked: dict[str, Any] = {}
    for each in fields(group):
        how, needed = each.metadata["declared"], each.default is each.default_factory is MISSING
        after = [AfterValidator(how.check)] if how.check else []
        steps = Field(**how.bounds), BeforeValidator(how.read or spelling.text), *after
        checked[each.name] = Annotated[each.type, *steps], ... if needed else None
    config = ConfigDict(coerce_numbers_to_str=True, arbitrary_types_allowed=True)
    return create_model(group.__name__, __config__=config, **checked)


def validated(model: type[_Model], given: Mapping[str, Any], *within: str) -> _Model:
    """Keys may have dashes for underscores, and capitals."""
    values: dict[str, Any] = {}
    for typed, value in given.items():
        key = typed if typed in model.model_fields else plain_key(typed)
        if key not in model.model_fields:
            known = [name for name in model.model_fields if name != "folder"]
            hint = choices(key, known)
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
    allowed = re.findall(r"'(.*?)'", error.get("ctx", {}).get("expected", ""))
    rule = re.sub(r"^\w+ |, unable to.*|, got a.*| after validation.*", "", error["msg"])
    rule = rule.replace("valid tuple", "list")
    shown = masked(error["input"]) if isinstance(error["input"], str) else error["input"]
    return f"{rule}, not {shown!r}.{suggestion(str(error['input']), allowed)}"
