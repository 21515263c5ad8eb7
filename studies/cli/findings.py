"""What `summary` and `compare` print for people."""

import textwrap
from collections.abc import Mapping, Sequence

from ...graphs import Candidate
from ..analysis.standings import Comparison
from ..analysis.summary import Line, Summary
from ..tables import Table, printable
from .output import print_table, wrapped_order

_MOST_CAUSES = 10
_WIDTH = 100


def show_summary(summary: Summary) -> None:
    print(f"{summary.study.name}\n")
    _show_facts(summary.settings)
    for line in (line for line in summary.lines if line.speedup > 1):
        _show_order(line)
    if summary.overall and summary.overall.speedup > 1:
        _show_candidate("For all programs at once", summary.overall.candidate, {})
    if summary.failures:
        rows = [
            (each.program, each.status, each.count, textwrap.shorten(printable(each.message), 70))
            for each in summary.failures[:_MOST_CAUSES]
        ]
        print("\nThe commonest failures\n")
        print_table(("program", "status", "trials", "cause"), rows, numeric=("trials",))
    _show_table(summary.table())
    _conclude(summary.sentences(), summary.obstacles, summary.caveats)


def show_comparison(comparison: Comparison) -> None:
    """The ranking comes last, where it stays on the screen."""
    _show_facts(comparison.settings)
    for table in comparison.tables()[::-1]:
        _show_table(table)
    _conclude(comparison.sentences(), comparison.obstacles, comparison.caveats)


def show_findings(facts: Mapping[str, str], tables: Sequence[Table], said: Sequence[str]) -> None:
    _show_facts(facts)
    for table in tables:
        _show_table(table)
    if said:
        _conclude(said, (), ())


def _show_order(line: Line) -> None:
    note = {key: value for key, value in line.best.note.items() if isinstance(value, int)}
    for whose, candidate in line.best.orders.items():
        _show_candidate(f"{line.program}, {line.speedup:.3f}x{whose}", candidate, note)


def _show_candidate(title: str, candidate: Candidate, note: Mapping[str, int]) -> None:
    settings = {"frontend": candidate.frontend, "codegen": candidate.codegen, **candidate.options}
    said = ", ".join(f"{key}={value}" for key, value in {**settings, **note}.items())
    print(f"\n{title} ({said}):\n{wrapped_order(candidate.order.to_json())}")
    for each in candidate.touch_ups:
        print(f"  then for {printable(', '.join(each.functions)) or 'all'}: {each}")


def _show_facts(facts: Mapping[str, str]) -> None:
    width = max(map(len, facts), default=0)
    for name, text in facts.items():
        print(f"{name:{width}}  {printable(text)}")


def _show_table(table: Table) -> None:
    print(f"\n{table.title}\n")
    print_table(list(table.columns), table.cells, table.numeric)
    if table.note:
        print(f"\n{textwrap.fill(table.note, _WIDTH)}")


def _conclude(sentences: Sequence[str], obstacles: Sequence[str], caveats: Sequence[str]) -> None:
    flagged = [*(f"Not comparable: {each}" for each in obstacles), *(f"Note: {c}" for c in caveats)]
    print("", *sentences, *flagged, sep="\n")
