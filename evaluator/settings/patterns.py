"""The regular expressions that users give: Python's, with grep's classes such as [[:digit:]]."""

import re
from collections.abc import Mapping
from typing import Any

from .spelling import not_blank

# Python alone would read [[:digit:]] as one of the characters "[:digt", and then a "]".
_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": r"\x21-\x7e",
    "lower": "a-z",
    "print": r"\x20-\x7e",
    "punct": r"\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}
# An escape is matched too, so that \[ opens no set.
_SET = re.compile(r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^]\\])*+\]")
_CLASS = re.compile(r"\\.|(?!^)\[:(\w+):\]")


def compile_pattern(pattern: str) -> re.Pattern[str]:
    return re.compile(_SET.sub(lambda found: _CLASS.sub(_characters, found[0]), pattern))


def _characters(found: re.Match[str]) -> str:
    if found[1] and found[1] not in _CLASSES:
        raise re.error(f"there is no class {found[0]}")
    return _CLASSES.get(found[1], found[0])


def check_patterns(values: Any) -> Any:
    """Of a list or a table."""
    for value in values.values() if isinstance(values, Mapping) else values:
        try:
            compile_pattern(not_blank(value))
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(f"{value!r} is no regular expression: {error}") from None
    return values
