"""Start and resume studies. The command line and the Python API both come through here."""

from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ...evaluator.errors import InputError
from ...evaluator.files import user_path
from ..inputs.strategies import Objects
from ..inputs.study_file import StudyFile
from ..records.names import command_for
from ..records.results import StudyResult
from ..records.settings import Settings
from ..storage import Storage
from .driver import drive
from .plan import Plan, plan_again, plan_new, plan_resumed
from .watcher import Watcher

Launch = Callable[[Storage, Watcher], StudyResult]

_NO_OBJECTS = Objects()


def start(
    settings: Settings, storage: Storage, watcher: Watcher, objects: Objects = _NO_OBJECTS
) -> StudyResult:
    storage.check_writable()
    storage.names()  # a storage that is out of reach shows before any work
    plan = plan_new(settings, objects)
    if name := settings.name:
        storage.claim(name)
        if storage.is_taken(name):
            raise InputError(
                f"{storage.shown} already has a study '{name}'. Choose another name, or carry on "
                f"with: {command_for('resume', name, storage.shown)}"
            )
    return _drive(plan, storage, watcher)


def resume(
    name: str,
    given: Mapping[str, Any],
    storage: Storage,
    watcher: Watcher,
    objects: Objects = _NO_OBJECTS,
) -> StudyResult:
    """`given` may have `llvm`, `jobs` and a new budget."""
    storage.find(name)
    storage.check_writable()
    storage.claim(name)
    # Read again: until the claim, another driver could write.
    return _drive(
        plan_resumed(storage.find(name), {**given, "name": name}, objects), storage, watcher
    )


def start_or_resume(settings: Settings, storage: Storage, watcher: Watcher) -> StudyResult:
    """For a study file, which may be run again."""
    name = settings.name
    if name is None or name not in storage.entries():
        return start(settings, storage, watcher)
    storage.check_writable()
    storage.claim(name)
    return _drive(plan_again(storage.find(name), settings), storage, watcher)


def _drive(plan: Plan, storage: Storage, watcher: Watcher) -> StudyResult:
    settings = plan.settings
    if not settings.append_csv:
        return drive(plan, storage, watcher)
    from ..thesis.csv_writer import append_results, check_appendable

    check_appendable(path := user_path(settings.append_csv, settings.folder))
    study = drive(plan, storage, watcher)
    if study.name and not study.interrupted:
        append_results(storage, study.name, path, settings.labels)
    return study


def read_study_file(path: str | Path, overrides: Mapping[str, Any]) -> list[Settings]:
    """Its studies. All are checked now, so that the last cannot fail on a typo hours later."""
    file = StudyFile(path, overrides)
    with file.blamed():
        storage = Storage(file.studies[0].storage)
    with closing(storage):
        stored = storage.entries()
        for settings in file.studies:
            with file.blamed(settings.strategy):
                if settings.name in stored:
                    plan_again(storage.find(settings.name), settings)
                else:
                    plan_new(settings, Objects())
    return file.studies
