"""Read ghopper's results CSV, with its bare quotes and commas, or as a spreadsheet saved it."""

import csv
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isfinite

from ...evaluator.errors import InputError
from ...evaluator.files import read_text, user_path
from ..tables import as_typed
from .columns import BATCH, COLUMNS, DATETIME, EXPERIMENT, THEIR_CYCLES, THEIR_METRICS, THEIR_SIZE

log = logging.getLogger(__name__)

_NEEDED = (DATETIME, "strategy", "name", "sequence_requested", "has_error", THEIR_CYCLES)
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}
_UNMEASURED = ("", "none", "-1", "-1.0", "n/a", "nan")
# Only the two ranges and the message are quoted, so those hold the other cells in place.
_RAW = re.compile(
    r'([^,]*),([^,]*),([^,]*),([^,]*),([^"]*),"([^"]*)","([^"]*)",([^,]*),(.*?),(-?\d+),(-?\d+),'
    r'(.*),([^,]*),([^,]*),(True|False),"(.*)"' + r",([^,]*)" * len(THEIR_METRICS)
)


@dataclass(frozen=True, slots=True)
class Row:
    """`error` is None if the run worked. `metrics` has those that were measured, in our names."""

    place: str
    experiment: Mapping[str, str]
    batch: Mapping[str, int]
    program: str
    sequence: str
    error: str | None
    metrics: Mapping[str, float]


def read_rows(word: str) -> list[Row]:
    lines = enumerate(read_text(user_path(word)).split("\n"), 1)
    heading = next((line for _, line in lines if DATETIME in line.lower()), None)
    if heading is None:
        raise InputError(f"{word} is no results CSV of the thesis's: it has no column {DATETIME}")
    delimiter = max(",;\t|", key=heading.count)
    columns = [name.strip().lower() for name in _cells(heading, delimiter)]
    while not columns[-1]:
        columns.pop()
    if missing := [name for name in _NEEDED if name not in columns]:
        raise InputError(f"{word} lacks the column {missing[0]}")
    rows = [_row(place, cells) for place, cells in _records(word, lines, columns, delimiter)]
    if not rows:
        raise InputError(f"{word} has no rows")
    return rows


def _cells(line: str, delimiter: str) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), len(line)))
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _records(
    word: str, lines: Iterator[tuple[int, str]], columns: Sequence[str], delimiter: str
) -> Iterator[tuple[str, dict[str, str]]]:
    as_written, commas = delimiter == "," and tuple(columns) == COLUMNS, []
    for number, line in lines:
        cells = _cells(line, delimiter)
        if not "".join(cells).strip() or DATETIME in line.lower() or line.startswith("#"):
            continue  # files that were joined have several headings
        fits = len(cells) >= len(columns) and not "".join(cells[len(columns) :]).strip()
        # Quotes inside a message that come in pairs were escaped by a spreadsheet, or by us.
        doubtful = not fits or ('"' in "".join(cells).replace('""', "") and '""' not in line)
        if as_written and doubtful and (raw := _RAW.fullmatch(line.strip())):
            cells, fits = list(raw.groups()), True
            commas += [number] * ("," in raw[5])
        if not fits:
            raise InputError(
                f"{word}:{number}: this row has {len(cells)} cells, and the heading "
                f"{len(columns)}. Mend it, or delete it if the run was cut off."
            )
        yield (
            f"{word}:{number}",
            {k: as_typed(v.strip()) for k, v in zip(columns, cells, strict=False)},
        )
    if commas:
        log.warning(
            "%s:%d: a label has a comma. It is read as the suite name's; if it is another's, "
            "put that label in quotes.",
            *(word, commas[0]),
        )


def _row(place: str, cells: Mapping[str, str]) -> Row:
    failed = _TRUTHS.get(cells["has_error"].lower())
    if failed is None:
        raise InputError(f"{place}: has_error is True or False, not '{cells['has_error']}'")
    for name in (name for name in (DATETIME, "name", "strategy") if not cells[name]):
        raise InputError(f"{place}: {name} is empty")
    numbers = {
        name: _number(place, name, cells[name])
        for name in (*BATCH, *THEIR_METRICS)
        if cells.get(name, "").lower() not in _UNMEASURED
    }
    metrics = {
        THEIR_METRICS[k]: v
        for k, v in numbers.items()
        if k in THEIR_METRICS and (v or k not in (THEIR_CYCLES, THEIR_SIZE))
    }
    return Row(
        place,
        {ours: cells.get(theirs, "") for theirs, ours in EXPERIMENT.items()},
        {ours: int(numbers[theirs]) for theirs, ours in BATCH.items() if theirs in numbers},
        cells["name"],
        " ".join(cells["sequence_requested"].split()),
        cells.get("error", "").replace("\\n", "\n") if failed else None,
        metrics,
    )


def _number(place: str, column: str, cell: str) -> float:
    """All are whole, so a comma or a point before groups of three digits marks thousands."""
    grouped = re.fullmatch(r"\d{1,3}(?:([,.' \xa0\u202f])\d{3})(?:\1\d{3})*", cell)
    try:
        number = float(cell.replace(grouped[1], "") if grouped else cell.replace(",", "."))
    except ValueError:
        number = -1
    if not (isfinite(number) and number >= 0 and number == int(number)):
        raise InputError(f"{place}: {column} is a whole number, not '{cell}'")
    return number
