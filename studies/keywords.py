"""Give a function the declared settings as keywords, which help() and notebooks then show."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import MISSING, fields
from typing import Any, TypeVar

from ..evaluator.settings.group import Group

_Function = TypeVar("_Function", bound=Callable[..., Any])


def keywords_of(
    *groups: type[Group], but: Collection[str] = ()
) -> Callable[[_Function], _Function]:
    """They stand for its `**settings`."""

    def extend(function: _Function) -> _Function:
        own = inspect.signature(function)
        parameters = [p for p in own.parameters.values() if p.kind is not p.VAR_KEYWORD]
        taken = {*but, *(p.name for p in parameters)}
        declared = (each for group in groups for each in fields(group))
        for each in (each for each in declared if each.name not in taken):
            default = None if each.default is MISSING else each.default
            parameters.append(
                inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=default)
            )
        function.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return extend
