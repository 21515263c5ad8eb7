"""The commands that move studies in and out: `export` and `import`."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from ..records.defaults import DEFAULT_STORAGE
from . import options as flags
from .output import deliver_text, print_json, print_table


def export(
    name: Annotated[str, Argument(metavar="NAME|RECIPE", help="A stored study, or a recipe.")],
    format: Annotated[
        str | None,
        Option(
            "--format",
            metavar="FORMAT",
            help="Its result: recipe, sh, make, cmake or launcher. "
            "Its trials: csv, json, thesis-csv or thesis-orders.",
            show_default="by the file's ending, or csv",
        ),
    ] = None,
    output: flags.Output = None,
    program: flags.Program = None,
    pick: flags.Pick = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    risky: flags.RiskyWinner = False,
    json: flags.Json = False,
) -> None:
    """Write a study's result for your build, or its trials for other tools."""
    from ..delivery.formats import exported

    kind, text = exported(name, format, storage, output, program, pick, llvm, risky)
    deliver_text(text, kind, output, json)


def import_files(
    files: Annotated[
        list[str], Argument(metavar="CSV...", help="Results of the thesis's ghopper.")
    ],
    name: Annotated[
        str | None, flags.option("What the studies' names begin with.", shown="the file's")
    ] = None,
    recover: Annotated[
        bool, Option("--recover", help="Take rows that only repeat an earlier error as valid.")
    ] = False,
    storage: flags.Storage = DEFAULT_STORAGE,
    json: flags.Json = False,
) -> None:
    """Store each experiment of a results CSV as a study."""
    from ..thesis.importer import import_results

    studies = import_results(files, name=name, recover=recover, storage=storage)
    if json:
        print_json({"studies": [asdict(each) for each in studies]})
        return
    rows = [
        (s.study, s.programs, s.trials, " ".join(s.levels) or "none", "" if s.new else "was there")
        for s in studies
    ]
    print_table(("study", "programs", "trials", "levels", ""), rows, ("programs", "trials"))
