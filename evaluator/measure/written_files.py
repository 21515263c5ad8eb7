"""Find the files that a program writes, so that they are compared as its output is."""

import logging
import os
import re
import shlex
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from stat import S_ISREG

from ..build.code import Binary
from ..errors import InputError
from ..files import shown_path
from .environment import without_values
from .inputs import is_special
from .job import Job
from .sampler import Sampler

log = logging.getLogger(__name__)

_PATH_IN_CODE = re.compile(rb"(?<=\0)/[ -~]+(?=\0)")
_PATH_IN_WORDS = re.compile(r"""/[^\s"':;,|&<>()]+""")


def with_written_files(sampler: Sampler, job: Job, reference: Binary) -> Job:
    """The job's output must have been recorded from `reference`, and so is that of the new one."""
    if not job.judge.lists_files:
        return job
    _check_outside(sampler, job, reference)
    if not (files := job.unlisted(job.right)):
        return job
    unsteady = _unsteady(sampler, job.comparing(files, and_no_others=False), reference.path)
    for path in (path for path in files if path in unsteady):
        name = shown_path(path, job.program.folder)
        advice = "If it holds results, --ignore the lines that vary or fix any random seed."
        how = without_values(unsteady[path], job.run.environment)
        _refuse(job, name, f"differently on each run ({how})", advice)
    job = job.comparing([p for p in files if p not in unsteady], and_no_others=not unsteady)
    sampler.only(job).record(reference.path)
    return job


def await_next_second() -> None:
    """Or a program may write the same time twice."""
    time.sleep(1.02 - time.time() % 1)


def _unsteady(sampler: Sampler, job: Job, reference: Path) -> dict[Path, str]:
    first = sampler.written(reference, job)
    await_next_second()
    second = sampler.written(reference, job)
    if not (first and second):  # the next check says how it failed
        return {}
    _, *differences = job.judge.differences(second, first)
    return {path: how for path, how in zip(job.workload.outputs, differences, strict=True) if how}


def _check_outside(sampler: Sampler, job: Job, reference: Binary) -> None:
    """Every candidate would overwrite such a file, and nobody would look at it."""
    since = job.reference.stat().st_mtime - sampler.timeout - 1
    named = (path for path in set(_absolute_paths(job, reference)) if not job.ignores(path))
    suspects = [path for path in named if _changed(path) > since]
    for _ in range(2):  # another program may happen to change one, but hardly twice
        if before := {path: _changed(path) for path in suspects}:
            time.sleep(0.02)  # a tick of the file system's clock
            sampler.written(reference.path, job)
            suspects = [path for path in suspects if _changed(path) > before[path]]
    for path in sorted(suspects):
        advice = "If it holds results, have it written by a relative path."
        _refuse(job, str(path), "outside the copy of its folder that it runs in", advice)


def _absolute_paths(job: Job, reference: Binary) -> Iterator[Path]:
    """Those that its code or its settings name, and the files in a folder that these name."""
    for data in reference.code.objects:
        yield from (Path(each.decode()) for each in _PATH_IN_CODE.findall(data))
    command = os.path.expandvars((job.run.shell or "").replace("~/", "$HOME/"))
    for text in (*job.run.argv, *job.run.environment.values(), command):
        for path in map(Path, {*_PATH_IN_WORDS.findall(text), "/" + text.partition("/")[2]}):
            yield path
            with suppress(OSError, ValueError):
                yield from () if path == Path(tempfile.gettempdir()) else list(path.iterdir())


def _changed(path: Path) -> float:
    with suppress(OSError, ValueError):
        if S_ISREG((status := path.stat()).st_mode) and not is_special(path):
            return status.st_mtime
    return 0


def _refuse(job: Job, name: str, how: str, advice: str) -> None:
    program, name = job.program, without_values(name, job.run.environment)
    cause = f"{program.name} writes {name} {how}"
    if job.workload.outputs or program.accepted_before:  # its results are known to be elsewhere
        log.warning("%s, so that file is not compared. --ignore-file says the same.", cause)
    else:
        raise InputError(
            f"{cause}, so that file cannot be checked. {advice} If not, leave it out by name or by "
            f"a pattern: --ignore-file {shlex.quote(name)}"
        )
