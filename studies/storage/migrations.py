"""Read what earlier formats stored, as today's. Nothing is written.

A resumed study keeps its old records beside the new, so each step goes by what a record has.
"""

from collections.abc import Mapping
from typing import Any

from ...evaluator.measure.environment import without_values
from ..records.versions import assignment_of, renamed_numbers

STUDY_FORMAT = 2


def current_result(result: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 said what a build is in four keys, where there is now one assignment."""

    def current(build: Mapping[str, Any]) -> dict[str, Any]:
        if "assignment" in build:
            return dict(build)
        orders = build["files"] or ({} if build["level"] else {None: build})
        standard = build["level"] or build["rest"] or result["baseline"]
        return {**build, "assignment": assignment_of(standard, orders)}

    return current(result) | {"front": list(map(current, result["front"]))}


def current_turns(turns: Mapping[str, Any]) -> Mapping[str, Any]:
    """Format 1 had files where there are now regions."""
    if "standard" in turns:
        return turns
    taken = [{**each, "region": {"file": each["file"]}} for each in turns["taken"]]
    return {**turns, "standard": turns["rest"], "taken": taken}


def current_record(stored: Any, header: Any) -> Any:
    """A study's attributes, or one of its trials."""
    # Before there were targets, a number that a program prints could be called flash or ram.
    settings = header.get("settings", {}) if isinstance(header, dict) else {}
    if settings and "target" not in settings:
        stored = renamed_numbers(stored)
    return _without_quoted_secrets(stored, header)


def _without_quoted_secrets(stored: Any, header: Any) -> Any:
    """In format 1, a message may quote the value of one of the study's variables."""
    given = header.get("settings", {}).get("environment") if isinstance(header, dict) else None
    secrets = {name: value for name, value in (given or {}).items() if value}

    def masked(data: Any, key: str = "") -> Any:
        if isinstance(data, dict):
            return {name: masked(value, name) for name, value in data.items()}
        is_message = isinstance(data, str) and key in ("message", "refusal")
        return without_values(data, secrets) if is_message else data

    return masked(stored) if secrets else stored
