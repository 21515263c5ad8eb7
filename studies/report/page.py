"""Write a report as one HTML file, and its figures and tables as files of their own."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from ...evaluator.errors import InputError
from ...evaluator.files import user_path
from ...evaluator.settings.spelling import several
from ..analysis.comparison import unstarted
from ..inputs.graph_files import GRAPH
from ..outputs import FileKind, check_output, write_text
from ..pictures import METADATA, save_picture
from ..records.defaults import DEFAULT_REPORT, DEFAULT_STORAGE, DEFAULT_TARGET
from ..records.names import numbered
from ..records.settings import check_target
from ..tables import Table, printable
from .blocks import Block, Chart, Fold, Report
from .chapters import compose
from .style import styled
from .subject import Subject

_TEMPLATE = Path(__file__).with_name("page.html")
_DOTS_PER_INCH = 200
_REPORT = FileKind.starting(
    "a report", r"\s*<!DOCTYPE html>.{0,600}<title>[^<]* - Phasewright</title>"
)
_TABLE = "that table of a report"

Place = str | Path


def write_report(
    names: str | Sequence[str],
    output: Place = DEFAULT_REPORT,
    *,
    figures: Place | None = None,
    tables: Place | None = None,
    programs: str | Sequence[str] = (),
    target_speedup: float = DEFAULT_TARGET,
    storage: Place = DEFAULT_STORAGE,
) -> list[Path]:
    """`figures` and `tables` are folders. Returns the files that it wrote, the page first."""
    names, location = list(several(names)), str(storage)
    page = user_path(str(output))
    if page.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"cannot write {output}: a report's name ends in .html")
    check_output(page, _REPORT)
    check_target(target_speedup)
    subject = Subject(names, location, several(programs))
    report = compose(names, subject, target_speedup, unstarted(names, subject.contenders, location))
    blocks = list(_flat(block for section in report.sections for block in section.blocks))
    figure_files, table_files, pictures = _Files(figures), _Files(tables), {}
    with styled():
        for chart in (block for block in blocks if isinstance(block, Chart)):
            pictures[chart.name] = b64encode(_save(chart, figure_files)).decode()
    for table in (block for block in blocks if tables and isinstance(block, Table)):
        _save_table(table, table_files)
    write_text(page, _REPORT, _html(report, pictures))
    return [page, *figure_files.written, *table_files.written]


class _Files:
    def __init__(self, folder: Place | None) -> None:
        self.folder = user_path(str(folder)) if folder else None
        self.written: list[Path] = []
        self._stems: set[str] = set()
        if self.folder and self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{folder} is a file, where a folder belongs")
        if self.folder:
            self.folder.mkdir(parents=True, exist_ok=True)

    def stem(self, name: str) -> str:
        """One that LaTeX can include, whatever a program is called."""
        plain = re.sub(r"[^0-9A-Za-z-]+", "-", name)[:80]
        self._stems.add(stem := next(n for n in numbered(plain) if n not in self._stems))
        return stem

    def new(self, stem: str, suffix: str) -> Path:
        self.written.append(Path(self.folder or "", f"{stem}{suffix}"))
        return self.written[-1]


def _save(chart: Chart, files: _Files) -> bytes:
    """Returns it as SVG."""
    figure, stem = chart.draw(), files.stem(chart.name)
    for suffix in METADATA if files.folder else ():
        save_picture(figure, files.new(stem, suffix), _DOTS_PER_INCH)
    if files.folder and chart.dot:
        write_text(files.new(stem, ".dot"), GRAPH, chart.dot)
    figure.savefig(svg := BytesIO(), format="svg", metadata=METADATA[".svg"])
    return svg.getvalue()


def _save_table(table: Table, files: _Files) -> None:
    """CSV has no comments, so a table is known by its first heading, and by its fellows."""
    stem, first = files.stem(table.name), re.escape(next(iter(table.columns)))
    csv, markdown, latex = (files.new(stem, suffix) for suffix in (".csv", ".md", ".tex"))
    headings = re.escape(table.to_csv().partition("\n")[0])
    outputs = (
        (csv, f"{first}," if latex.exists() else f"{headings}\n", table.to_csv()),
        (markdown, rf"\| {first} \|[^\n]*\n\| ---", table.to_markdown()),
        (latex, r"% [^\n]*\n\\begin\{tabular\}\{[lr]+\}\n\\toprule", table.to_latex()),
    )
    for path, start, _ in outputs:
        check_output(path, FileKind.starting(_TABLE, start))
    for path, start, text in outputs:
        write_text(path, FileKind.starting(_TABLE, start), text)


def _flat(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _flat(block.blocks) if isinstance(block, Fold) else [block]


def _html(report: Report, pictures: dict[str, str]) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "printable": printable}
    template = environment.from_string(_TEMPLATE.read_text(encoding="utf-8"))
    return template.render(report=report, pictures=pictures)
