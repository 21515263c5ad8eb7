"""The variables that a program's runs get. Their values may be secrets."""

import os
import re
from collections.abc import Mapping

from ..errors import InputError
from ..project.program import Workload

_SHORTEST_SECRET, _PIECE = 4, 6


def environment_of(workload: Workload) -> dict[str, str]:
    found = {}
    for name, given in workload.environment.items():
        if (value := os.environ.get(name) if given is None else given) is None:
            raise InputError(
                f"the runs need the variable {name}, whose value is not stored: set it, as in "
                f"{name}=... phasewright ..."
            )
        found[name] = value
    return found


def without_values(message: str, environment: Mapping[str, str]) -> str:
    """A message quotes what a program printed, and may cut a value off at either end."""
    for name, value in environment.items():
        if (size := min(len(value), _PIECE)) >= _SHORTEST_SECRET:
            starts = (at for at in range(len(message) - size + 1) if message[at:][:size] in value)
            hidden = {at + step for at in starts for step in range(size)}
            marked = "".join("\0" if at in hidden else each for at, each in enumerate(message))
            message = f"${name}".join(re.split("\0+", marked)) if hidden else message
    return message
