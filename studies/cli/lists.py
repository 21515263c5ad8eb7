"""The commands that only look: `list` and `doctor`."""

import textwrap
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Exit, Option

from ..records.defaults import DEFAULT_STORAGE
from . import options as flags
from .output import print_checks, print_json, print_table

Rows = list[dict[str, Any]]


class Listable(StrEnum):
    STUDIES = "studies"
    KERNELS = "kernels"
    PHASES = "phases"
    KNOBS = "knobs"
    STRATEGIES = "strategies"
    TARGETS = "targets"


def list_things(
    subject: Annotated[
        Listable, Argument(help="What to list.", case_sensitive=False)
    ] = Listable.STUDIES,
    storage: flags.Storage = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    json: flags.Json = False,
) -> None:
    """List the stored studies, or the kernels, phases, knobs, strategies or targets."""
    listers = {
        Listable.STUDIES: lambda: _studies(storage),
        Listable.KERNELS: _kernels,
        Listable.PHASES: lambda: _phases(llvm),
        Listable.KNOBS: lambda: _knobs(llvm),
        Listable.STRATEGIES: _strategies,
        Listable.TARGETS: _targets,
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
    from ..execution.doctor import diagnose

    diagnosis = diagnose(llvm, install)
    if json:
        print_json(diagnosis.to_json())
    else:
        print_checks(diagnosis.checks)
    if not diagnosis.ok:
        raise Exit(1)


def _studies(location: str) -> Rows:
    from ..analysis.overview import study_rows

    return study_rows(location)


def _kernels() -> Rows:
    from ...polybench import kernel_table

    columns = ("kernel", "family", "computes")
    return [{key: row[key] for key in columns} for row in kernel_table().values()]


def _phases(llvm: str | None) -> Rows:
    from ...evaluator.llvm.catalogue import load_catalogue
    from ...evaluator.llvm.toolchain import find_toolchain

    catalogue = load_catalogue(find_toolchain(llvm))
    origins = {
        e.name: "risky" if e.name in catalogue.risks else "curated"
        for e in catalogue.extras(risky=True)
    }
    return [
        {
            "phase": name,
            "unit": catalogue.entries[name].unit.value,
            "origin": origins.get(name, "standard"),
            "parameters": [";".join(form.parameters) for form in forms if form.parameters],
            "risk": catalogue.risks[name].reason if name in catalogue.risks else None,
        }
        for name, forms in sorted(catalogue.variants(risky=True).items())
    ]


def _knobs(llvm: str | None) -> Rows:
    from ...evaluator.llvm.catalogue import load_catalogue
    from ...evaluator.llvm.toolchain import find_toolchain

    catalogue = load_catalogue(find_toolchain(llvm))
    return [
        {
            "knob": name,
            "values": [choice[name] for choice in choices],
            "risk": catalogue.risks[name].reason if name in catalogue.risks else None,
        }
        for name, choices in catalogue.knobs.items()
    ]


def _strategies() -> Rows:
    from ..inputs.strategies import strategy_rows

    return strategy_rows()


def _targets() -> Rows:
    from ...evaluator.targets.emulator.outfits import outfits

    return [each.to_json() for each in outfits()]


def _cell(key: str, value: Any) -> str:
    if isinstance(value, dict):
        return textwrap.shorten(", ".join(value), 50, placeholder=" ...")
    if isinstance(value, list):
        return (
            f"{len(value)} {key}"
            if key not in ("values", "lacks") and value[3:]
            else ", ".join(value)
        )
    return f"{value:.2f}x" if isinstance(value, float) else "" if value is None else str(value)
