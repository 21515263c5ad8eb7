"""From stored studies to a model file."""

import json
import logging
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from ...evaluator.build.workbench import Workbench
from ...evaluator.errors import InputError
from ...evaluator.llvm.catalogue import load_catalogue
from ...evaluator.llvm.toolchain import find_toolchain
from ...evaluator.measure.evaluator import Evaluator
from ...graphs import Candidate, PhaseOrder
from ...search.learning.model import Lesson, Model, Winner
from ..execution.benches import bench_for
from ..execution.provenance import machine_facts
from ..execution.watcher import Watcher
from ..inputs.model_files import check_model_output, save_model
from ..inputs.models import family_of, safe_options, usable_phases
from ..inputs.programs import recall
from ..outputs import FileKind, check_output, write_text
from ..records.settings import Settings, overridden
from ..storage import Storage
from .findings import Findings, examine
from .notes import Notebook, Notes, feature_row

log = logging.getLogger(__name__)

_SAMPLES = 5  # a search stops timing losers early, and here they matter too
_CHECKPOINT = FileKind.starting("the checkpoint of a training", r'\{"[0-9a-f]{64}":')


def train(
    names: Sequence[str], output: Path, location: str, given: Mapping[str, Any], watcher: Watcher
) -> Model:
    """`given` may have `objective`, `llvm`, `jobs` and boards. The rest is the first study's."""
    check_model_output(output)
    with closing(Storage(location)) as storage:
        studies = [entries for name in names for entries in storage.find_group(name)]
        first = studies[0][0]
        first.header.check_own("learned from")
        settings = overridden(first.settings.changed(folder=first.folder), given)
        notebook = Notebook(settings.objectives[0])
        for entries in studies:
            notebook.add(storage, entries)
    notes = notebook.notes
    if not any(each.winners or each.tree or each.effects for each in notes.values()):
        raise InputError(
            "these studies have nothing to teach: no confirmed gain, no collection and no function"
        )
    checkpoint = _Checkpoint(output.with_name(f"{output.name}.partial"))
    header, found = first.header, dict[str, Findings]()
    llvm = header.llvm.version
    if any(each.winners for each in notes.values()):
        own = {"objective": settings.objectives[:1], "samples": settings.samples or _SAMPLES}
        host = find_toolchain((given.get("llvm") and settings.llvm) or first.header.llvm.choice)
        with bench_for(settings := settings.changed(**own), host, settings.jobs) as bench:
            llvm, found = host.version, _measure(notes, bench, settings, checkpoint, watcher)
            header = replace(header, machine=machine_facts(), board=bench.target.device)
    features = notebook.features or next(
        (list(f.features) for f in found.values() if f.features), []
    )
    model = Model.model_validate(
        {
            "objective": str(settings.objectives[0]),
            "llvm": llvm,
            "target": replace(header, settings=settings).target,
            "features": features,
            "lessons": _lessons(notes, found, features),
            **notebook.genes,
        }
    )
    save_model(model, output)
    checkpoint.path.unlink(missing_ok=True)
    return model


class _Checkpoint:
    """Each program's findings, so that the same command carries on after an interruption."""

    def __init__(self, path: Path) -> None:
        check_output(path, _CHECKPOINT)
        self.path = path
        try:
            stored = json.loads(path.read_bytes())
            self.done = {key: Findings.model_validate(each) for key, each in stored.items()}
        except (OSError, ValueError, AttributeError):
            self.done = {}

    def add(self, key: str, findings: Findings) -> None:
        self.done[key] = findings
        text = json.dumps({name: each.model_dump() for name, each in self.done.items()})
        write_text(self.path, _CHECKPOINT, text)


def _measure(
    notes: Mapping[str, Notes],
    bench: Workbench,
    settings: Settings,
    checkpoint: _Checkpoint,
    watcher: Watcher,
) -> dict[str, Findings]:
    catalogue, found = load_catalogue(bench.toolchain), {}

    def usable(winner: Winner, source: Notes) -> Candidate:
        same = source.entry.header.llvm.version == bench.toolchain.version
        phases = winner.phases if same else usable_phases(winner.phases, catalogue)
        return Candidate(PhaseOrder(phases), winner.frontend, winner.codegen, safe_options(winner))

    pool = [usable(winner, each) for each in notes.values() for winner in each.winners]
    watcher.begin(list(notes))
    for name, each in notes.items():
        member, own = each.entry.header.members[each.member], each.entry.settings
        facts = name, member, pool, settings.objectives, settings.boards, bench.toolchain.version
        key = sha256(repr(facts).encode()).hexdigest()
        shrunk = [usable(winner, each) for winner in each.winners if winner.shrunk]
        try:
            if key not in checkpoint.done:
                watcher.stage(name, f"measuring {len(pool)} orders, and the parts of its own")
                program = recall(each.member, member, each.entry.folder).program
                with Evaluator(bench, program, settings.objectives, own) as evaluator:
                    checkpoint.add(key, examine(evaluator, pool, shrunk))
            found[name] = checkpoint.done[key]
        except InputError as error:
            log.warning("%s lends its winners, but cannot be measured: %s", name, error)
    return found


def _lessons(
    notes: Mapping[str, Notes], found: Mapping[str, Findings], features: Sequence[str]
) -> list[Lesson]:
    lessons, place = [], 0
    for name, each in notes.items():
        own, winners = found.get(name), []
        anatomies = iter(own.anatomies if own else ())
        for winner in each.winners:
            speedups = {program: s for program in found if (s := found[program].speedups[place])}
            anatomy = next(anatomies, None) if winner.shrunk else None
            if anatomy and len(anatomy.worth) != len(winner.phases):  # it lost phases to this LLVM
                anatomy = None
            winners.append(winner.model_copy(update={"speedups": speedups, "anatomy": anatomy}))
            place += 1
        lessons.append(
            Lesson(
                program=name,
                family=family_of(each.member),
                features=feature_row(own.features, features) if own and own.features else None,
                winners=winners,
                failing=sorted(each.failing),
                tree=each.tree,
                effects=each.effects,
            )
        )
    return lessons
