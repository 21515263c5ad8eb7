"""Run a comparison's studies, a program at a time and taking turns."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ...evaluator.errors import InputError, PhasewrightError
from ..inputs.programs import resolve
from ..inputs.strategies import Objects
from ..records.names import command_for, default_name, numbered
from ..records.results import Result
from ..records.settings import Inputs, overridden
from ..storage import Storage
from ..storage.storage import members_of, readable
from .contest import Contest
from .driver import Driver, watched_bench
from .plan import Plan, plan_again, plan_new
from .watcher import Watcher

log = logging.getLogger(__name__)


def start(contest: Contest, storage: Storage, watcher: Watcher) -> str:
    """Run it, or carry on with the stored one that it repeats. Returns its name."""
    storage.check_writable()
    name = contest.settings.name or _default_name(contest, storage)
    storage.claim(name)
    if stored := storage.comparison(name):
        before = Contest.from_json(name, stored)
        if departures := contest.departures(before):
            raise InputError(
                f"the stored comparison '{name}' is another one ({'; '.join(departures)}): "
                "choose another name"
            )
        contest = contest.changed(outstanding=before.settings.outstanding)
    elif storage.is_taken(name) or members_of(name, storage.names()):
        raise InputError(f"{storage.shown} already has a study '{name}': choose another name")
    _run(contest.changed(name=name), storage, watcher)
    return name


def resume(name: str, given: Mapping[str, Any], storage: Storage, watcher: Watcher) -> str:
    """`given` may have `llvm`, `jobs`, boards and a larger budget."""
    stored = Contest.from_json(name, storage.comparison(name) or {})
    before = stored.settings
    if members := members_of(name, storage.entries()):
        # They know which LLVM they used, and where their programs are now.
        before = before.changed(llvm=None, folder=storage.find(members[0])[0].folder)
    elif before.llvm and not before.llvm.replace(".", "").isdigit() and not given.get("llvm"):
        raise InputError(f"'{name}' names a folder of LLVM, and has not begun: give --llvm")
    elif not Path(before.folder).is_dir():
        before = before.changed(folder=None)
    settings = overridden(before, {**given, "name": name})
    return start(replace(stored, settings=settings), storage, watcher)


def _default_name(contest: Contest, storage: Storage) -> str:
    """The same command finds its comparison again."""
    settings, taken = contest.settings, storage.names()
    programs = [each.program.name for each in resolve(Inputs.of(settings))]
    stem = (
        default_name(programs, settings) if len(programs) == 1 else Path(settings.programs[0]).stem
    )

    def serves(name: str) -> bool:
        if not (stored := storage.comparison(name)):
            return name not in taken and not members_of(name, taken)
        before = Contest.from_json(name, stored)
        return before.settings.budget == settings.budget and not contest.departures(before)

    more = f"-and-{len(settings.programs) - 1}-more" * (len(settings.programs) > 1)
    return next(filter(serves, numbered(f"compare-{stem}{more}")))


def _run(contest: Contest, storage: Storage, watcher: Watcher) -> None:
    name, plans = str(contest.settings.name), _plans(contest, storage)
    first = plans[0][0]
    contest = contest.changed(outstanding=first.settings.outstanding)
    labels, turn = [each.label for each in contest.sides], _Turn(watcher)
    with watched_bench(first, watcher) as bench:
        rounds = [[Driver(bench, plan, storage, turn) for plan in repeat] for repeat in plans]
        for driver in chain.from_iterable(rounds):
            programs = driver.begin()
        runs = {
            f"{program}, {labels[place]}, repeat {repeat + 1}": (rounds[repeat][place], program)
            for repeat, program, place in turns(contest.repeats, programs, len(labels))
        }
        watcher.begin(list(runs))
        turn.label = next(iter(runs))
        rounds[0][0].check_programs()
        storage.set_comparison(name, contest.to_json())
        try:
            for label, (driver, program) in runs.items():
                turn.label = label
                driver.run(program)
        except (KeyboardInterrupt, PhasewrightError, OSError):
            again = command_for("resume", name, storage.shown)
            log.info("The runs so far are stored as '%s'. To carry on: %s", name, again)
            raise


def turns(repeats: int, programs: Sequence[str], contenders: int) -> list[tuple[int, str, int]]:
    """Each run's repeat, program and contender.

    All search one program back to back. Who goes first changes with each program and repeat, and
    every other repeat goes backwards, so that drift favours nobody.
    """
    return [
        (repeat, program, (number + repeat + step * (-1) ** repeat) % contenders)
        for repeat in range(repeats)
        for number, program in enumerate(programs)
        for step in range(contenders)
    ]


def _plans(contest: Contest, storage: Storage) -> list[list[Plan]]:
    """For each repeat and contender. All are checked before the first starts."""
    stored = storage.entries()
    begun = [name for name in contest.studies() if name in stored]
    if begun and not contest.settings.llvm:
        contest = contest.changed(llvm=stored[begun[0]][0].header.llvm.choice)
    plans: list[list[Plan]] = [[] for _ in range(contest.repeats)]
    for repeat, own in enumerate(plans):
        for settings in (contest.study(each, repeat) for each in contest.sides):
            if entries := stored.get(str(settings.name)):
                own.append(plan_again(readable(str(settings.name), entries), settings))
            else:
                own.append(plan_new(settings, Objects()))
    return plans


class _Turn(Watcher):
    """To whoever watches a comparison, each run is a program."""

    def __init__(self, watcher: Watcher) -> None:
        self.label = ""
        self._watcher = watcher

    def stage(self, program: str, activity: str) -> None:
        self._watcher.stage(self.label, activity)

    def trial(self, program: str, trials: int, share: float, best: float) -> None:
        self._watcher.trial(self.label, trials, share, best)

    def finished(self, result: Result) -> None:
        self._watcher.finished(replace(result, program=self.label))
