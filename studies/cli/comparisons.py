"""The `compare` command."""

import sys
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from ...evaluator.settings.mistakes import SettingError
from ...evaluator.settings.urls import masked
from ..records.defaults import DEFAULT_REPEATS, DEFAULT_STORAGE, DEFAULT_TARGET, NOT_SHARED
from ..records.names import command_for
from ..records.settings import Settings, check_target
from . import options as flags
from .output import print_json

if TYPE_CHECKING:
    from ..execution.watcher import Watcher
    from ..records.results import Result
    from ..storage import Storage


@flags.taking(Settings, but=NOT_SHARED)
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
    target_speedup: flags.TargetSpeedup = DEFAULT_TARGET,
    name: Annotated[str | None, flags.option("Its name.", shown="compare-PROGRAM")] = None,
    storage: flags.Storage = DEFAULT_STORAGE,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Say which search is better, by how much, and whether that is real."""
    from ..execution.contest import Contest
    from ..execution.tournament import start

    check_target(target_speedup)
    settings |= {"strategy_settings": strategy_settings, "name": name}
    if strategies is not None:
        given = settings | {"programs": programs, "storage": storage}
        contest = Contest.read(given, strategies, DEFAULT_REPEATS if repeats is None else repeats)
        programs = [_watched(storage, partial(start, contest))]
    else:
        for key in (k for k, v in (settings | {"repeats": repeats}).items() if v is not None):
            raise SettingError([key], "is for running a comparison, which needs --strategies")
    _show(programs, storage, target_speedup, json)


def resume_comparison(name: str, given: Mapping[str, Any], json: bool) -> None:
    from ..execution.tournament import resume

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
    from ..analysis.comparison import compare_studies
    from .findings import show_comparison

    comparison = compare_studies(names, target_speedup=target_speedup, storage=location)
    if json:
        print_json(comparison.to_json())
        return
    show_comparison(comparison)
    if len(names) == 1:
        print(f"For the figures: {command_for('report', names[0], masked(location))}")
