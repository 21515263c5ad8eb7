"""Start and resume studies. The command line and the Python API both come through here."""

from collections.abc import Callable, Mapping
from typing import Any

from ...evaluator.errors import InputError
from ...evaluator.program import user_path
from ..inputs.settings import Settings
from ..planning.naming import OF_COMPARISON, command
from ..planning.plan import Plan, plan_again, plan_new, plan_resumed
from ..planning.strategies import Objects
from ..results import StudyResult
from ..storage import Storage
from .driver import drive
from .progress import Watcher

Launch = Callable[[Storage, Watcher], StudyResult]

_NO_OBJECTS = Objects()


def start(
    settings: Settings, storage: Storage, watcher: Watcher, objects: Objects = _NO_OBJECTS
) -> StudyResult:
    storage.check_writable()
    storage.names()  # a storage that is out of reach shows before any work
    plan = plan_new(settings, objects)
    if name := settings.name:
        claim(name, storage)
        if storage.is_taken(name):
            raise InputError(
                f"{storage.shown} already has a study '{name}'. Choose another name, or carry on "
                f"with: {command('resume', name, storage.shown)}"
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
    claim(name, storage)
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
    claim(name, storage)
    return _drive(plan_again(storage.find(name), settings), storage, watcher)


def _drive(plan: Plan, storage: Storage, watcher: Watcher) -> StudyResult:
    settings = plan.settings
    if not settings.append_csv:
        return drive(plan, storage, watcher)
    from ..thesis.csv_writing import append_results, check_appendable

    check_appendable(path := user_path(settings.append_csv, settings.folder))
    study = drive(plan, storage, watcher)
    if study.name and not study.interrupted:
        append_results(storage, study.name, path, settings.labels)
    return study


def claim(name: str, storage: Storage) -> None:
    """A comparison's lock covers its studies."""
    head = name.rpartition(OF_COMPARISON)[0]
    if not storage.claim(head if head and storage.comparison(head) else name):
        raise InputError(f"the study '{name}' is already running: another driver has its lock")
