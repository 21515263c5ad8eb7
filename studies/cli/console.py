"""A Python prompt over stored studies."""

import ast
import code
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import pandas as pd

from ..analysis.frames import frames_of
from ..analysis.searches import read_studies

_BANNER = """\
trials    {trials:,} rows: each trial, as it was measured
speedups  the same rows: the best level over the trial in each metric, unconfirmed
results   {results:,} rows: each program's best in its objective, with its verdict
levels    {levels:,} rows: the standard levels
pd        pandas"""


def interact(names: Sequence[str], location: str) -> None:
    studies = dict.fromkeys(each for named in read_studies(names, location) for each in named)
    frames = frames_of(list(studies))
    scope: dict[str, Any] = {**frames, "pd": pd, "__name__": "__main__"}
    if not sys.stdin.isatty():  # a script, whose errors must show in the exit status
        _run_script(scope)
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with suppress(ImportError):
        import readline
        import rlcompleter

        readline.set_completer(rlcompleter.Completer(scope).complete)
        readline.parse_and_bind("tab: complete")
    banner = _BANNER.format(**{name: len(frame) for name, frame in frames.items()})
    code.interact(banner, local=scope, exitmsg="")


def _run_script(scope: dict[str, Any]) -> None:
    """As at the prompt, the value of an expression is printed."""
    try:
        for statement in ast.parse(sys.stdin.read(), "<stdin>").body:
            exec(compile(ast.Interactive([statement]), "<stdin>", "single"), scope)
    except Exception as error:
        traceback.print_exception(
            error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
        )
        sys.exit(1)
