"""Rebuild what a stored study found, and check it again."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..evaluator.errors import InputError, MachineError, suggestion
from ..evaluator.evaluator import Evaluator
from ..evaluator.llvm.toolchain import Toolchain, find_toolchain
from ..evaluator.outcome import Failure, Objective
from ..evaluator.program import Program
from ..evaluator.workbench import Workbench
from ..graphs import Candidate, Level
from .programs import combine, resolve
from .provenance import source_hashes
from .results import Verdict
from .settings import Inputs, Settings
from .storage import Entry, Storage

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Rebuilt:
    """`verdict` is None for the best trial of a study that never reached one."""

    study: str
    program: str
    output: Path
    verdict: Verdict | None
    baseline: Level
    metrics: Mapping[str, float]
    replay: Sequence[str]

    def to_json(self) -> dict[str, Any]:
        return {
            "study": self.study,
            "program": self.program,
            "output": str(self.output),
            "verdict": self.verdict,
            "baseline": self.baseline,
            "metrics": dict(self.metrics),
            "replay": list(self.replay),
        }


def rebuild(
    storage: Storage, name: str, output: Path, program: str | None = None, llvm: str | None = None
) -> Rebuilt:
    """Write the winner to `output`, provided that it is the very code that was measured."""
    entry = _entry(storage.find(name), name, program)
    header, result = entry.header, entry.result
    build, code = _delivered(storage, entry)
    programs = resolve(Inputs.from_json(header["inputs"]))
    _check_output(output)
    with Workbench(find_toolchain(llvm or _stored_llvm(header["llvm"]))) as bench:
        [resolved] = combine(programs, bench)
        limits = Settings.from_json(header["settings"]).limits
        evaluator = Evaluator(bench, resolved.program, Objective.SIZE, limits)
        try:
            binary = evaluator.rebuild(build)
        except Failure as failure:
            cause = _change(header, resolved.program, bench.toolchain)
            raise InputError(f"the winner of '{name}' now fails ({failure}): {cause}") from None
        if binary.code.identity != code:
            cause = _change(header, resolved.program, bench.toolchain)
            raise InputError(f"the code is not what '{name}' measured: {cause}. Tune it again.")
        _deliver(binary.path, output)
        return Rebuilt(
            name,
            header["program"],
            output,
            Verdict(result["verdict"]) if result else None,
            Level((result or header)["baseline"]),
            binary.sizes(),
            evaluator.replay(build),
        )


def _entry(entries: Sequence[Entry], name: str, program: str | None) -> Entry:
    by_program = {entry.header["program"]: entry for entry in entries}
    if program is None and len(entries[0].header["programs"]) == 1:
        return entries[0]
    if program not in by_program:
        hint = suggestion(program or "", by_program)
        raise InputError(f"choose a --program of '{name}': {', '.join(by_program)}.{hint}")
    return by_program[program]


def _delivered(storage: Storage, entry: Entry) -> tuple[Candidate | Level, str | None]:
    """What to build, and the identity of the code that it must give."""
    if result := entry.result:
        improved = result["verdict"] == Verdict.IMPROVED
        return Candidate.from_json(result) if improved else Level(result["baseline"]), result[
            "code"
        ]
    log.warning("The study did not finish, so this is its best trial, which is unconfirmed")
    objective, level = entry.header["settings"]["objective"], entry.header["baseline"]
    baseline = entry.header["baselines"][level]
    trials = [trial for trial in storage.trials(entry) if trial.outcome.ok]
    best = min(trials, key=lambda trial: trial.outcome.metrics[objective], default=None)
    if best and best.outcome.metrics[objective] < baseline["metrics"][objective]:
        return best.candidate, best.outcome.code
    return Level(level), baseline["code"]


def _stored_llvm(stored: Mapping[str, str]) -> str:
    return stored["bindir"] if Path(stored["bindir"], "clang").exists() else stored["version"]


def _change(header: Mapping[str, Any], program: Program, toolchain: Toolchain) -> str:
    if source_hashes(program) != header["sources"]:
        return "the source has changed since"
    before = header["llvm"]
    if (toolchain.version, toolchain.triple) != (before["version"], before["triple"]):
        now = f"{toolchain.version} for {toolchain.triple}"
        return f"it was tuned with LLVM {before['version']} for {before['triple']}, not {now}"
    return "a header, an input, the processor or a use of __TIME__ differs"


def _check_output(output: Path) -> None:
    if (output.exists() and not output.is_file()) or not output.parent.is_dir():
        raise InputError(f"cannot write {output}: name a file in a folder that exists")
    if output.exists():
        with output.open("rb") as file:
            if file.read(4) not in (b"\x7fELF", b""):
                raise InputError(f"{output} exists and is not an executable, so it is kept")


def _deliver(executable: Path, output: Path) -> None:
    try:
        with TemporaryDirectory(dir=output.parent) as folder:
            Path(shutil.copy(executable, folder)).replace(output)
    except OSError as error:
        raise MachineError(f"cannot write {output}: {error.strerror}") from None
