"""The orders that failed, by cause, and the command that shows each again."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...evaluator.outcome import SOUND
from ...evaluator.settings.spelling import shell_words
from ...graphs import Candidate
from ..records.settings import Measurement, flag_for, without_secrets
from ..storage import Entry
from .searches import StoredSearch

_LONGEST_CAUSE = 200


@dataclass(frozen=True, slots=True)
class Failed:
    """`count` trials of a program failed alike. `message` and `replay` are the shortest order's."""

    program: str
    status: str
    count: int
    message: str
    replay: str | None


def failures_of(runs: Iterable[StoredSearch]) -> list[Failed]:
    """The commonest first. Messages that differ only in numbers or quotations count as one."""
    counts = Counter[tuple[str, str, str]]()
    shortest: dict[tuple[str, str, str], tuple[int, StoredSearch, int, str]] = {}
    for run in runs:
        failed = run.trials[~run.trials["status"].isin(SOUND)]
        columns = (failed[name] for name in ("number", "status", "message", "length"))
        for number, status, message, length in zip(*columns, strict=True):
            key = run.program, status, re.sub(r'".*"|0x\w+|\d+', "", message[:_LONGEST_CAUSE])
            counts[key] += 1
            if key not in shortest or length < shortest[key][0]:
                shortest[key] = length, run, number, message
    found = []
    for key, count in counts.most_common():
        _, run, number, message = shortest[key]
        members = run.entry.header.references
        # Of programs that share an order, the message begins with the one at fault.
        member = next((name for name in members if message.startswith(f"{name}: ")), run.program)
        file = run.trials["file"].iloc[number] if "file" in run.trials else None
        replay = eval_command(run.entry, run.candidate(number), member, file)
        found.append(Failed(run.program, key[1], count, message, replay))
    return found


def eval_command(
    entry: Entry, candidate: Candidate, program: str, file: str | None = None
) -> str | None:
    """To run in the study's folder. It also prints the plain LLVM commands."""
    if entry.header.imported or program not in entry.header.members or candidate.touch_ups:
        return None
    given = Measurement.of(entry.settings).to_json() | entry.header.members[program].inputs
    given = without_secrets(given) | {"llvm": entry.header.llvm.version.partition(".")[0]}
    usual = Measurement.read({"programs": given["programs"]}).to_json() | {
        "folder": given["folder"]
    }
    flags = (word for key in given if given[key] != usual[key] for word in _flag(key, given[key]))
    settings = [f"--frontend={candidate.frontend}", f"--codegen={candidate.codegen}"]
    settings += (f"--option={name}={value}" for name, value in candidate.options.items())
    settings += [f"--file={file}"] if file else []
    words = ["phasewright", "eval", *given["programs"], *flags, *settings]
    return shlex.join([*words, f"--passes={candidate.order}"])


def _flag(key: str, value: Any) -> Iterator[str]:
    flag = flag_for(key)
    if isinstance(value, dict):
        value = [name if each is None else f"{name}={each}" for name, each in value.items()]
    if Measurement.declared()[key].read is shell_words:
        value = shlex.join(value)
    for each in value if isinstance(value, list) else [value]:
        yield flag if each is True else f"{flag}={each}"
