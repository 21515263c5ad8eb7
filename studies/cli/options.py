"""Flags that several commands share, and the reading of their values."""

import re
import shlex
from typing import Annotated

from typer import Argument, Option

from ...evaluator.errors import InputError
from ...evaluator.outcome import Objective
from ...polybench import Dataset

_PROGRAM, _CAPS = "The program", "Caps"
_UNITS = {"ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_SPAN = r"(\d+\.?\d*|\.\d+)(ms|s|min|m|h|d)"
_LONGEST = 365 * 86400
_MOST_MEGABYTES = 2**30

DEFAULT_STORAGE = "phasewright.db"

Programs = Annotated[
    list[str],
    Argument(
        metavar="PROGRAM...",
        help="A bundled kernel, polybench for all 30, .c, .ll or .bc files, or a PolyBench/C tree.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Llvm = Annotated[
    str | None,
    Option(metavar="VERSION|DIR", help="LLVM 14 to 22, or a folder with clang, opt and llc."),
]
StorageLocation = Annotated[
    str, Option("--storage", metavar="URL|PATH", help="The Optuna storage of studies.")
]
Objectives = Annotated[
    list[Objective] | None,
    Option("--objective", case_sensitive=False, help="What to minimise.", show_default="time"),
]
DatasetSize = Annotated[
    Dataset,
    Option("--dataset", case_sensitive=False, help="A kernel's size.", rich_help_panel=_PROGRAM),
]
Cflags = Annotated[str, Option(help="Flags for every clang command.", rich_help_panel=_PROGRAM)]
Ldflags = Annotated[str, Option(help="More flags for linking.", rich_help_panel=_PROGRAM)]
Args = Annotated[str, Option(help="The program's arguments.", rich_help_panel=_PROGRAM)]
Stdin = Annotated[
    str | None, Option(metavar="FILE", help="Its standard input.", rich_help_panel=_PROGRAM)
]
ExitStatus = Annotated[
    int, Option(min=0, max=255, help="Its exit status when all is well.", rich_help_panel=_PROGRAM)
]
StripOptnone = Annotated[
    bool,
    Option(
        "--strip-optnone",
        help="Remove optnone and noinline from IR that -O0 made.",
        rich_help_panel=_PROGRAM,
    ),
]
CompileTimeout = Annotated[
    str | None,
    Option(metavar="TIME", help="For optimising, and for emitting.", rich_help_panel=_CAPS),
]
RunTimeout = Annotated[
    str | None, Option(metavar="TIME", help="For one run.", rich_help_panel=_CAPS)
]
CompileMemory = Annotated[
    int | None,
    Option(metavar="MB", min=400, max=_MOST_MEGABYTES, help="For LLVM.", rich_help_panel=_CAPS),
]
RunMemory = Annotated[
    int,
    Option(metavar="MB", min=16, max=_MOST_MEGABYTES, help="For a run.", rich_help_panel=_CAPS),
]
OutputLimit = Annotated[
    int,
    Option(
        metavar="MB",
        min=1,
        max=_MOST_MEGABYTES,
        help="For what a run writes.",
        rich_help_panel=_CAPS,
    ),
]


def seconds(text: str | None, flag: str) -> float | None:
    """Read 90, 90s, 10m, 1.5h or 1h30m."""
    if text is None:
        return None
    spans = re.sub(r"^([\d.]+)$", r"\1s", text.lower().replace(" ", ""))
    total = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_SPAN, spans))
    if re.sub(_SPAN, "", spans) or not 0.001 <= total <= _LONGEST:
        raise InputError(f"{flag} takes a time such as 90s, 10m or 1h30m, not '{text}'")
    return total


def words(text: str, flag: str) -> tuple[str, ...]:
    """Split as a shell would."""
    try:
        return tuple(shlex.split(text))
    except ValueError as error:
        raise InputError(f"cannot split {flag} into words: {str(error).lower()}") from None


def one_objective(objectives: list[Objective] | None) -> Objective:
    if len(set(objectives or ())) > 1:
        raise InputError("give one --objective")
    return objectives[0] if objectives else Objective.TIME


def llvm_option(text: str) -> tuple[str, str]:
    """Read NAME=VALUE. A NAME alone is a switch."""
    match = re.fullmatch(r"-*(\w[\w.-]*)(?:=(.*))?", text)
    if not match:
        raise InputError(f"--option takes NAME=VALUE, as in unroll-threshold=600, not '{text}'")
    return match[1], match[2] or "true"
