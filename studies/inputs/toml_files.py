"""Read TOML, and name the line of a mistake in it."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from typing import Any

from ...evaluator.errors import InputError
from ...evaluator.settings.mistakes import plain_key


def read_toml(text: str, shown: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r" \(at line (\d+).*", str(error))
        problem = str(error).replace(place[0], "") if place else error
        line = f":{place[1]}" if place else ""
        hint = ". Put a pattern in single quotes" * ("Unescaped '\\'" in str(error))
        raise InputError(f"{shown}{line}: not TOML: {problem}{hint}") from None


def version_in(document: Mapping[str, Any]) -> object:
    return next((value for key, value in document.items() if plain_key(key) == "format"), None)


def placed(key: Sequence[str], problem: str, text: str, shown: str) -> InputError:
    line = _line_of(key, text)
    return InputError(f"{shown}{f':{line}' if line else ''}: {'.'.join(key)}: {problem}")


def _line_of(key: Sequence[str], text: str) -> int | None:
    """The line that comes nearest to setting `key`. tomllib keeps no places."""
    wanted, table = [plain_key(part) for part in key], list[str]()
    found: dict[int, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        heading = re.fullmatch(r"\s*\[\s*([\w.-]+)\s*\]\s*(#.*)?", line)
        assignment = re.match(r"""\s*([\w."' -]+?)\s*=""", line)
        if match := heading or assignment:
            parts = [plain_key(part.strip("\"' ")) for part in match[1].split(".")]
            table, path = (parts, parts) if heading else (table, table + parts)
            shared = min(len(path), len(wanted))
            if path[:shared] == wanted[:shared]:
                found.setdefault(shared, number)
    return found[max(found)] if found else None
