"""The commands that only look: `list` and `doctor`."""

import textwrap
from contextlib import closing
from enum import StrEnum
from statistics import geometric_mean
from typing import Annotated, Any

from typer import Argument, Exit, Option

from . import options as flags
from .options import DEFAULT_STORAGE
from .output import print_json, print_table

Rows = list[dict[str, Any]]


class Subject(StrEnum):
    STUDIES = "studies"
    KERNELS = "kernels"
    PHASES = "phases"
    STRATEGIES = "strategies"


def list_things(
    subject: Annotated[Subject, Argument(help="What to list.")] = Subject.STUDIES,
    storage: flags.StorageLocation = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    json: flags.Json = False,
) -> None:
    """List the stored studies, or the kernels, phases or strategies."""
    listers = {
        Subject.STUDIES: lambda: _studies(storage),
        Subject.KERNELS: _kernels,
        Subject.PHASES: lambda: _phases(llvm),
        Subject.STRATEGIES: _strategies,
    }
    rows = listers[subject]()
    if json:
        print_json({subject: rows})
    elif rows:
        cells = [[_cell(key, value) for key, value in row.items()] for row in rows]
        print_table(list(rows[0]), cells, numeric=("trials", "speedup"))
    else:
        print("There are no studies yet. Start one with: phasewright tune gemm")


def doctor(
    llvm: flags.Llvm = None,
    install: Annotated[bool, Option(help="Install LLVM if there is none.")] = True,
    json: flags.Json = False,
) -> None:
    """Check that tuning works here, and say how to mend what does not."""
    from ..doctor import diagnose

    diagnosis = diagnose(llvm, install)
    if json:
        print_json(diagnosis.to_json())
    else:
        for check in diagnosis.checks:
            print(f"{check.state:8} {check.name:14} {check.found}")
            if check.advice:
                print(textwrap.indent(check.advice, " " * 24))
    if not diagnosis.ok:
        raise Exit(1)


def _studies(location: str) -> Rows:
    from ..storage import Storage

    rows = []
    with closing(Storage(location)) as storage:
        for name, entries in storage.entries().items():
            header = entries[0].header
            speedups = [entry.result["speedup"] for entry in entries if entry.result]
            finished = len(speedups) == len(header["programs"])
            row = {
                "study": name,
                "programs": header["programs"],
                "objective": header["settings"]["objective"],
                "strategy": header["settings"]["strategy"],
                "trials": sum(map(storage.count_trials, entries)),
                "state": "finished" if finished else "unfinished",
                "speedup": geometric_mean(speedups) if finished else None,
                "started": header["started"],
            }
            rows.append(row)
    return rows


def _kernels() -> Rows:
    from ...polybench import kernel_table

    columns = ("kernel", "family", "computes")
    return [{key: row[key] for key in columns} for row in kernel_table().values()]


def _phases(llvm: str | None) -> Rows:
    from ...evaluator.llvm.catalogue import load_catalogue
    from ...evaluator.llvm.toolchain import find_toolchain

    catalogue = load_catalogue(find_toolchain(llvm))
    origins = {e.name: "risky" if e.risky else "curated" for e in catalogue.extras(risky=True)}
    return [
        {
            "phase": name,
            "unit": catalogue.entries[name].unit.value,
            "origin": origins.get(name, "standard"),
            "parameters": [";".join(form.parameters) for form in forms if form.parameters],
        }
        for name, forms in sorted(catalogue.variants(risky=True).items())
    ]


def _strategies() -> Rows:
    from ...search import STRATEGIES

    return [
        {"strategy": name, "description": (make.__doc__ or "").partition("\n")[0]}
        for name, make in STRATEGIES.items()
    ]


def _cell(key: str, value: Any) -> str:
    if isinstance(value, list):
        return f"{len(value)} {key}" if len(value) > 3 else ", ".join(value)
    return f"{value:.2f}x" if isinstance(value, float) else "" if value is None else str(value)
