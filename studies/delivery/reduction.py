"""Shrink an order that fails to the fewest phases that still do, for a bug report."""

import logging
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...evaluator.errors import InputError
from ...evaluator.host.tools import Command
from ...evaluator.llvm.commands import Commands
from ...evaluator.llvm.steps import shell
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.measure.reference import REFERENCE_LEVELS
from ...evaluator.metrics import SIZE
from ...evaluator.outcome import SOUND, Failure, Outcome, Status
from ...evaluator.project.graph import Module
from ...evaluator.project.regions import PROGRAM, Assignment, Region
from ...evaluator.project.standards import Enhanced
from ...evaluator.settings.mistakes import SettingError
from ...graphs import Candidate, PhaseOrder
from ...operators.shrinker import shrink
from ..execution.evaluation import Surroundings, prepared
from ..outputs import FileKind, check_output, write_text
from ..records.settings import Measurement, Order, overridden
from ..storage import Storage

log = logging.getLogger(__name__)

_INPUT, _BAD = Path("input.ll"), Path("bad.bc")
_SCRIPT = Path("reproduce.sh")
_KINDS = {
    _INPUT: FileKind.starting("the IR of a reduction", "; ModuleID = '<stdin>'"),
    _SCRIPT: FileKind.starting("the script of a reduction", "#!/bin/sh\n# LLVM [0-9.]+, "),
}
_OF_THE_COMPILER = Status.COMPILE_ERROR, Status.COMPILER_CRASH, Status.COMPILE_LIMIT
# Those of LLVM come before the others, and wrong code before a crash.
_WORTH = [Status.WRONG_OUTPUT, Status.COMPILER_CRASH, Status.RUN_CRASH]

_Build = Callable[[Module | None, Candidate], Assignment]


@dataclass(frozen=True, slots=True)
class Reduction:
    """`candidate` fails in `file`, or if that is None only when every file gets it.

    `commands` show it, when run in `folder`.
    """

    program: str
    status: Status
    message: str
    length_before: int
    candidate: Candidate
    pipeline: str
    file: str | None
    llvm: str
    folder: Path
    commands: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        own = {
            name: getattr(self, name) for name in self.__dataclass_fields__ if name != "candidate"
        }
        return own | self.candidate.to_json() | {"folder": str(self.folder)}


def reduce_trial(
    name: str,
    location: str,
    trial: int | None,
    program: str | None,
    given: Mapping[str, Any],
    output: Path | None,
) -> Reduction:
    """By default, the shortest of a study's worst failures. `given` may have `llvm` and boards."""
    with closing(Storage(location)) as storage:
        found = storage.find(name)
        entries = [e for e in found if program in (None, e.program, *e.header.references)]
        if not entries:
            raise SettingError(["program"], f"'{name}' has no program '{program}'")
        entries[0].header.check_own("reduced")
        failed = [
            (entry, each, number)
            for entry in entries
            for number, each in enumerate(storage.trials(entry))
            if trial in (None, number) and each.outcome.status not in SOUND
        ]
    if not failed:
        raise InputError(f"'{name}' has no failed trial{'' if trial is None else f' {trial}'}")
    ranks = {status: rank for rank, status in enumerate(_WORTH)}
    entry, worst, number = min(
        failed,
        key=lambda p: (ranks.get(p[1].outcome.status, len(ranks)), len(p[1].candidate.order)),
    )
    member = next((n for n, part in worst.outcome.parts.items() if not part.ok), entry.program)
    inputs = entry.header.members[member].inputs_in(entry.folder)
    stored = overridden(Measurement.of(entry.settings), inputs | {"llvm": entry.header.llvm.choice})
    turns, around = entry.turns, None
    if turns and (turns.functions or isinstance(turns.standard, Enhanced)):
        around = Surroundings(turns.assignment(number), entry.header.profiles.get(member, {}))
    return reduce_order(overridden(stored, given), worst.candidate, output, worst.region, around)


def reduce_order(
    settings: Measurement,
    order: Order | Candidate,
    output: Path | None,
    region: Region = PROGRAM,
    around: Surroundings | None = None,
) -> Reduction:
    untimed = settings.changed(objective=(SIZE,), constraint=())

    def build(module: Module | None, candidate: Candidate) -> Assignment:
        if around:  # a join is no file
            is_file = module and not (module.parts or module.cuts or module.in_join)
            return around.others.with_order(
                module.region if module and is_file else region, candidate
            )
        return Assignment(REFERENCE_LEVELS[0], {module.region if module else PROGRAM: candidate})

    with prepared(untimed, order, around) as (evaluator, candidate):
        maker, name = evaluator.builder.commands, evaluator.program.name
        folder = output or Path(f"{name}-reduced")
        _check_folder(folder)
        module, first = _at_fault(evaluator, build, candidate, region)

        def holds(some: Sequence[Candidate]) -> list[bool]:
            outcomes = evaluator.evaluate([build(module, each) for each in some])
            return [_symptom(outcome) == _symptom(first) for outcome in outcomes]

        log.info("Shrinking %d phases that give %s", len(candidate.order), first.status)
        least = shrink(candidate, holds)
        [outcome] = evaluator.evaluate([build(module, least)])
        folder.mkdir(parents=True, exist_ok=True)
        commands = _reproducer(evaluator, build(module, least), module, least, outcome, folder)
    shown = (module.region.function or module.region.file) if module else None
    found = outcome.status, outcome.message, len(candidate.order), least
    pipeline, version = maker.catalogue.render(least.order), maker.toolchain.version
    reduction = Reduction(name, *found, pipeline, shown, version, folder, commands)
    write_text(folder / _SCRIPT, _KINDS[_SCRIPT], _script(reduction, maker))
    return reduction


def _check_folder(folder: Path) -> None:
    if not folder.exists():
        return
    if not (folder.is_dir() and {Path(p.name) for p in folder.iterdir()} <= _KINDS.keys()):
        raise InputError(f"{folder} exists and is kept: name another folder with --output")
    for name, kind in _KINDS.items():
        check_output(folder / name, kind)


def _at_fault(
    evaluator: Evaluator, build: _Build, candidate: Candidate, region: Region
) -> tuple[Module | None, Outcome]:
    """The one module in which it fails, if there is one."""
    suspects = list(evaluator.builder.graph.within(region, build(None, candidate)))
    for module in [*suspects, *[None] * (len(suspects) > 1)]:
        if not (outcome := evaluator.evaluate([build(module, candidate)])[0]).ok:
            return module, outcome
    raise InputError(f"this order works on {evaluator.program.name}, so there is nothing to reduce")


def _symptom(outcome: Outcome) -> tuple[Status, str]:
    """One crash must not turn into another."""
    text = " ".join(outcome.message.splitlines()[:2]) * (outcome.status is Status.COMPILER_CRASH)
    return outcome.status, re.sub(r"""["'].*["']|[%@]\S+|\d+""", "", text)


def _reproducer(
    evaluator: Evaluator,
    whole: Assignment,
    module: Module | None,
    least: Candidate,
    outcome: Outcome,
    folder: Path,
) -> list[str]:
    maker = evaluator.builder.commands
    if not module or least.touch_ups:
        return _bare(maker, maker.replay(whole))
    untouched = least.with_order(PhaseOrder())
    [text] = evaluator.bench.map(lambda u: evaluator.builder.text_of(u, untouched), [module])
    if isinstance(text, Failure):
        return _bare(maker, maker.replay(whole))
    write_text(folder / _INPUT, _KINDS[_INPUT], text)
    own = maker.object(module, least, Path())
    done = own.own if module.basis else own.commands  # other modules may need its first steps
    # opt refuses that flag for IR in text, and clang has left no names in it.
    optimise = [
        w for w in maker.optimise(module, least, _INPUT, _BAD) if w != "-discard-value-names"
    ]
    commands = [optimise, maker.emit(module, least, _BAD, own.output)]
    if outcome.status not in _OF_THE_COMPILER:
        replay = maker.replay(whole)
        commands += (command for command in replay if command not in done)
    return _bare(maker, commands)


def _bare(maker: Commands, commands: Sequence[Command]) -> list[str]:
    """With the tools by name, as a reader of the report has them."""
    home = {maker.toolchain.bindir, maker.toolchain.clang.parent}
    tools = [Path(command[0]) for command in commands]
    names = [tool.name if tool.parent in home else tool for tool in tools]
    return shell([name, *command[1:]] for name, command in zip(names, commands, strict=True))


def _script(reduction: Reduction, maker: Commands) -> str:
    facts = f"LLVM {reduction.llvm}, {maker.toolchain.triple}: {reduction.status}"
    comments = (f"# {line}" for line in [facts, *reduction.message.splitlines()])
    path = shell([[f"{maker.toolchain.bindir}"]])[0]
    start = ["set -ex", 'cd "$(dirname "$0")"', f"PATH=${{LLVM_BIN:-{path}}}:$PATH"]
    return "\n".join(["#!/bin/sh", *comments, *start, *reduction.commands]) + "\n"
