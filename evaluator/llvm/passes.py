"""Every pass that an `opt` has, from its `--print-passes`."""

import re
from dataclasses import dataclass
from enum import Enum


class Unit(Enum):
    """The piece of IR that a pass runs on."""

    MODULE = "module"
    CGSCC = "cgscc"
    FUNCTION = "function"
    LOOP = "loop"


@dataclass(frozen=True, slots=True)
class Pass:
    unit: Unit
    parameters: frozenset[str] = frozenset()


_HEADING = re.compile(r"(Module|CGSCC|Function|Loop)(?:Nest)? (passes|analyses)\b")


def read_listing(text: str) -> dict[str, Pass]:
    """A name listed twice gets the outer unit, as it does from `opt`."""
    entries: dict[str, Pass] = {}
    heading = None
    for line in text.splitlines():
        if not line.startswith(" "):
            heading = _HEADING.match(line)
        elif heading:
            unit, item = Unit(heading[1].lower()), line.strip()
            if heading[2] == "analyses":
                entries.setdefault(f"require<{item}>", Pass(unit))
                entries.setdefault(f"invalidate<{item}>", Pass(unit))
            elif item == "invalidate<all>":
                entries.setdefault(item, Pass(unit))
            else:
                name, _, parameters = item.removesuffix(">").partition("<")
                names = frozenset(p.partition("=")[0] for p in parameters.split(";") if p)
                entries.setdefault(name, Pass(unit, names))
    return entries
