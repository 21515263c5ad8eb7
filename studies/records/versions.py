"""Every stored format has a version. Older ones are read, and newer ones refused."""

import re
from collections.abc import Mapping
from typing import Any

from ...evaluator.errors import InputError
from ...evaluator.metrics import OF_AN_IMAGE
from ...evaluator.settings.spelling import several


def check_version(what: str, found: object, newest: int) -> None:
    """`what` begins the message. A file that names no version has the first."""
    if found is None:
        return
    if not str(found).isdecimal() or len(str(found)) > 9 or not int(str(found)):
        raise InputError(f"{what} has the format {found!r}, where a number such as 1 belongs")
    if int(str(found)) > newest:
        raise InputError(
            f"{what} is from a newer Phasewright, in format {found}; this one reads up to {newest}"
        )


# What a stored study or recipe may list under `requires`: features that change its meaning. A new
# one is added here, in place of a new format, and a release that lacks it then refuses the file.
OWN_BUILD, EARLIER_RESULT = "own-build", "earlier-result"
LTO_AND_PGO, FUNCTION_SCOPE = "lto-and-pgo", "function-scope"
FIRMWARE, TOUCH_UPS = "firmware", "touch-ups"
FEATURES = frozenset({OWN_BUILD, EARLIER_RESULT, LTO_AND_PGO, FUNCTION_SCOPE, FIRMWARE, TOUCH_UPS})


_OF_METRICS = "objective", "objectives", "constraint", "printed", "metrics", "confirmations"
_TAKEN = re.compile(rf"(?i)(?<![\w-])({'|'.join(OF_AN_IMAGE)})(?![\w-])")


def check_format(what: str, data: Mapping[str, Any], newest: int) -> None:
    """As `check_version`, for JSON that has a `format` and may have `requires`."""
    check_version(what, data.get("format"), newest)
    required = data.get("requires") or []
    if unknown := [str(each) for each in several(required) if str(each) not in FEATURES]:
        raise InputError(f"{what} is from a newer Phasewright: it requires {', '.join(unknown)}")


def assignment_of(standard: str, orders: Mapping[Any, Mapping[str, Any]]) -> dict[str, Any]:
    """Format 1 had the order of each file, or under None that of all."""
    listed = [{**order, "region": {"file": file}} for file, order in orders.items()]
    return {"standard": standard, "orders": listed}


def renamed_numbers(data: Any, key: str = "") -> Any:
    """Of JSON in which `flash` or `ram` can only be a number that the program prints."""
    is_named = key in _OF_METRICS
    if isinstance(data, dict):
        return {
            renamed_numbers(name, key): renamed_numbers(value, name) for name, value in data.items()
        }
    if isinstance(data, list):
        return [renamed_numbers(each, key) for each in data]
    return (
        _TAKEN.sub(lambda found: f"printed-{found[0].lower()}", data)
        if is_named and isinstance(data, str)
        else data
    )
