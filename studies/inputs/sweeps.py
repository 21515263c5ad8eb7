"""Which values of a study file are sweeps, and the studies that they make."""

import re
from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import product
from math import prod
from random import Random
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from ...evaluator.errors import InputError
from ...evaluator.settings.mistakes import SettingError, about
from ..records.settings import Settings
from .ranges import read_range

MOST_STUDIES = 10_000
_ONE_PROGRAM = {"programs": "gemm"}
_RANGED = ("trials", "binaries", "seed", "min_length", "max_length", "max_distinct", "max_repeats")

Variant = tuple[list[str], dict[str, Any]]


def spelt_out(key: str, value: Any) -> Any:
    """A range in the thesis's syntax, such as "[4,12],4", stands for a list."""
    if key in _RANGED and isinstance(value, str) and re.search(r"[\[,]", value):
        with about(key):
            if re.fullmatch(r"\s*\d{1,3}(,0\d\d)+\s*", value):
                raise ValueError(f"write '{value}' without commas, which make a list")
            return read_range(value, Random(0), least=0)
    return value


def variants(
    table: Mapping[str, Any], swept: Mapping[str, list[Any]], *within: str
) -> Iterator[Variant]:
    """Each combination of the swept values, with a label for each value."""
    for key in (key for key, values in swept.items() if not values):
        raise SettingError([*within, key], "is a sweep over no values")
    if prod(map(len, swept.values())) > MOST_STUDIES:
        raise InputError(f"the sweep has over {MOST_STUDIES:,} studies")
    choices = ([(key, value) for value in values] for key, values in swept.items())
    for chosen in product(*choices):
        yield [f"{key}={_label(value)}" for key, value in chosen], {**table, **dict(chosen)}


def _label(value: Any) -> str:
    """It depends on the value alone, so that a sweep can grow and keep its studies' names."""
    words = map(str, value if isinstance(value, list) else [value])
    text = "+".join(words).lower() if isinstance(value, bool) else "+".join(words) or "none"
    plain = re.fullmatch(r"[\w.+-]{1,32}", text)
    return text if plain else sha256(repr(value).encode()).hexdigest()[:8]


def is_sweep(key: str, value: Any) -> bool:
    """A setting that takes a list is swept by a list of lists, unless that is one of its values."""
    if not isinstance(value, list):
        return False
    if not takes_several(Settings.__dataclass_fields__[key].type):
        return True
    if key not in ("avoid", "genes") or not is_nested(value):
        return is_nested(value)
    try:
        Settings.read(_ONE_PROGRAM | {key: value})
    except SettingError:
        return True
    return False


def takes_several(annotation: Any) -> bool:
    origin = get_origin(annotation) or annotation
    if origin in (Union, UnionType, Annotated):
        return any(map(takes_several, get_args(annotation)))
    return origin in (tuple, list, dict, Sequence)


def is_nested(value: list[Any]) -> bool:
    return bool(value) and all(isinstance(each, list | dict) for each in value)
