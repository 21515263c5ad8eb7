"""Our own implementations of the PolyBench kernels."""

import csv
from enum import StrEnum
from functools import cache
from pathlib import Path

from ..evaluator.errors import InputError, suggestion
from ..evaluator.project.graph import BuildGraph
from ..evaluator.project.program import Program

_HOME = Path(__file__).resolve().parent
HARNESS = _HOME / "harness"


class Dataset(StrEnum):
    MINI = "mini"
    SMALL = "small"
    MEDIUM = "medium"
    LARGE = "large"
    EXTRALARGE = "extralarge"


@cache
def kernel_table() -> dict[str, dict[str, str]]:
    with (_HOME / "kernels.csv").open(encoding="utf-8", newline="") as file:
        return {row["kernel"]: row for row in csv.DictReader(file)}


def kernel_names() -> list[str]:
    return list(kernel_table())


def bundled_program(name: str, dataset: Dataset = Dataset.SMALL) -> Program:
    if name not in kernel_table():
        raise InputError(f"no bundled kernel is called '{name}'.{suggestion(name, kernel_table())}")
    row = kernel_table()[name]
    sizes = zip(row["parameters"].split(), row[dataset].split(), strict=True)
    kernel, setup = (_HOME / folder / f"{name}.c" for folder in ("kernels", "setups"))
    # The maths library is a fifth of a link's time.
    maths = any(b"<math.h>" in path.read_bytes() for path in (kernel, setup))
    harness = setup, HARNESS / "bundled.c", HARNESS / "probe.c"
    cflags = *(f"-D{parameter}={size}" for parameter, size in sizes), f"-I{HARNESS}"
    return Program(BuildGraph.of_sources(name, [kernel], harness, maths).with_flags(cflags))
