"""Give a function the declared settings as keywords, which help() and notebooks then show."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import MISSING, fields
from inspect import Parameter, signature
from typing import Any, TypeVar

from ..evaluator.settings.group import Group

_Function = TypeVar("_Function", bound=Callable[..., Any])


def keywords_of(
    *groups: type[Group], but: Collection[str] = ()
) -> Callable[[_Function], _Function]:
    """They stand for its `**settings`."""

    def extend(function: _Function) -> _Function:
        defaults = {each.name: each.default for group in groups for each in fields(group)}
        keywords = (
            Parameter(name, Parameter.KEYWORD_ONLY, default=None if default is MISSING else default)
            for name, default in defaults.items()
            if name not in but
        )
        set_keywords(function, keywords)
        return function

    return extend


def set_keywords(function: Callable[..., Any], keywords: Iterable[Parameter]) -> list[Parameter]:
    """Put those that it lacks in place of its `**settings`, and return all its parameters."""
    own = signature(function)
    parameters = [each for each in own.parameters.values() if each.kind is not each.VAR_KEYWORD]
    parameters += (each for each in keywords if each.name not in own.parameters)
    function.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    return parameters
