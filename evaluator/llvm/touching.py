"""The commands that run a touch-up: phases and attributes for only some functions of a module."""

from pathlib import Path

from ...graphs import TouchUp
from ..host.tools import Command
from .steps import program_lines, writing

ATTRIBUTE = "attribute:"  # starts the name of an option that each function has for itself
_INTO = 'out=$1; shift; exec awk "$@" >"$out"'


def program_for(text: Path) -> Command:
    """It must come before any of the other commands."""
    return writing(_beside(text, "awk"), program_lines("touch.awk"))


def touching(touch_up: TouchUp, opt: Command, text: Path) -> list[Command]:
    """They change a module's `text` in place. `opt` has the phases and options, but no files."""
    awk, held, done = (_beside(text, end) for end in ("awk", "held.ll", "done.ll"))
    own = (f"{k}={v}" for k, v in touch_up.options.items() if k.startswith(ATTRIBUTE))
    attributes = ",".join(each.removeprefix(ATTRIBUTE) for each in own)
    return [
        ["sh", "-c", _INTO, "sh", held, "-f", awk, "hold", attributes, *touch_up.functions, text],
        [*opt, "-S", held, "-o", done],
        ["sh", "-c", _INTO, "sh", text, "-f", awk, "release", done],
    ]


def _beside(text: Path, ending: str) -> Path:
    return text.with_suffix(f".touch.{ending}")
