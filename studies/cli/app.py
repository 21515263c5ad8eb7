"""The commands, and what becomes of their errors."""

import logging
import signal
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from io import TextIOWrapper
from itertools import pairwise, takewhile
from typing import Annotated, Any, NoReturn

import typer

from ...evaluator.errors import InputError, PhasewrightError
from ...evaluator.host.interrupts import STOP_SIGNALS
from ...evaluator.settings.mistakes import SettingError
from ...evaluator.settings.urls import masked
from ..records.settings import flag_for
from . import (
    boards,
    builds,
    cache,
    comparisons,
    exchange,
    graphs,
    lists,
    models,
    projects,
    reports,
    searches,
)
from .output import INTERRUPTED, NoticeHandler, print_json

_MAY_HOLD_URLS = "--storage", "--args", "--cflags", "--set", "--run", "--build", "--check", "--env"

app = typer.Typer(
    help="Find, check and prove a better order of LLVM's optimisation phases.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


graph = typer.Typer(help="Build, merge, show and walk phase graphs.", no_args_is_help=True)
model = typer.Typer(help="Learn from earlier programs.", no_args_is_help=True)
cache_commands = typer.Typer(help="Show or clear the installed toolchains.", no_args_is_help=True)
board_commands = typer.Typer(help="Check boards, or emulate some.", no_args_is_help=True)


def _command(name: str, function: Callable[..., None], group: typer.Typer = app) -> None:
    @group.command(name)
    @wraps(function)
    def guarded(**arguments: Any) -> None:
        try:
            return function(**arguments)
        except SettingError as error:
            message, status = _by_flag(error), 2
        except PhasewrightError as error:
            message, status = str(error), 2 if isinstance(error, InputError) else 1
        except BrokenPipeError:
            raise  # Typer leaves quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message, status = f"{place}{error.strerror or error}", 1
        except UnicodeEncodeError as error:  # bytes of a path or a flag that Python could not read
            near = error.object[max(error.start - 20, 0) : error.end + 20]
            message, status = f"{near!a} is not UTF-8: rename it, or set LC_ALL=C.UTF-8", 2
        except MemoryError:
            message, status = "this machine is out of memory", 1
        except KeyboardInterrupt:
            message, status = "interrupted", INTERRUPTED
        print(message if status == INTERRUPTED else f"error: {message}", file=sys.stderr)
        if arguments.get("json"):
            print_json({"error": message})
        raise typer.Exit(status)


def _by_flag(error: SettingError) -> str:
    setting, *inner = error.key
    if setting == "programs":
        return error.problem
    return f"{' '.join([flag_for(setting), *inner])}: {error.problem}"


_command("init", projects.init)
_command("tune", searches.tune)
_command("resume", searches.resume)
_command("run", searches.run)
_command("compare", comparisons.compare)
_command("eval", builds.evaluate)
_command("build", builds.build)
_command("summary", reports.summary)
_command("report", reports.report)
_command("shell", reports.shell)
_command("export", exchange.export)
_command("apply", projects.apply)
_command("verify", projects.verify)
_command("reduce", projects.reduce)
_command("import", exchange.import_files)
_command("propose", graphs.propose)
_command("list", lists.list_things)
_command("doctor", lists.doctor)
_command("build", graphs.build, graph)
_command("merge", graphs.merge, graph)
_command("show", graphs.show, graph)
_command("walk", graphs.walk, graph)
app.add_typer(graph, name="graph")
_command("features", models.features, model)
_command("collect", models.collect, model)
_command("train", models.train, model)
_command("evaluate", models.evaluate, model)
_command("show", models.show, model)
app.add_typer(model, name="model")
_command("check", boards.check, board_commands)
_command("emulate", boards.emulate, board_commands)
app.add_typer(board_commands, name="boards")
_command("show", cache.show, cache_commands)
_command("clear", cache.clear, cache_commands)
app.add_typer(cache_commands, name="cache")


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


def run() -> None:
    log = logging.getLogger("phasewright")
    log.setLevel(logging.INFO)
    log.addHandler(NoticeHandler())
    for number in STOP_SIGNALS:
        if number == signal.SIGINT or signal.getsignal(number) is not signal.SIG_IGN:  # nohup
            signal.signal(number, _interrupt)
    if isinstance(sys.stdout, TextIOWrapper) and sys.stdout.errors == "strict":
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has every letter
    _refuse_stray_password(sys.argv)
    app(prog_name="phasewright")


def _refuse_stray_password(words: Sequence[str]) -> None:
    """Any other error would quote the word."""
    for before, word in pairwise(takewhile(lambda word: word != "--", words)):
        flag, value = word.partition("=")[::2] if word.startswith("--") else (before, word)
        if masked(value) != value and flag not in _MAY_HOLD_URLS:
            print(
                f"error: {masked(value)} looks like a storage: put --storage before it",
                file=sys.stderr,
            )
            sys.exit(2)


def _interrupt(*_: object) -> NoReturn:
    # Cleaning up is quick, and a second Ctrl-C would only cut off the report.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt
