"""Learn what a program prints, and how to time it. Refuse one that cannot be checked."""

import logging
import time
from collections.abc import Mapping
from dataclasses import replace
from math import ceil
from pathlib import Path

from ..graphs import Level
from .builder import Binary
from .errors import InputError
from .outcome import Failure, Status
from .program import Limits, Program
from .running.link import Ran
from .running.method import Method
from .running.printed import read_printed
from .running.sampler import Sampler
from .running.target import Target

log = logging.getLogger(__name__)

# Not -O0: it may overflow the stack, or round otherwise than any build that a user would ship.
REFERENCE_LEVELS = (Level.O2, Level.O3)

# A harnessed kernel is known to end, and takes many minutes at the largest size.
_FIRST_TIMEOUT, _FIRST_KERNEL_TIMEOUT = 60.0, 3600.0
_SAMPLE_SECONDS = 1e-3
_LONGEST_REPEATED_RUN = 0.03
_MOST_CALLS = 4096  # as in the harness
_CLOCKS = {"time", "gettimeofday", "clock_gettime", "timespec_get"}
_THREADS = ("pthread_create", "thrd_create", "__kmpc_", "GOMP_", "dlopen", "sched_")
_PROCESSES = ("fork", "vfork", "clone", "system", "popen", "posix_spawn", "exec")


def establish(
    target: Target,
    method: Method,
    program: Program,
    limits: Limits,
    binaries: Mapping[Level, Binary],
    reference: Path,
) -> tuple[Level, Sampler]:
    """Record the reference output, and return the level that gave it and a sampler for it."""
    timeout = limits.run_timeout or (_FIRST_KERNEL_TIMEOUT if program.harness else _FIRST_TIMEOUT)
    sampler = Sampler(target, program, limits, reference, timeout, method=method)
    level, ran = _record(sampler, binaries)
    if not ran.output_size and program.printed_metrics:
        log.warning(
            "%s prints only its metrics, so a wrong result will go unnoticed. Make it write its "
            "results to standard error, as -DPOLYBENCH_DUMP_ARRAYS does.",
            program.name,
        )
    elif not ran.output_size:
        advice = "Make it print its results: the optimiser may also delete work that nobody reads."
        raise InputError(f"{program.name} prints nothing, so there is no output to check. {advice}")
    binary = binaries[level]
    if binary.code.needs & _CLOCKS:
        time.sleep(1.02 - time.time() % 1)  # or it may print the same second twice
    for again in sampler.run([binary.path] * 2):
        if fault := sampler.fault(again):
            advice = "Send timings to standard error, and fix any random seed."
            if program.printed_metrics:
                advice = "With --printed-metrics, standard error must stay the same."
            elif read_printed(reference.read_text(errors="replace")):
                advice += " If it prints its own counters, add --printed-metrics."
            raise InputError(
                f"{program.name} prints something different on each run, so its output cannot be "
                f"checked: {fault}. {advice}"
            )
        ran = min(ran, again, key=lambda each: each.wall)
    return level, replace(sampler, pinned=_single_threaded(program, binary), wall=ran.wall)


def calibrate(sampler: Sampler, fastest: Path) -> Sampler:
    """Repeat a short kernel to about a millisecond a sample."""
    ran = sampler.run([fastest])[0]
    repeatable = sampler.program.harness and not sampler.method.flush
    for _ in range(2 if repeatable else 0):  # the first call alone is cold
        wanted = ceil(_SAMPLE_SECONDS / sampler.seconds(ran))
        sampler = replace(sampler, calls=min(wanted, _MOST_CALLS))
        ran = sampler.run([fastest])[0]
        if sampler.calls > 1 and ran.wall > _LONGEST_REPEATED_RUN:  # restoring costs the most
            calls = ceil(sampler.calls * _LONGEST_REPEATED_RUN / ran.wall)
            return replace(sampler, calls=calls, wall=_LONGEST_REPEATED_RUN)
    return replace(sampler, wall=ran.wall)


def _record(sampler: Sampler, binaries: Mapping[Level, Binary]) -> tuple[Level, Ran]:
    errors = []
    for level in (level for level in REFERENCE_LEVELS if level in binaries):
        ran = sampler.record(binaries[level].path)
        fault = sampler.fault(ran)
        if not fault:
            return level, ran
        errors.append(_refusal(sampler, level, ran, fault))
        if fault.status is Status.RUN_TIMEOUT:
            break
    raise errors[0]


def _refusal(sampler: Sampler, level: Level, ran: Ran, fault: Failure) -> InputError:
    program = sampler.program
    verb, advice = "failed", ""
    memory = f"If it reserves over {sampler.limits.run_memory} MB, raise --run-memory."
    if fault.status is Status.RUN_TIMEOUT:
        advice = "If it needs longer, raise --run-timeout."
    elif fault.status is Status.RUN_CRASH:
        verb, advice = "crashes", memory
    elif ran.end == "signal":
        advice = "If that is right, raise --output-limit."
    elif ran.code != program.exit_status:
        advice = f"Check --args and --stdin. {memory} "
        advice += f"If that status means success, add --exit-status {ran.code}."
    return InputError(
        f"{program.name} {verb} when built with {level.flag}: {fault}\n{advice}".strip()
    )


def _single_threaded(program: Program, binary: Binary) -> bool:
    """Whether one core is surely all that it can use. Another library might start threads."""
    words = (*program.cflags, *program.ldflags)
    libraries = [w for w in words if w.startswith("-l") or w.endswith((".a", ".o")) or ".so" in w]
    concurrent = any(name.startswith(_THREADS + _PROCESSES) for name in binary.code.needs)
    return not concurrent and set(libraries) <= {"-lm"}
