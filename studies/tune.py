"""A whole study: check the programs, then search, confirm and store each in turn."""

import logging
import re
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..evaluator.errors import InputError, PhasewrightError, suggestion
from ..evaluator.evaluator import Evaluator
from ..evaluator.llvm.toolchain import find_toolchain
from ..evaluator.workbench import Workbench
from ..search import STRATEGIES
from .finish import best_so_far, finish
from .interrupts import uninterrupted
from .loop import Search
from .programs import Resolved, combine, resolve, unused_name
from .progress import Watcher
from .provenance import provenance
from .results import Result, StudyResult, levels_json
from .settings import Inputs, Settings
from .storage import Storage

log = logging.getLogger(__name__)


def tune(
    inputs: Inputs,
    settings: Settings,
    storage: Storage,
    *,
    name: str | None = None,
    llvm: str | None = None,
    jobs: int | None = None,
    watcher: Watcher | None = None,
) -> StudyResult:
    """Ctrl-C ends the study early, with `interrupted` set in what is returned."""
    if settings.strategy not in STRATEGIES:
        hint = suggestion(settings.strategy, STRATEGIES) or f" There are: {', '.join(STRATEGIES)}."
        raise InputError(f"no strategy is called '{settings.strategy}'.{hint}")
    programs = resolve(inputs)
    storage.check_writable()
    if name is not None:
        _check_name(name, storage)
    with Workbench(find_toolchain(llvm), jobs) as bench:
        study = _Study(bench, settings, storage, watcher or Watcher(), name)
        try:
            study.run(combine(programs, bench), inputs)
        except KeyboardInterrupt:
            with uninterrupted():
                return study.result(interrupted=True)
        except (PhasewrightError, OSError):
            if (partial_result := study.result(interrupted=True)).name:
                log.info("The trials so far are stored as '%s'", partial_result.name)
            raise
        return study.result(interrupted=False)


def _check_name(name: str, storage: Storage) -> None:
    if not re.fullmatch(r"[^/\x00-\x1f\ud800-\udfff]{1,200}", name) or not name.strip():
        raise InputError("a study's name has 1 to 200 printable characters, and no '/'")
    if name in storage.taken():
        raise InputError(f"{storage.shown} already has a study '{name}': choose another --name")


class _Study:
    def __init__(
        self,
        bench: Workbench,
        settings: Settings,
        storage: Storage,
        watcher: Watcher,
        name: str | None,
    ) -> None:
        self._bench = bench
        self._settings = settings
        self._storage = storage
        self._watcher = watcher
        self._name = name
        self._results: list[Result] = []
        self._search: Search | None = None
        self._started = time.monotonic()

    def run(self, programs: Sequence[Resolved], inputs: Inputs) -> None:
        names = [each.program.name for each in programs]
        self._watcher.begin(names)
        # The user's programs may be at fault, so all are checked before the first trial.
        ready = {each: self._prepare(each) for each in programs if not each.bundled}
        for each in programs:
            with ready.pop(each, None) or self._prepare(each) as evaluator:
                if not self._name:
                    wanted = _default_name(names, inputs)
                    self._name = unused_name(wanted, self._storage.taken())
                self._tune(self._name, each, names, evaluator)

    def result(self, interrupted: bool) -> StudyResult:
        search = self._search
        trials = sum(result.tally.trials for result in self._results)
        return StudyResult(
            self._name if search or self._results else None,
            self._results,
            trials + (len(search.trials) if search else 0),
            time.monotonic() - self._started,
            interrupted,
            best_so_far(search.evaluator, search.trials) if search else None,
        )

    def _prepare(self, each: Resolved) -> Evaluator:
        self._watcher.stage(each.program.name, "measuring the standard levels")
        return Evaluator(self._bench, each.program, self._settings.objective, self._settings.limits)

    def _tune(self, name: str, each: Resolved, names: Sequence[str], evaluator: Evaluator) -> None:
        header = {
            "inputs": each.inputs.to_json(),
            "settings": self._settings.to_json(),
            **provenance(each.program, self._bench.toolchain),
            "baseline": str(evaluator.baselines.best),
            "baselines": levels_json(evaluator.baselines.outcomes),
        }
        with uninterrupted():
            record = self._storage.create(name, each.program.name, names, header)
            self._search = search = Search(evaluator, self._settings, record, self._watcher)
        tally = search.run()
        result = finish(
            evaluator, search.trials, tally, partial(self._watcher.stage, each.program.name)
        )
        with uninterrupted():
            record.set("result", result.to_json())
            self._results.append(result)
            self._search = None
            self._watcher.finished(result)


def _default_name(names: Sequence[str], inputs: Inputs) -> str:
    if len(names) == 1:
        return names[0]
    if len(inputs.programs) == 1:
        return Path(inputs.folder, inputs.programs[0]).resolve().name
    return f"{names[0]}-and-{len(names) - 1}-more"
