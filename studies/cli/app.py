"""The commands, and what becomes of their errors."""

import logging
import os
import signal
import sys
from typing import Annotated, NoReturn

import typer

from ...evaluator.errors import InputError, PhasewrightError
from ..interrupts import STOP_SIGNALS
from . import inspecting, tuning
from .output import INTERRUPTED, NoticeHandler, print_json

app = typer.Typer(
    help="Find, check and prove a better order of LLVM's optimisation phases.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("tune")(tuning.tune)
app.command("eval")(tuning.evaluate)
app.command("build")(tuning.build)
app.command("list")(inspecting.list_things)
app.command("doctor")(inspecting.doctor)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"phasewright {version('phasewright')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Holds the flags that come before a command."""


def main() -> None:
    log = logging.getLogger("phasewright")
    log.setLevel(logging.INFO)
    log.addHandler(NoticeHandler())
    for number in STOP_SIGNALS:
        if number == signal.SIGINT or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, _interrupt)
    try:
        app(prog_name="phasewright")
    except PhasewrightError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if isinstance(error.filename, str) else ""
        _fail(f"{place}{error.strerror or error}", 1)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _interrupt(*_: object) -> NoReturn:
    # Cleaning up is quick, and a second Ctrl-C would only cut off the report.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def _fail(message: str, status: int) -> NoReturn:
    print(f"error: {message}", file=sys.stderr)
    if "--json" in sys.argv:
        print_json({"error": message})
    sys.exit(status)
