"""What the command line does, from Python. Bad input raises `InputError`."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from ..graphs import PhaseGraph
from ..search.protocol import StrategyFactory
from . import launching
from .frames import Study
from .keywords import MeasuringKeywords, ResumingKeywords, StudyKeywords
from .listing import COLUMNS, study_rows
from .progress import Watcher
from .rebuild import Rebuilt, rebuild
from .settings import DEFAULT_STORAGE, Measuring, Order, Settings
from .single import Evaluation, evaluate_order
from .storage import Storage
from .strategies import Objects, Sampler, name_of
from .study_file import read_study_file

Programs = str | Path | Sequence[str | Path]


def tune(
    programs: Programs,
    *,
    strategy: str | StrategyFactory = "auto",
    sampler: Sampler | None = None,
    graph: str | Path | PhaseGraph | None = None,
    watcher: Watcher | None = None,
    **settings: Unpack[StudyKeywords],
) -> Study:
    """Run a new study. `sampler` takes TPE's place in the strategy `tpe`.

    Ctrl-C raises KeyboardInterrupt once the trials so far are stored.
    """
    objects = Objects(
        None if isinstance(strategy, str) else strategy,
        sampler,
        graph if isinstance(graph, PhaseGraph) else None,
    )
    name = strategy if isinstance(strategy, str) else name_of(strategy)
    source = "(from Python)" if objects.graph else graph
    checked = Settings.read({"programs": programs, "strategy": name, "graph": source, **settings})
    return _launched(checked.storage, watcher, partial(launching.start, checked, objects=objects))


def resume(
    name: str,
    *,
    storage: str | Path = DEFAULT_STORAGE,
    llvm: str | int | Path | None = None,
    jobs: int | None = None,
    strategy: StrategyFactory | None = None,
    sampler: Sampler | None = None,
    watcher: Watcher | None = None,
    **changes: Unpack[ResumingKeywords],
) -> Study:
    """Carry on. A budget or boards replace the stored ones. Give `tune`'s objects again."""
    if unknown := changes.keys() - ResumingKeywords.__annotations__.keys():
        raise TypeError(f"resume() got an unexpected keyword argument {min(unknown)!r}")
    given, objects = {"llvm": llvm, "jobs": jobs, **changes}, Objects(strategy, sampler)
    return _launched(str(storage), watcher, partial(launching.resume, name, given, objects=objects))


def run(
    file: str | Path,
    *,
    storage: str | Path | None = None,
    llvm: str | int | Path | None = None,
    jobs: int | None = None,
    watcher: Watcher | None = None,
) -> list[Study]:
    """Run, or carry on with, every study of a study file."""
    planned = read_study_file(file, {"storage": storage, "llvm": llvm, "jobs": jobs})
    return [_launched(s.storage, watcher, partial(launching.start_or_resume, s)) for s in planned]


def load(name: str, *, storage: str | Path = DEFAULT_STORAGE) -> Study:
    """Read a stored study. Nothing is compiled or run."""
    return Study(name, str(storage))


def list_studies(*, storage: str | Path = DEFAULT_STORAGE) -> pd.DataFrame:
    return pd.DataFrame(study_rows(str(storage)), columns=list(COLUMNS))


def build(
    name: str,
    output: str | Path,
    *,
    program: str | None = None,
    pick: str | int | None = None,
    storage: str | Path = DEFAULT_STORAGE,
    llvm: str | None = None,
) -> Rebuilt:
    """Rebuild a study's winner and check it. `pick` is `fastest`, `smallest` or a number."""
    with closing(Storage(str(storage))) as store:
        return rebuild(
            store, name, Path(output), program, None if pick is None else str(pick), llvm
        )


def evaluate(
    programs: Programs,
    passes: str | Sequence[str],
    *,
    frontend: str | None = None,
    codegen: int | None = None,
    options: Mapping[str, Any] | None = None,
    **settings: Unpack[MeasuringKeywords],
) -> Evaluation:
    """Build one order, check it and measure it beside the standard levels."""
    given = {"passes": passes, "frontend": frontend, "codegen": codegen, "option": options}
    return evaluate_order(Measuring.read({"programs": programs, **settings}), Order.read(given))


def _launched(location: str, watcher: Watcher | None, launch: launching.Launch) -> Study:
    with closing(Storage(location)) as storage:
        study = launch(storage, watcher or Watcher())
    if study.interrupted or study.name is None:
        raise KeyboardInterrupt
    return Study(study.name, location)
