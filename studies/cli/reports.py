"""The commands that show what studies found: `summary`, `report` and `shell`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..records.defaults import DEFAULT_REPORT, DEFAULT_STORAGE, DEFAULT_TARGET
from . import options as flags
from .output import counted, print_json


def summary(
    name: flags.StudyName,
    against: Annotated[
        str | None,
        Argument(
            metavar="[AGAINST]", help="A study, or a level such as O0. By default, the best level."
        ),
    ] = None,
    metric: Annotated[
        str | None,
        flags.option("Any that was measured.", metavar="NAME", shown="the objective"),
    ] = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    json: flags.Json = False,
) -> None:
    """Sum up a study: each program's best order, the means, the failures."""
    from ..analysis.summary import summary as summarise
    from .findings import show_summary

    found = summarise(name, against, metric=metric, storage=storage)
    print_json(found.to_json()) if json else show_summary(found)


def report(
    names: flags.StudyNames,
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The HTML file.")] = Path(
        DEFAULT_REPORT
    ),
    figures: Annotated[
        Path | None,
        flags.option("Also write each figure here, as PNG, SVG and PDF.", metavar="DIR"),
    ] = None,
    tables: Annotated[
        Path | None, flags.option("And each table, as CSV, Markdown and LaTeX.", metavar="DIR")
    ] = None,
    programs: Annotated[
        list[str] | None, Option("--program", metavar="NAMES", help="Only these programs.")
    ] = None,
    target_speedup: flags.TargetSpeedup = DEFAULT_TARGET,
    storage: flags.Storage = DEFAULT_STORAGE,
    json: flags.Json = False,
) -> None:
    """Write one HTML file with the figures and tables of studies or a comparison."""
    from ..report.page import write_report

    page, *others = write_report(
        names,
        output,
        figures=figures,
        tables=tables,
        programs=programs or (),
        target_speedup=target_speedup,
        storage=storage,
    )
    if json:
        print_json({"output": str(page), "files": list(map(str, others))})
    else:
        more = f" and {counted(len(others), 'other file')}" if others else ""
        print(f"Wrote {output}{more}.")


def shell(names: flags.StudyNames, storage: flags.Storage = DEFAULT_STORAGE) -> None:
    """Open Python with the trials and speedups of studies as pandas frames."""
    from .console import interact

    interact(names, storage)
