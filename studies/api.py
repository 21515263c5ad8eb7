"""The Python functions that take a study's settings as keywords. Bad input raises `InputError`."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from ..evaluator.files import user_path
from ..evaluator.llvm.toolchain import Llvm
from ..evaluator.settings.measurement import Placement
from ..evaluator.settings.spelling import several
from ..graphs import PhaseGraph
from ..search.protocol import StrategyFactory
from .analysis.comparison import compare_studies
from .analysis.frames import Study
from .analysis.standings import Comparison
from .delivery.reduction import Reduction, reduce_order
from .execution import launch, tournament
from .execution.contest import Contest
from .execution.evaluation import Evaluation, evaluate_order, features_after
from .execution.watcher import Watcher
from .inputs.strategies import Objects, OptunaSampler, name_of
from .keywords import keywords_of
from .learning.collection import collection
from .learning.description import Description
from .learning.trainer import train
from .records.defaults import (
    DEFAULT_MODEL,
    DEFAULT_REPEATS,
    DEFAULT_STORAGE,
    DEFAULT_TARGET,
)
from .records.settings import Budget, Measurement, Order, Settings, check_target, with_programs
from .storage import Storage

Programs = str | Path | Sequence[str | Path]


@keywords_of(Settings)
def tune(
    programs: Programs | None = None,
    *,
    strategy: str | StrategyFactory = "auto",
    sampler: OptunaSampler | None = None,
    graph: str | Path | PhaseGraph | None = None,
    watcher: Watcher | None = None,
    **settings: Any,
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
    checked = Settings.read(
        with_programs(programs, {"strategy": name, "graph": source, **settings})
    )
    return _launched(checked.storage, watcher, partial(launch.start, checked, objects=objects))


@keywords_of(Budget, Placement)
def resume(
    name: str,
    *,
    storage: str | Path = DEFAULT_STORAGE,
    llvm: Llvm = None,
    jobs: int | None = None,
    strategy: StrategyFactory | None = None,
    sampler: OptunaSampler | None = None,
    watcher: Watcher | None = None,
    **changes: Any,
) -> Study:
    """Carry on. A budget or boards replace the stored ones. Give `tune`'s objects again."""
    if unknown := changes.keys() - {*Budget.declared(), *Placement.declared()}:
        raise TypeError(f"resume() got an unexpected keyword argument {min(unknown)!r}")
    given, objects = {"llvm": llvm, "jobs": jobs, **changes}, Objects(strategy, sampler)
    return _launched(str(storage), watcher, partial(launch.resume, name, given, objects=objects))


def run(
    file: str | Path,
    *,
    storage: str | Path | None = None,
    llvm: Llvm = None,
    jobs: int | None = None,
    override: Mapping[str, Any] | None = None,
    watcher: Watcher | None = None,
) -> list[Study]:
    """Run, or carry on with, every study of a study file. `override` beats its settings."""
    own = {"storage": storage, "llvm": llvm, "jobs": jobs}
    planned = launch.read_study_file(file, {**own, **(override or {})})
    return [_launched(s.storage, watcher, partial(launch.start_or_resume, s)) for s in planned]


@keywords_of(Measurement)
def evaluate(
    programs: Programs,
    passes: str | Sequence[str],
    *,
    frontend: str | None = None,
    codegen: int | None = None,
    options: Mapping[str, Any] | None = None,
    file: str | None = None,
    **settings: Any,
) -> Evaluation:
    """Build one order, check it and measure it beside the standard levels."""
    given = {"passes": passes, "frontend": frontend, "codegen": codegen, "option": options}
    return evaluate_order(
        Measurement.read({"programs": programs, **settings}), Order.read(given), file
    )


@keywords_of(Settings, but=["strategy"])
def compare(
    programs: Programs,
    strategies: str | Sequence[str],
    *,
    repeats: int = DEFAULT_REPEATS,
    target_speedup: float = DEFAULT_TARGET,
    graph: str | Path | None = None,
    watcher: Watcher | None = None,
    **settings: Any,
) -> Comparison:
    """Run strategies against each other. The same call carries on with it."""
    check_target(target_speedup)
    contest = Contest.read({"programs": programs, "graph": graph, **settings}, strategies, repeats)
    with closing(Storage(contest.settings.storage)) as storage:
        name = tournament.start(contest, storage, watcher or Watcher())
    return compare_studies(name, target_speedup=target_speedup, storage=contest.settings.storage)


@keywords_of(Measurement)
def reduce(
    programs: Programs,
    passes: str | Sequence[str],
    *,
    frontend: str | None = None,
    codegen: int | None = None,
    options: Mapping[str, Any] | None = None,
    output: str | Path | None = None,
    **settings: Any,
) -> Reduction:
    """Shrink an order that fails, and write the files for a bug report into the folder `output`."""
    given = {"passes": passes, "frontend": frontend, "codegen": codegen, "option": options}
    checked = Measurement.read({"programs": programs, **settings})
    return reduce_order(checked, Order.read(given), Path(output) if output else None)


@keywords_of(Measurement)
def features(
    programs: Programs,
    passes: str | Sequence[str] = "",
    *,
    frontend: str | None = None,
    options: Mapping[str, Any] | None = None,
    **settings: Any,
) -> dict[str, float]:
    """Of one program after an order: from its IR, and from an instrumented run."""
    given = {"passes": passes, "frontend": frontend, "option": options}
    return features_after(Measurement.read({"programs": programs, **settings}), Order.read(given))


@keywords_of(Settings, but=["strategy", "graph"])
def collect(programs: Programs, *, watcher: Watcher | None = None, **settings: Any) -> Study:
    """Measure every order of some genes, with features. The same call carries on with it."""
    checked = collection({"programs": programs, **settings})
    return _launched(checked.storage, watcher, partial(launch.start_or_resume, checked))


@keywords_of(Placement)
def train_model(
    names: str | Sequence[str],
    output: str | Path = DEFAULT_MODEL,
    *,
    objective: str | None = None,
    storage: str | Path = DEFAULT_STORAGE,
    llvm: Llvm = None,
    jobs: int | None = None,
    watcher: Watcher | None = None,
    **placement: Any,
) -> Description:
    """Learn from stored studies, and write the model."""
    given = {"objective": objective, "llvm": llvm, "jobs": jobs, **placement}
    path = user_path(str(output))
    return Description(train(several(names), path, str(storage), given, watcher or Watcher()))


def _launched(location: str, watcher: Watcher | None, begin: launch.Launch) -> Study:
    with closing(Storage(location)) as storage:
        study = begin(storage, watcher or Watcher())
    if study.interrupted or study.name is None:
        raise KeyboardInterrupt
    return Study(study.name, location)
