"""The ways in which people write values. Each reader raises ValueError."""

import os
import re
import shlex
from collections.abc import Mapping
from typing import Any

_UNITS = {"ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_SPAN = r"(\d+\.?\d*|\.\d+)(ms|s|min|m|h|d)"
_LONGEST = 365 * 86400
# A no-break space before a flag or NAME=, or beside an operator. Any other may be in a file's name.
_PASTED_SPACE = re.compile(r"\xa0(?=[-&|;<>]|\w+=)|(?<=[&|;<>])\xa0")


def seconds(value: Any) -> float:
    """Read 90, 90s, 10m, 1.5h or 1h30m."""
    spans = re.sub(r"^([\d.]+)$", r"\1s", str(value).lower().replace(" ", ""))
    total = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_SPAN, spans))
    if re.sub(_SPAN, "", spans) or not 0.001 <= total <= _LONGEST:
        raise ValueError(f"takes a time such as 90s, 10m or 1h30m, not '{value}'")
    return total


def shell_words(value: Any) -> Any:
    """Split text as a shell would, and at the no-break spaces that come with pasting."""
    try:
        return shlex.split(value.replace("\xa0", " ")) if isinstance(value, str) else several(value)
    except ValueError as error:
        raise ValueError(f"cannot be split into words: {str(error).lower()}") from None


def text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def several(value: Any) -> Any:
    """One value stands for a list of it."""
    return [text(each) for each in value] if isinstance(value, list | tuple) else [text(value)]


def names(value: Any) -> list[str]:
    """Words with commas or spaces between them, in one text or several."""
    if not all(isinstance(each, str) for each in several(value)):
        raise ValueError(f"takes names, not {value!r}")
    return [word for each in several(value) for word in re.findall(r"[^\s,]+", each)]


def pairs(value: Any) -> list[tuple[str, str]]:
    """Each is "a b" or ["a", "b"]."""
    found = []
    for each in several(value):
        pair = names(each.replace("->", " ") if isinstance(each, str) else each)
        if len(pair) != 2 or not (isinstance(each, str) or len(each) == 2):
            raise ValueError(f"takes pairs such as 'licm gvn', not {each!r}")
        found.append((pair[0], pair[1]))
    return found


def assignments(value: Any, example: str, unnamed: str = "") -> dict[str, Any]:
    """A table, or texts of the form NAME=VALUE. `unnamed` numbers those that have no name."""
    if isinstance(value, Mapping):
        return dict(value)
    found = {}
    for number, each in enumerate(several(value), 1):
        match = re.fullmatch(r"\s*([\w.-]+)\s*=(.*)", each, re.S) if isinstance(each, str) else None
        if not match and not unnamed:
            raise ValueError(f"takes NAME=VALUE, as in {example}, not {each!r}")
        name = match[1] if match else f"{unnamed}{number}"
        if name in found:
            raise ValueError(f"has {name} twice")
        found[name] = match[2].strip() if match else each
    return found


def variables(value: Any) -> dict[str, Any]:
    """As `assignments`, but a NAME alone has the value None."""
    if isinstance(value, Mapping):
        return dict(value)
    given = several(value)
    alone = [each for each in given if isinstance(each, str) and each.isidentifier()]
    others = (each for each in given if each not in alone)
    if not all(isinstance(each, str) and re.match(r"\s*[\w.-]+\s*=", each) for each in others):
        raise ValueError("takes NAME or NAME=VALUE, as in LC_ALL=C")  # the text may be a secret
    found = assignments([f"{each}=" if each in alone else each for each in given], "LC_ALL=C")
    return found | dict.fromkeys(alone)


def llvm_options(value: Any) -> dict[str, Any]:
    """A table, or texts of the form NAME=VALUE. A NAME alone is a switch."""
    if isinstance(value, Mapping):
        return {k: str(v).lower() if isinstance(v, bool) else v for k, v in value.items()}
    texts = [each.lstrip("-") + "=true" * ("=" not in each) for each in several(value)]
    return assignments(texts, "unroll-threshold=600")


def not_blank(value: Any) -> Any:
    """Where an empty list has a meaning, blank text is more likely an unset variable."""
    if any(isinstance(each, str) and not each.strip() for each in several(value)):
        raise ValueError("is blank")
    return value


def command(value: Any) -> Any:
    """For a shell. A list is its words."""
    words = not_blank(_PASTED_SPACE.sub(" ", value) if isinstance(value, str) else value)
    return shlex.join(map(str, words)) if isinstance(words, list | tuple) and words else words


def some_names(value: Any) -> list[str]:
    return names(not_blank(value))
