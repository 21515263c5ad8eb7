"""The commands that run studies: `tune`, `resume` and `run`."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from ...evaluator.settings.measurement import Placement
from ..records.defaults import DEFAULT_STORAGE
from ..records.settings import Budget, Settings, with_programs, without_secrets
from . import options as flags
from .output import INTERRUPTED, print_json

if TYPE_CHECKING:
    from ..execution.launch import Launch
    from ..records.results import StudyResult


@flags.taking(Settings)
def tune(programs: flags.ProgramsOrBuild = None, json: flags.Json = False, **settings: Any) -> None:
    """Search for an order that beats the best standard level, and prove it."""
    checked = Settings.read(with_programs(programs, settings))
    with reading_the_catalogue(checked.llvm):
        from ..execution.launch import start as launch

    watch(checked.storage, json, partial(launch, checked))


@flags.taking(Budget, Placement)
def resume(
    name: flags.StudyName,
    storage: flags.Storage = DEFAULT_STORAGE,
    llvm: flags.Llvm = None,
    jobs: flags.Jobs = None,
    json: flags.Json = False,
    **settings: Any,
) -> None:
    """Carry on with a study or a comparison. A budget or boards replace the stored ones."""
    from ..execution.launch import resume as launch
    from ..storage import Storage
    from .comparisons import resume_comparison

    given = settings | {"storage": storage, "llvm": llvm, "jobs": jobs}
    with closing(Storage(storage)) as store:
        is_comparison = bool(store.comparison(name))
    if is_comparison:
        resume_comparison(name, given, json)
    else:
        watch(storage, json, partial(launch, name, given))


def run(
    file: Annotated[
        str, Argument(metavar="STUDY.toml", help="Settings and sweeps, or ghopper's YAML or JSON.")
    ],
    override: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A setting that beats the file's.")
    ] = None,
    storage: Annotated[str | None, flags.flag_of(Settings, "storage")] = None,
    llvm: flags.Llvm = None,
    jobs: flags.Jobs = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only check it and list its studies.")
    ] = False,
    json: flags.Json = False,
) -> None:
    """Run the studies of a file. Run it again to carry on."""
    from ..execution.launch import read_study_file, start_or_resume
    from ..inputs.study_file import read_overrides
    from .screens import show_sweep

    own = {"storage": storage, "llvm": llvm, "jobs": jobs}
    planned = read_study_file(file, own | read_overrides(override or []))
    if dry_run:
        rows = [
            {"study": each.name, "settings": without_secrets(each.to_json())} for each in planned
        ]
        return (
            print_json({"studies": rows}) if json else print(*(s.name for s in planned), sep="\n")
        )
    studies: list[StudyResult] = []
    for number, settings in enumerate(planned, 1):
        if len(planned) > 1:
            heading = f"\nStudy {number} of {len(planned)}: {settings.name}"
            print(heading, file=sys.stderr if json else sys.stdout, flush=True)
        studies.append(_watched(settings.storage, json, partial(start_or_resume, settings)))
        if studies[-1].interrupted:
            break
    if json:
        print_json({"studies": [study.to_json() for study in studies]})
    elif len(studies) > 1:
        show_sweep(studies)
    raise Exit(INTERRUPTED if studies[-1].interrupted else 0)


def watch(location: str, json: bool, launch: "Launch") -> None:
    study = _watched(location, json, launch)
    if json:
        print_json(study.to_json())
    if study.interrupted:
        raise Exit(INTERRUPTED)


def _watched(location: str, json: bool, launch: "Launch") -> "StudyResult":
    from ..storage import Storage
    from .live import LiveWatcher
    from .screens import show_result, show_study

    watcher = LiveWatcher((lambda _: None) if json else show_result)
    with closing(Storage(location)) as storage, closing(watcher):
        study = launch(storage, watcher)
    if not json:
        show_study(study, storage.shown, len(watcher.programs))
    return study


@contextmanager
def reading_the_catalogue(llvm: str | None) -> Iterator[None]:
    from ...evaluator.errors import PhasewrightError
    from ...evaluator.llvm.catalogue import load_catalogue
    from ...evaluator.llvm.toolchain import survey
    from ...evaluator.outcome import Failure

    def read() -> None:
        with suppress(PhasewrightError, Failure, OSError):  # the study meets it again, and tells
            if toolchain := survey(llvm)[0]:
                _ = load_catalogue(toolchain).knobs

    (thread := Thread(target=read, daemon=True)).start()
    yield
    thread.join()
