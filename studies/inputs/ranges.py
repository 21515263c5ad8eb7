"""dervin's ranges: `7`, `4,9,6`, `[3,6]`, `[4,12],4` and `[4,12],random,3`."""

import re
from random import Random

_MOST_VALUES = 10_000
_NUMBER = r"(\d{1,9})"
_SPAN = re.compile(rf"\[{_NUMBER},{_NUMBER}\](?:,(random,)?{_NUMBER})?")


def read_range(text: str, rng: Random, least: int = 1) -> list[int]:
    """Raises ValueError. As in dervin, a random range leaves out its upper end."""
    plain = re.sub(r"\s*([][,])\s*", r"\1", text.strip().lower())
    if re.fullmatch(rf"{_NUMBER}(,{_NUMBER})*", plain):
        values = list(dict.fromkeys(map(int, plain.split(","))))
    elif span := _SPAN.fullmatch(plain):
        values = _spanned(
            text, int(span[1]), int(span[2]), int(span[4] or 1), rng if span[3] else None
        )
    else:
        raise ValueError(f"takes 7, 4,9,6, [3,6], [4,12],4 or [4,12],random,3, not '{text}'")
    if min(values) < least:
        raise ValueError(f"'{text}' has {min(values)}, and the least is {least}")
    return values


def _spanned(text: str, first: int, last: int, number: int, rng: Random | None) -> list[int]:
    if first > last or not number:
        raise ValueError(f"'{text}' has no values")
    pool = range(first, last) if rng else range(first, last + 1, number)
    if rng and number > len(pool):
        raise ValueError(
            f"'{text}' asks for {number} values, and there are {len(pool)} below {last}"
        )
    if (number if rng else len(pool)) > _MOST_VALUES:
        raise ValueError(f"'{text}' has over {_MOST_VALUES:,} values")
    return rng.sample(pool, number) if rng else list(pool)
