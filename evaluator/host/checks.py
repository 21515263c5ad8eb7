"""What `doctor` and `boards check` report."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Check:
    name: str
    state: Literal["ok", "warning", "missing"]
    found: str
    advice: str = ""


def usable(checks: Iterable[Check]) -> bool:
    return all(check.state != "missing" for check in checks)
