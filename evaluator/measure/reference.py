"""Learn what a program writes, and how to time it. Refuse one that cannot be checked."""

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path

from ...graphs import Level
from ..build.code import Binary
from ..errors import IdleKernel, InputError
from ..files import shown_path
from ..outcome import Status
from ..project.program import NO_RUN, Program
from ..project.standards import OWN, Standard
from ..settings.measurement import Limits, Method
from ..targets.emulator.target import EmulatedRunner
from ..targets.runner import Runner
from .inputs import stage_inputs
from .job import Job
from .printed import read_printed
from .sampler import Sample, Sampler
from .written_files import await_next_second, with_written_files

log = logging.getLogger(__name__)

# Not -O0: it may overflow the stack, or round otherwise than any build that a user would ship.
REFERENCE_LEVELS = (Level.O2, Level.O3)

# A harnessed kernel is known to end, and takes many minutes at the largest size.
FIRST_TIMEOUT, _FIRST_KERNEL_TIMEOUT = 60.0, 3600.0
_SAMPLE_SECONDS = 1e-3
_LONGEST_REPEATED_RUN = 0.03
_MOST_CALLS = 4096  # as in the harness
_CLOCKS = {"time", "gettimeofday", "clock_gettime", "timespec_get"}
_THREADS = ("pthread_create", "thrd_create", "__kmpc_", "GOMP_", "dlopen", "sched_", "_ZNSt6thread")
_PROCESSES = ("fork", "vfork", "clone", "system", "popen", "posix_spawn", "exec")
_FILES = re.compile("open|stat|access|dir|file|fstream|glob|ftw|link|rename|syscall|creat|mk")
_DECOY_SECONDS = 5.0
# Each takes the program's place. The second also ends the shell, whatever that would go on to do.
_WRONG_PROGRAM = "#!/bin/sh\necho not the program\nexit 99\n"
_FATAL_PROGRAM = "#!/bin/sh\nkill -USR1 0\n"


def references_of(program: Program) -> tuple[Standard, ...]:
    """The builds whose output is right: the first of them that runs."""
    return (OWN,) if program.graph.recording else REFERENCE_LEVELS


def jobs_of(program: Program, binary: Binary, folder: Path, work: Path | None) -> list[Job]:
    """A kernel touches no file, and so needs no copy of any. Runs here take place in `work`."""
    uses = not program.is_kernel and _may_use_files(program, binary)
    staging = (
        None if program.is_kernel else stage_inputs(program, folder / "inputs", bool(work) and uses)
    )
    if work and staging and (recording := program.graph.recording):
        recording.current.symlink_to(work / staging.inside(program.folder))
    return [
        Job.of(program, each, staging, folder / f"reference-{number}", uses and not each.check)
        for number, each in enumerate(program.workloads)
    ]


def establish(
    runner: Runner,
    method: Method,
    program: Program,
    limits: Limits,
    binaries: Mapping[Standard, Binary],
    jobs: Sequence[Job],
) -> tuple[Standard, Sampler]:
    """Record the reference output, and return the level that gave it and a sampler for it."""
    timeout = limits.run_timeout or (_FIRST_KERNEL_TIMEOUT if program.is_kernel else FIRST_TIMEOUT)
    sampler = Sampler(runner, program, limits, jobs, timeout, method=method)
    level, first = _record(sampler, binaries)
    binary, wall = binaries[level], first.wall
    sampler = replace(sampler, jobs=[with_written_files(sampler, job, binary) for job in jobs])
    for job in sampler.jobs:
        _check_written(program, job)
    if binary.code.needs & _CLOCKS:
        await_next_second()
    for again in sampler.run([binary.path] * 2):
        if again.fault:
            raise InputError(
                f"{program.name} prints something different on each run, so its output cannot be "
                f"checked: {again.fault}. {_steadying(program, again.job)}"
            )
        wall = min(wall, again.wall)
    for job in sampler.jobs:
        if job.workload.command:
            _check_started(replace(sampler, jobs=[job], timeout=_DECOY_SECONDS + 10 * wall))
        elif program.is_kernel:
            _check_works(sampler, job, binary)
    return level, replace(sampler, pinned=_self_contained(program, binary), wall=wall)


def calibrate(sampler: Sampler, fastest: Path) -> Sampler:
    """Repeat a short kernel to about a millisecond a sample."""
    sample = sampler.run([fastest])[0]
    repeatable = sampler.program.is_kernel and not sampler.method.flush
    for _ in range(2 if repeatable else 0):  # the first call alone is cold
        wanted = 1 if sample.fault else ceil(_SAMPLE_SECONDS / sample.seconds)
        sampler = replace(sampler, calls=min(wanted, _MOST_CALLS))
        sample = sampler.run([fastest])[0]
        if sampler.calls > 1 and sample.wall > _LONGEST_REPEATED_RUN:  # restoring costs the most
            calls = ceil(sampler.calls * _LONGEST_REPEATED_RUN / sample.wall)
            return replace(sampler, calls=calls, wall=_LONGEST_REPEATED_RUN)
    return replace(sampler, wall=sample.wall)


def decoy_for(job: Job) -> Path:
    """A binary with which no run is right."""
    decoy, recording = job.reference.with_suffix(".decoy"), job.program.graph.recording
    for file in [decoy / place for place in recording.places] if recording else [decoy]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_FATAL_PROGRAM if job.workload.check else _WRONG_PROGRAM)
        file.chmod(0o700)
    return decoy


def _record(sampler: Sampler, binaries: Mapping[Standard, Binary]) -> tuple[Standard, Sample]:
    errors = []
    for level in (level for level in references_of(sampler.program) if level in binaries):
        sample = sampler.record(binaries[level].path)
        if not sample.fault:
            return level, sample
        errors.append(_refusal(sampler, level, sample))
        if sample.ran.met_a_cap:
            break  # another level would only take as long to meet the same cap
    raise errors[0]


def _check_written(program: Program, job: Job) -> None:
    right, workload = job.right, job.workload
    name = f"{program.name} (workload {workload.name})" if workload.name else program.name
    for output, part in zip(job.judge.names, right.checked, strict=True):
        if part is None:
            raise InputError(f"{name} does not write {output}, which is listed as an output")
    # A held-out test script may speak through its exit status alone.
    tells = workload.self_checking or (workload.held_out and workload.command)
    if tells or not job.judge.is_empty(right):
        return
    if not program.printed_metrics:
        what = "only lines that are ignored" if any(right.checked) else "nothing"
        raise InputError(
            f"{name} prints {what}, so there is no output to check. Make it print its results, or "
            "write them to a file: the optimiser may also delete work that nobody reads. Or give "
            "--check. If its exit status tells whether it is right, give --self-checking."
        )
    cause = (
        f"{name} prints only its metrics, so there is no output to check. Make it write its "
        "results to standard error, as -DPOLYBENCH_DUMP_ARRAYS does."
    )
    if not program.accepted_before:
        raise InputError(f"{cause} To measure it unchecked, give --check true.")
    log.warning("%s", cause)


def _check_started(sampler: Sampler) -> None:
    """A run must go wrong if the program does. A check of the user's may be lax on purpose."""
    [job], program = sampler.jobs, sampler.program
    command = job.workload.check if job.workload.command == NO_RUN else job.workload.command
    is_waived = (job.workload.command, command) == (NO_RUN, "true")
    if not is_waived and not sampler.run([decoy_for(job)])[0].fault:
        place = shown_path(program.places[0], job.workload.folder or program.folder)
        raise InputError(
            f"the command '{command}' does not run the candidate, or ignores what "
            "that does: it passes with a broken program in its place. Each candidate is put at "
            f"./{place} in a copy of the inputs, so start it by that relative path."
        )


def _check_works(sampler: Sampler, job: Job, binary: Binary) -> None:
    if replace(sampler, calls=0).written(binary.path, job) == job.right:
        raise IdleKernel(
            f"{sampler.program.name} leaves its arrays as they were, so a build that skips its "
            "work would pass as right. Give it inputs that the kernel changes: PolyBench/C's own "
            "heat-3d starts from a linear field, and the bundled one does not."
        )


def _steadying(program: Program, job: Job) -> str:
    if program.printed_metrics:
        return "With --printed-metrics, standard error must stay the same."
    advice = "Send timings to standard error or --ignore their lines, and fix any random seed."
    if read_printed((job.right.checked[0] or b"").decode(errors="replace")):
        advice += " If it prints its own counters, add --printed-metrics."
    return advice


def _refusal(sampler: Sampler, level: Standard, sample: Sample) -> InputError:
    program, ran, workload = sampler.program, sample.ran, sample.job.workload
    status = sample.fault and sample.fault.status
    verb, advice = "failed", ""
    if status is Status.RUN_TIMEOUT:
        advice = "If it needs longer, raise --run-timeout."
        if isinstance(sampler.runner, EmulatedRunner) and not workload.command:
            advice += " If it needs its hardware, give --run or --check a command that tests it."
    elif ran.end == "memory":
        advice = "If it needs that much, and the machine has it, raise --run-memory."
    elif status is Status.RUN_CRASH:
        verb = "crashes"
    elif ran.wrote_too_much:
        advice = "If that is right, raise --output-limit."
    elif workload.command and ran.code in (126, 127):
        place = shown_path(program.places[0], program.folder)
        advice = f"The program is at {place}, and other files must be among the inputs."
    elif ran.code != workload.exit_status:
        advice = "Check --args and --stdin, and list the files that it reads with --input. "
        advice += f"If that status means success, add --exit-status {ran.code}."
    built = "as its own build makes it" if level is OWN else f"when built with {level.flag}"
    return InputError(f"{program.name} {verb} {built}: {sample.fault}\n{advice}".strip())


def _may_use_files(program: Program, binary: Binary) -> bool:
    return not _self_contained(program, binary) or any(map(_FILES.search, binary.code.needs))


def _self_contained(program: Program, binary: Binary) -> bool:
    """Whether it surely runs nothing else, on one core. Another library might start threads."""
    words = program.graph.link.words
    libraries = [w for w in words if w.startswith("-l") or w.endswith((".a", ".o")) or ".so" in w]
    concurrent = any(name.startswith(_THREADS + _PROCESSES) for name in binary.code.needs)
    wrapped = any(each.command or each.check for each in program.workloads)
    return not concurrent and not wrapped and set(libraries) <= {"-lm"}
