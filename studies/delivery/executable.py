"""Rebuild what a stored study found, and check it again."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.common.exceptions import ELFError
from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

from ...evaluator.build.builder import Builder
from ...evaluator.build.workbench import Workbench
from ...evaluator.errors import InputError, suggestion
from ...evaluator.llvm.risks import refuse_risky
from ...evaluator.llvm.steps import shell
from ...evaluator.llvm.toolchain import Llvm, Toolchain, find_toolchain
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.measure.levels import best_level
from ...evaluator.metrics import SIZE
from ...evaluator.outcome import Failure
from ...evaluator.project.graph import SOURCE_SUFFIXES
from ...evaluator.project.program import Program
from ...evaluator.project.regions import Assignment
from ...evaluator.project.standards import Standard
from ...evaluator.settings.measurement import Limits, Placement
from ...evaluator.settings.mistakes import SettingError
from ...evaluator.targets.target import Device, is_a_board
from ..execution.benches import needed_for, stored_toolchain
from ..execution.provenance import changed_files, changed_toolchain
from ..inputs.programs import recall
from ..outputs import FileKind, check_output, write_whole
from ..records.codec import encode
from ..records.defaults import DEFAULT_STORAGE
from ..records.header import Header
from ..records.history import best_trial
from ..records.results import Result, Verdict
from ..records.turns import Turns
from ..storage import Entry, Storage

log = logging.getLogger(__name__)

_OTHER_FILES = ".so", ".a", ".o", ".h", ".hpp", *SOURCE_SUFFIXES
_APPLY = "export its recipe, and give that to phasewright apply with your build command"
_PIE = 0x08000000


@dataclass(frozen=True, slots=True)
class Rebuilt:
    """`verdict` is None for the best trial of a study that never reached one.

    `point` is the number of the point that was picked from a front.
    """

    study: str
    program: str
    output: Path
    verdict: Verdict | None
    point: int | None
    baseline: Standard
    metrics: Mapping[str, float]
    replay: Sequence[str]
    board: Device | None

    def to_json(self) -> dict[str, Any]:
        return dict(encode(self))


def build(
    name: str,
    output: str | Path,
    *,
    program: str | None = None,
    pick: str | int | None = None,
    storage: str | Path = DEFAULT_STORAGE,
    llvm: Llvm = None,
    risky: bool = False,
) -> Rebuilt:
    """Write a study's winner to `output`, provided that it is the very code that was measured.

    `pick` is `fastest`, `smallest` or a number.
    """
    with closing(Storage(str(storage))) as store:
        member, entry = chosen_entry(store.find(name), name, program, "built")
        point = None if pick is None else picked(entry.result, pick)
        assignment, code = _delivered(store, entry, member, point)
    header, result, limits = entry.header, entry.result, Limits.of(entry.settings)
    tuned = recall(member, header.members[member], entry.folder).program
    tuned = tuned.with_graph(profiles=header.profiles.get(member, {}))
    tuned.graph.check_regions(assignment)
    _check_output(output := Path(output))
    host = find_toolchain(llvm or header.llvm.choice)
    if not risky:
        refuse_risky(assignment, host.version)
    board = header.board if is_a_board(header.board) else None
    cross = stored_toolchain(host, board, entry.settings) if board else None
    placement = Placement(target=entry.settings.target, sysroot=entry.settings.sysroot)
    with Workbench(host, placement=placement.rooted(entry.folder), cross=cross) as bench:
        try:
            if tuned.graph.command and board:
                raise InputError(f"'{name}' is not one executable for this machine: {_APPLY}")
            if board:  # it cannot run here, but the same code ran there
                builder = Builder(bench, tuned.graph, limits)
                for step in builder.linker.first_steps():
                    bench.call(step)
                binary = bench.call(builder.replay, assignment)
            else:
                only = needed_for(tuned, assignment)
                evaluator = Evaluator(bench, tuned, [SIZE], limits, only=only)
                builder, binary = evaluator.builder, evaluator.rebuild(assignment)
        except Failure as failure:
            cause = _change(header, tuned, bench.toolchain)
            raise InputError(f"the winner of '{name}' now fails ({failure}): {cause}") from None
        if binary.code.identity != code:
            cause = _change(header, tuned, bench.toolchain)
            raise InputError(f"the code is not what '{name}' measured: {cause}. Tune it again.")
        file = binary.path
        if recording := builder.graph.recording:
            if len(recording.measured) > 1:
                raise InputError(f"'{name}' is not one executable for this machine: {_APPLY}")
            file /= recording.measured[0].places[0]
        write_whole(output, _EXECUTABLE, lambda draft: shutil.copy(file, draft))
        verdict = result.verdict if result else None
        baseline = (
            result.baseline if result else best_level(entry.levels, entry.settings.objectives[0])
        )
        replay = [] if recording else shell(builder.commands.replay(assignment))
        found = baseline, binary.sizes(), replay, header.board
        return Rebuilt(name, member, output, verdict, point, *found)


def chosen_entry(
    entries: Sequence[Entry], name: str, program: str | None, done: str
) -> tuple[str, Entry]:
    entries[0].header.check_own(done)
    by_program = {each: entry for entry in entries for each in entry.header.references}
    if program is None and len(entries[0].header.members) == 1:
        program = entries[0].program
    if program is None or program not in by_program:
        hint = suggestion(program or "", by_program)
        raise InputError(f"choose a --program of '{name}': {', '.join(by_program)}.{hint}")
    return program, by_program[program]


def picked(result: Result | None, pick: str | int) -> int:
    if not (result and result.front):
        raise SettingError(["pick"], "only a finished study of several objectives has a front")
    last = len(result.front)
    known = {"fastest": 1, "smallest": last} | {str(n): n for n in range(1, last + 1)}
    if (word := str(pick).lower()) not in known:
        problem = f"takes fastest, smallest or a number from 1 to {last}, not '{pick}'."
        raise SettingError(["pick"], problem + suggestion(word, list(known)[:2]))
    return known[word]


def _delivered(
    storage: Storage, entry: Entry, member: str, point: int | None
) -> tuple[Assignment, str | None]:
    """What to build, and the identity of the code that it must give."""
    if result := entry.result:
        chosen = result.front[point - 1].build if point else result.build
        return chosen.assignment, chosen.parts.get(member, chosen).code
    log.warning("The study did not finish, so this is its best trial, which is unconfirmed")
    objective = entry.settings.objectives[0]
    standard = entry.levels[level := best_level(entry.levels, objective)]
    number, best = best_trial(storage.each_trial(entry), objective)
    if not best or best.outcome.metrics[objective] >= standard.metrics[objective]:
        return Assignment(level), standard.parts.get(member, standard).code
    others = (entry.turns or Turns(level)).assignment(number)
    code = best.outcome.parts.get(member, best.outcome).code
    return others.with_order(best.region, best.candidate), code


def _change(header: Header, program: Program, toolchain: Toolchain) -> str:
    changes = [*changed_files(header, program), *changed_toolchain(header, toolchain)]
    return "; ".join(changes) or (
        "a header, an input, the processor or a use of __TIME__ differs, or it was tuned without "
        "keeping its hardening"
    )


def _check_output(output: Path) -> None:
    check_output(output, _EXECUTABLE)
    if output.suffix in _OTHER_FILES or ".so." in output.name:
        raise InputError(
            f"cannot write {output}: an executable may not be named as a source or a library is"
        )


def _is_executable(path: Path) -> bool:
    """A position-independent one is a shared object too, and has a flag or a loader to say so."""
    with path.open("rb") as file:
        try:
            elf = ELFFile(file)
            segments = list(elf.iter_segments())
            dynamic = (each for each in segments if isinstance(each, DynamicSegment))
            tags = {tag["d_tag"]: tag["d_val"] for each in dynamic for tag in each.iter_tags()}
        except ELFError:
            return False
    has_loader = any(each["p_type"] == "PT_INTERP" for each in segments) and "DT_SONAME" not in tags
    return elf["e_type"] == "ET_EXEC" or has_loader or bool(tags.get("DT_FLAGS_1", 0) & _PIE)


_EXECUTABLE = FileKind("an executable", _is_executable)
