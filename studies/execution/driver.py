"""Drive a planned study to its end: search, confirm and store each of its entries in turn."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache, partial
from importlib.metadata import version

from ...evaluator.build.workbench import Workbench
from ...evaluator.errors import IdleKernel, InputError, PhasewrightError
from ...evaluator.host.interrupts import uninterrupted
from ...evaluator.measure.suite import Suite
from ...evaluator.settings.measurement import Placement
from ...evaluator.targets.target import is_emulated
from ...operators import SearchSpace
from ...operators.subspaces import without
from ...search.learning.model import Model
from ..inputs.model_files import packed
from ..inputs.models import known_for
from ..inputs.programs import Resolved, combine
from ..records.codec import decode
from ..records.header import Header, LlvmRecord, Member
from ..records.names import command_for, default_name, group_name
from ..records.results import Result, StudyResult
from ..records.settings import Settings
from ..storage import Entry, Storage
from ..storage.entry import MODEL, RESULT, SPACE
from ..storage.spaces import space_to_json
from .benches import bench_for, evaluator_for
from .plan import Plan, plan_for
from .provenance import graph_facts, machine_facts, member_of, orders_facts
from .tuning import Tuning
from .watcher import Watcher

log = logging.getLogger(__name__)


def drive(plan: Plan, storage: Storage, watcher: Watcher) -> StudyResult:
    """The study's name, if it has one yet, must be claimed. Ctrl-C sets `interrupted`."""
    with watched_bench(plan, watcher) as bench:
        driver = Driver(bench, plan, storage, watcher)
        try:
            watcher.begin(driver.begin())
            for name in driver.check_programs(leave_out=True):
                driver.run(name)
        except KeyboardInterrupt:
            with uninterrupted():
                return driver.result(interrupted=True)
        except (PhasewrightError, OSError):
            if driver.trials and driver.name:
                again = command_for("resume", driver.name, storage.shown)
                log.info(
                    "The trials so far are stored as '%s'. To carry on: %s", driver.name, again
                )
            raise
        return driver.result(interrupted=False)


@contextmanager
def watched_bench(plan: Plan, watcher: Watcher) -> Iterator[Workbench]:
    with bench_for(plan.settings, plan.toolchain, plan.settings.jobs) as bench:
        if device := bench.target.device:
            watcher.boards(bench.target.states, device.emulated)
        yield bench


class Driver:
    """Call `begin`, and then `run` for each name that it gives. Drivers may share a bench."""

    def __init__(self, bench: Workbench, plan: Plan, storage: Storage, watcher: Watcher) -> None:
        self._bench = bench
        self._plan = plan_for(plan, bench)
        self._settings = plan.settings
        self._storage = storage
        self._watcher = watcher
        self._name = plan.settings.name
        self._entries = {entry.program: entry for entry in plan.entries}
        self._groups: dict[str, Sequence[Resolved]] = {}
        self._ready: dict[str, Suite] = {}
        self._members: dict[str, Member] = {}
        self._model = lru_cache(maxsize=1)(self._known_model)
        self._results: list[Result] = []
        self._tuning: Tuning | None = None
        self._old_trials = 0
        self._started = time.monotonic()

    def begin(self) -> list[str]:
        """The names of the searches: one for each program, or one for all."""
        plan = self._plan
        programs = plan.programs if plan.entries else combine(plan.programs, self._bench)
        groups = [programs] if self._settings.shared else [[each] for each in programs]
        self._groups = {group_name([each.program.name for each in g]): g for g in groups}
        plan.strategy.objects.check_searches(len(groups))
        for name in self._groups if plan.model else ():  # leaving out may leave it nothing
            plan.strategy.make(plan.space, self._settings, known := self._model(name))
            if plan.model and known and plan.model.has("winners") and not known.has("winners"):
                log.warning(
                    "%s gets no winners from the model: all come from what is left out, or from "
                    "studies that learned from it. Train on studies run with --model none.",
                    name,
                )
        self._members = {each.program.name: member_of(each) for each in programs}
        return list(self._groups)

    def check_programs(self, leave_out: bool = False) -> list[str]:
        """The user's own may be at fault, which should show before the first trial.

        With `leave_out`, a kernel that cannot be checked spoils no others. Returns those to run.
        """
        idle: list[str] = []
        for name, group in self._groups.items():
            try:
                if not all(each.bundled for each in group) and not self._finished(name):
                    self._ready[name] = self._prepare(name)
            except IdleKernel as error:
                if not leave_out or len(idle) + 1 == len(self._groups):
                    raise
                log.warning("Leaving out %s: %s", name, error)
                idle.append(name)
        names = [name for name in self._groups if name not in idle]
        if idle and not self._plan.entries:
            self._groups = {name: self._groups[name] for name in names}
            self._members = {name: each for name, each in self._members.items() if name not in idle}
        if idle:
            self._watcher.begin(names)
        return names

    def run(self, name: str) -> None:
        if result := self._finished(name):
            self._update_headers()
            self._old_trials += result.tally.trials
            self._report(result)
            return
        suite = self._ready.pop(name, None) or self._prepare(name)
        with ExitStack() as stack:
            for evaluator in suite.evaluators.values():
                stack.enter_context(evaluator)
            self._tune(suite)

    @property
    def name(self) -> str | None:
        """The study's, once any of it is stored."""
        return self._name if self._entries else None

    @property
    def trials(self) -> int:
        finished = sum(result.tally.trials for result in self._results)
        return finished + (self._tuning.trials if self._tuning else 0)

    def result(self, interrupted: bool) -> StudyResult:
        return StudyResult(
            self.name,
            self._results,
            self.trials,
            self.trials - self._old_trials,
            time.monotonic() - self._started,
            interrupted,
            self._tuning.best_so_far() if self._tuning else None,
            is_emulated(self._bench.target.device) or any(r.emulated for r in self._results),
        )

    def _finished(self, name: str) -> Result | None:
        entry = self._entries.get(name)
        return (
            entry.result
            if entry and self._storage.is_finished(entry, self._settings.budget)
            else None
        )

    def _prepare(self, name: str) -> Suite:
        group = self._groups[name]
        settings, entry, evaluators = self._settings, self._entries.get(name), []
        for program in (each.program for each in group):
            which = f" of {program.name}" if len(group) > 1 else ""
            self._show_progress(name)
            if not program.graph.command:  # which has stages of its own
                self._bench.progress.stage(f"measuring the standard levels{which}")
            earlier = entry.header.footing(program.name) if entry else None
            seconds = settings.budget.time
            evaluators.append(evaluator_for(settings, self._bench, program, earlier, None, seconds))
        return Suite(name, evaluators)

    def _show_progress(self, name: str) -> None:
        self._bench.progress.show = partial(self._watcher.stage, name)

    def _tune(self, suite: Suite) -> None:
        self._show_progress(suite.name)
        plan = replace(self._plan, space=self._space(suite), model=self._model(suite.name))
        place = list(self._groups).index(suite.name)
        with uninterrupted():
            self._update_headers(changing=suite.name)
            entry = self._entries.get(suite.name) or self._create(suite)
            tuning = Tuning(suite, plan, place, self._storage, entry, self._watcher)
            self._tuning, self._old_trials = tuning, self._old_trials + tuning.trials
        tally = tuning.search()
        if (earlier := entry.result) and earlier.tally.trials == tally.trials:
            result = replace(earlier, tally=tally)  # the same trials get no second verdict
        else:
            result = tuning.conclude(tally)
        with uninterrupted():
            self._storage.set(entry, RESULT, result.to_json())
            self._tuning = None
            self._report(result)

    def _report(self, result: Result) -> None:
        self._bench.progress.rest()
        self._results.append(result)
        self._watcher.finished(result)

    def _space(self, suite: Suite) -> SearchSpace:
        try:
            return (
                without(self._plan.space, suite.forbidden) if suite.forbidden else self._plan.space
            )
        except ValueError as error:
            turned_off = ", ".join(sorted(suite.forbidden))
            raise InputError(
                f"the flags turn off {turned_off}, and then the search {error}"
            ) from None

    def _known_model(self, name: str) -> Model | None:
        programs, model = [each.program for each in self._groups[name]], self._plan.model
        return model and known_for(programs, model, self._settings.leave_out)

    def _create(self, suite: Suite) -> Entry:
        plan, first = self._plan, next(iter(self._entries.values()), None)
        model, settings = self._model(suite.name), self._stored_settings()
        wanted = default_name(list(self._members), settings)
        self._name = self._name or self._storage.claim_unused(wanted)
        of_the_study = (
            first.header
            if first
            else Header(
                study=self._name,
                program=suite.name,
                programs=list(self._groups),
                members=self._members,
                settings=settings,
                strategy=plan.strategy.record,
                stored_at=str(self._storage.file) if self._storage.file else None,
                graph=graph_facts(settings),
                orders=orders_facts(settings),
                llvm=decode(LlvmRecord, plan.toolchain.to_json(), "LLVM"),
                board=suite.bench.target.device,
                earlier=plan.earlier,
            )
        )
        header = replace(
            of_the_study,
            program=suite.name,
            version=version("phasewright"),
            started=datetime.now(UTC).isoformat(timespec="seconds"),
            machine=machine_facts(),
            baselines=suite.levels,
            references={
                name: e.baselines.footing.reference for name, e in suite.evaluators.items()
            },
            profiles={
                name: dict(own)
                for name, each in suite.evaluators.items()
                if (own := each.baselines.footing.profiles)
            },
            taught_by=sorted(model.families) if model else [],
        )
        once = {} if first else {SPACE: space_to_json(plan.space)}
        once |= {MODEL: packed(plan.model)} if once and plan.model else {}
        self._entries[suite.name] = entry = self._storage.create(header, once)
        return entry

    def _stored_settings(self) -> Settings:
        """Only the budget and the boards follow a resumed study's."""
        first = self._plan.entries[0].settings if self._plan.entries else self._settings
        return first.changed(**vars(self._settings.budget), **vars(Placement.of(self._settings)))

    def _update_headers(self, changing: str | None = None) -> None:
        """The first entry's settings are the study's. One that is `changing` is upgraded."""
        settings = self._stored_settings()
        for name, entry in self._entries.items():
            outdated = name == changing and not entry.is_current
            if outdated or entry.settings.to_json() != settings.to_json():
                self._entries[name] = self._storage.set_header(
                    entry, replace(entry.header, settings=settings)
                )
