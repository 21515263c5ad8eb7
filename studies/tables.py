"""Tables of plain values, and their text as CSV, Markdown and LaTeX. Names stay text in each."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from typing import Any

TEXT, COUNT, RATIO, SHARE, CHANCE = "{}", "{:,.0f}", "{:.3f}", "{:.1%}", "{:.2g}"

_LATEX = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the \\ that ends a row, these would be its arguments.
    "[": "{[}",
    "*": "{*}",
}
_FORMULA = re.compile(r"'*\s*[=+@-]")


@dataclass(frozen=True, slots=True)
class Table:
    """`name` is for its files. `columns` gives each heading's format. None is an empty cell."""

    name: str
    title: str
    columns: Mapping[str, str]
    rows: Sequence[Sequence[Any]]
    note: str = ""

    @property
    def numeric(self) -> list[str]:
        return [heading for heading, form in self.columns.items() if form != TEXT]

    @property
    def cells(self) -> list[list[str]]:
        return [
            [
                "" if v is None else printable(f.format(v))
                for f, v in zip(self.columns.values(), row, strict=True)
            ]
            for row in self.rows
        ]

    def to_csv(self) -> str:
        return csv_text([list(self.columns), *self.rows])

    def to_markdown(self) -> str:
        rule = ["---:" if heading in self.numeric else "---" for heading in self.columns]
        head, *body = (
            [re.sub(r"[\\`*_\[\]<>|&~$!#]", r"\\\g<0>", printable(cell)) for cell in row]
            for row in (list(self.columns), *self.cells)
        )
        return "".join(f"| {' | '.join(row)} |\n" for row in (head, rule, *body))

    def to_latex(self) -> str:
        """A `tabular`, which needs the package booktabs."""
        alignment = "".join("r" if heading in self.numeric else "l" for heading in self.columns)
        head, *body = (
            " & ".join(map(_latex, row)) + r" \\" for row in (list(self.columns), *self.cells)
        )
        lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body]
        return "\n".join([f"% {printable(self.title)}", *lines, r"\bottomrule", "\\end{tabular}\n"])


def csv_text(rows: Iterable[Iterable[Any]]) -> str:
    text = StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [no_formula(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue()


def no_formula(text: str) -> str:
    """On one line, and with an apostrophe before it if a spreadsheet would compute it."""
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) else text


def as_typed(cell: str) -> str:
    """Undo `no_formula`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else " " if c.isspace() else "\ufffd" for c in text)


def _latex(cell: str) -> str:
    return "".join(_LATEX.get(c, c) for c in printable(cell)).replace("--", "-{}-")
