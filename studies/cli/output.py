"""Results go to standard output; notices and progress go to standard error."""

import json
import logging
import sys
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...evaluator.files import user_path
from ...evaluator.host.checks import Check
from ..outputs import FileKind, write_text

INTERRUPTED = 130


class NoticeHandler(logging.Handler):
    """Looks up standard error each time, which the live display redirects. Says each thing once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        text = f"{'warning: ' * (record.levelno >= logging.WARNING)}{record.getMessage()}"
        if text not in self._said or getattr(record, "recurs", False):
            self._said.add(text)
            print(text, file=sys.stderr)


def print_json(data: Mapping[str, Any]) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def deliver_text(text: str, kind: FileKind, output: Path | None, json: bool) -> None:
    """The content of a file. With --json, standard output stays one object."""
    if output:
        write_text(user_path(str(output)), kind, text)
        print_json({"output": str(output)}) if json else print(f"Wrote {output}.")
    elif json and not text.startswith("{"):
        print_json({"text": text})
    else:
        print(text, end="")


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[object]], numeric: Sequence[str] = ()
) -> None:
    """Cells are plain text, and are never cut to fit."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        table.add_column(heading, justify="right" if heading in numeric else "left")
    for row in rows:
        table.add_row(*map(str, row))
    console = Console(markup=False, highlight=False, emoji=False, width=10_000)
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_checks(checks: Iterable[Check], indent: str = "") -> None:
    for check in checks:
        print(f"{indent}{check.state:8} {check.name:14} {check.found}")
        if check.advice:
            print(textwrap.indent(check.advice, indent + " " * 24))


def wrapped_order(phases: Iterable[str]) -> str:
    wrapper = textwrap.TextWrapper(100, "  ", "  ", break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(" ".join(phases) or "none")


def duration(seconds: float) -> str:
    """A measured time, to three or four figures."""
    for unit, scale in (("s", 1), ("ms", 1e-3), ("us", 1e-6)):
        if seconds >= scale:
            value = seconds / scale
            return f"{value:.{2 if value < 100 else 1}f} {unit}"
    return f"{seconds * 1e9:.0f} ns"


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number} {one if number == 1 else many or f'{one}s'}"
