"""The `compare` command."""

import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ..inputs.defaults import DEFAULT_REPEATS, DEFAULT_STORAGE, DEFAULT_TARGET
from ..inputs.mistakes import SettingError
from ..inputs.urls import masked
from ..planning.naming import command
from . import options as flags
from .output import print_json

if TYPE_CHECKING:
    from ..driving.progress import Watcher
    from ..results import Result
    from ..storage import Storage


@flags.taking(flags.LEARNING, flags.BUDGET, flags.SPACE, flags.MEASURING)
def compare(
    programs: Annotated[
        list[str],
        Argument(
            metavar="PROGRAM...|NAME...",
            help="Programs, as for tune. Without --strategies: stored studies or sweeps.",
        ),
    ],
    strategies: Annotated[
        list[str] | None, flags.option("Run these against each other.", metavar="A,B")
    ] = None,
    repeats: Annotated[int | None, flags.option("Seeds for each.", shown=DEFAULT_REPEATS)] = None,
    strategy_settings: Annotated[
        list[str] | None,
        Option("--set", metavar="[STRATEGY.]NAME=VALUE", help="A setting of the strategies."),
    ] = None,
    objective: flags.Objectives = None,
    target_speedup: flags.Target = DEFAULT_TARGET,
    shared: flags.Shared = False,
    seed: flags.Seed = None,
    explain: flags.Explain = True,
    name: Annotated[str | None, flags.option("Its name.", shown="compare-PROGRAM")] = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    jobs: flags.Jobs = None,
    batch: flags.Batch = None,
    outstanding: flags.Outstanding = None,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Say which search is better, by how much, and whether that is real."""
    given = flags.given(locals())
    for key in ("strategies", "repeats", "target_speedup"):
        del given[key]
    from ..comparing.contest import Contest
    from ..comparing.running import start
    from ..inputs.settings import check_target

    check_target(target_speedup)
    if strategies is not None:
        contest = Contest.read(given, strategies, DEFAULT_REPEATS if repeats is None else repeats)
        programs = [_watched(storage, partial(start, contest))]
    else:
        del given["programs"], given["storage"]
        given |= {"repeats": repeats, "explain": not explain}
        for key in (k for k, v in given.items() if v is not None and v is not False):
            raise SettingError([key], "is for running a comparison, which needs --strategies")
    _show(programs, storage, target_speedup, json)


def resume_comparison(name: str, given: Mapping[str, Any], json: bool) -> None:
    from ..comparing.running import resume

    _watched(given["storage"], partial(resume, name, given))
    _show([name], given["storage"], DEFAULT_TARGET, json)


def _watched(location: str, launch: Callable[["Storage", "Watcher"], str]) -> str:
    from ..storage import Storage
    from .live import LiveWatcher

    def note(result: "Result") -> None:
        print(f"{result.program}: {result.verdict}, {result.speedup:.3f}x", file=sys.stderr)

    with closing(Storage(location)) as storage, closing(LiveWatcher(note)) as watcher:
        return launch(storage, watcher)


def _show(names: list[str], location: str, target_speedup: float, json: bool) -> None:
    from ..comparing.judging import compare_stored
    from .findings import show_comparison

    comparison = compare_stored(names, location, target_speedup)
    if json:
        print_json(comparison.to_json())
        return
    show_comparison(comparison)
    if len(names) == 1:
        print(f"For the figures: {command('report', names[0], masked(location))}")
