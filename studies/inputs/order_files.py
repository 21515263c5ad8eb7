"""Files of orders: one on each line, the thesis's seed text, or its engine's output."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...evaluator.errors import InputError
from ...evaluator.files import read_text, user_path
from ...evaluator.llvm.catalogue import Catalogue
from ...evaluator.llvm.parser import parse_candidate, report_dropped
from ...graphs import Candidate


class WrittenOrder(NamedTuple):
    """`place` says where it stands. `batch` is the engine's maximum length and cardinality."""

    place: str
    text: str
    batch: tuple[int, int] | None = None

    @property
    def note(self) -> dict[str, Any]:
        """What a results CSV says of it."""
        if not self.batch:
            return {}
        requested = " ".join(self.text.split())
        return {"max_length": self.batch[0], "cardinality": self.batch[1], "requested": requested}


def read_orders(word: str, folder: str = "") -> list[WrittenOrder]:
    text = read_text(user_path(word, folder))
    orders = list(_batches(word, text) if _is_json(text) else _lines(word, text))
    if not orders:
        raise InputError(f"{word} has no orders")
    return orders


def read_candidates(word: str, folder: str, catalogue: Catalogue) -> dict[WrittenOrder, Candidate]:
    """In this LLVM's names. What had to be dropped is said once."""
    found, dropped = {}, dict[str, None]()
    for order in read_orders(word, folder):
        try:
            found[order] = parse_candidate(order.text, catalogue, dropped)
        except InputError as error:
            raise InputError(f"{order.place}: {error}") from None
    report_dropped(dropped, catalogue)
    return found


def engine_parameters(word: str, folder: str = "") -> dict[str, Any]:
    """What the engine was asked for, if the file is its output."""
    text = read_text(user_path(word, folder))
    parameters = _document(word, text).get("parameters") if _is_json(text) else None
    return parameters if isinstance(parameters, dict) else {}


def _is_json(text: str) -> bool:
    return text.lstrip().startswith(("{", "["))


def _lines(word: str, text: str) -> Iterator[WrittenOrder]:
    for number, line in enumerate(text.split("\n"), 1):
        fields = re.sub(r"#.*", "", line).split(":")
        # Seed text has a label before its first colon, and may have a remark after a second.
        if (order := fields[min(1, len(fields) - 1)]).strip():
            yield WrittenOrder(f"{word}:{number}", order)


def _document(word: str, text: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{word}: not JSON: {error}") from None
    if not isinstance(document, dict) or not isinstance(document.get("output"), list):
        raise InputError(f'{word}: JSON with orders needs "output", a list of batches')
    return document


def _batches(word: str, text: str) -> Iterator[WrittenOrder]:
    for number, batch in enumerate(_document(word, text)["output"], 1):
        sequences = batch.get("sequences") if isinstance(batch, dict) else None
        if not isinstance(sequences, list) or not all(isinstance(s, str) for s in sequences):
            raise InputError(f'{word}: batch {number} needs "sequences", a list of texts')
        try:
            asked = int(batch["metadata"]["length"]), int(batch["metadata"]["cardinality"])
        except (KeyError, TypeError, ValueError, OverflowError):
            asked = None
        for place, sequence in enumerate(sequences, 1):
            yield WrittenOrder(f"{word}: batch {number}, sequence {place}", sequence, asked)
