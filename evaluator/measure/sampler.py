"""Run one program's binaries. Every run is checked, so every timing is of a correct run."""

import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import geometric_mean
from typing import Protocol, TypeVar

from ..errors import MachineError
from ..files import MEGABYTE
from ..host.tools import signal_name
from ..metrics import COUNTERS, PEAK_MEMORY, TIME, Metric
from ..outcome import Failure, Status
from ..project.program import Program
from ..settings.measurement import Limits, Method
from ..targets.connection import Ran, Run
from ..targets.counters import AT_ONCE
from ..targets.runner import Runner
from ..targets.target import Target
from .environment import without_values
from .job import Job
from .judge import Written
from .printed import find_number, read_printed

_Result = TypeVar("_Result")
_CHECK_SECONDS = 60.0
_SHELL_SIGNALS = {128 + each: each for each in (signal.SIGSEGV, signal.SIGABRT, signal.SIGILL)}


@dataclass(frozen=True, slots=True)
class Sample:
    """One run of each workload. `values` are their geometric means, and `wall` is their sum.

    `ran` and `job` are of the one at `fault`, or else of the last.
    """

    fault: Failure | None
    wall: float
    values: Mapping[str, float]
    ran: Ran
    job: Job
    notes: Sequence[bytes] = ()

    @property
    def seconds(self) -> float:
        return self.values[TIME]


class SharedCore(Protocol):
    """A way to sample several builds at once."""

    usable: bool

    def sample(self, sampler: "Sampler", executables: Sequence[Path], turn: int) -> list[float]: ...


@dataclass(frozen=True, slots=True)
class Sampler:
    """A harness calls its kernel `calls` times.

    `wall` is about what one sample of the best level takes, start-up included.
    """

    runner: Runner
    program: Program
    limits: Limits
    jobs: Sequence[Job]
    timeout: float
    calls: int = 1
    pinned: bool = False
    wall: float = 0.0
    metric: Metric = TIME
    method: Method = field(default_factory=Method)
    together: SharedCore | None = None
    counts_exactly: bool = False

    @property
    def is_exact(self) -> bool:
        """Whether one run settles its metric."""
        return self.counts_exactly and self.metric in self.runner.events

    @property
    def is_together(self) -> bool:
        return bool(self.together and self.together.usable and self.metric is TIME)

    def on(self, target: Target, work: Callable[["Sampler"], _Result], timed: bool) -> _Result:
        """Do running work, which gets this sampler with one of the target's runners."""
        return target.run(lambda runner: work(replace(self, runner=runner)), timed)

    def record(self, executable: Path) -> Sample:
        """Run once, and make what it writes the reference."""
        runs = [replace(run, send=True, expect=None) for run in self.requests(executable, 0)]
        replies = self.runner.run(runs)
        for job, ran in zip(self.jobs, replies, strict=True):
            job.reference.write_bytes(ran.sent or b"")
        return self.judged(runs, replies)

    def only(self, job: Job) -> "Sampler":
        return replace(self, jobs=[job])

    def written(self, executable: Path, job: Job) -> Written | None:
        """What one run writes, unjudged. None if it does not end as it should."""
        [run] = self.only(job).requests(executable, 0)
        [ran] = self.runner.run([replace(run, send=True, expect=None)])
        return None if ran.sent is None else job.judge.read(ran.sent)

    def run(self, executables: Sequence[Path], turn: int = 0) -> list[Sample]:
        """Run each, back to back. They share a core and a layout of data, which `turn` picks."""
        counted = [self.metric] if self.metric in COUNTERS else []
        requests = [self.requests(path, turn, counted) for path in executables]
        # Workload by workload, so that the runs to be compared are neighbours.
        replies = self.runner.run([run for runs in zip(*requests, strict=True) for run in runs])
        return [
            self.judged(runs, replies[place :: len(requests)], counted)
            for place, runs in enumerate(requests)
        ]

    def sample(self, executables: Sequence[Path], turn: int = 0) -> list[float | Failure]:
        """The metric for each, on a scale that holds for this call."""
        together = self.together if self.is_together and len(executables) > 1 else None
        if together and (values := together.sample(self, executables, turn)):
            return [*values]
        return [each.fault or self._value(each) for each in self.run(executables, turn)]

    def noted(self, executable: Path) -> Sample:
        """Run a build with instruments, which writes to the file $PHASEWRIGHT_NOTES."""
        whole = (replace(run, send=True, expect=None) for run in self.requests(executable, 0))
        runs = [replace(run, bundle=True, notes=True) for run in whole]
        return self.judged(runs, self.runner.run(runs))

    def count(self, executable: Path, counters: Sequence[Metric]) -> dict[str, float]:
        """For one call of the kernel, or one run. A counter that is missing is left out."""
        printed, found = self.program.printed_metrics, dict[str, float]()
        known = [each for each in counters if printed or each in self.runner.events]
        step = len(COUNTERS) if printed else AT_ONCE
        groups = [known[start : start + step] for start in range(0, len(known), step)]
        requests = [self.requests(executable, 0, group) for group in groups]
        replies = iter(
            self.runner.run([run for runs in requests for run in runs]) if requests else ()
        )
        for group, runs in zip(groups, requests, strict=True):
            values = self.judged(runs, [next(replies) for _ in runs], group).values
            found |= {str(counter): values[counter] for counter in group if counter in values}
        return found

    def affordable(self, runs_each: int, least: int, most: int, seconds: float) -> int:
        """How many rounds of `runs_each` runs fit in `seconds`, within the bounds."""
        return max(least, min(most, int(seconds / max(runs_each * self.wall, 1e-9))))

    def judged(
        self, runs: Sequence[Run], replies: Sequence[Ran], counted: Sequence[Metric] = ()
    ) -> Sample:
        wall, each, notes = sum(ran.wall for ran in replies), [], []
        for job, run, ran in zip(self.jobs, runs, replies, strict=True):
            written = None if ran.sent is None else job.judge.read(ran.sent, run.notes)
            try:
                self._check(job, ran, written)
                each.append(self._values(ran, written, counted))
            except Failure as failure:
                named = f"{job.workload.name}: " * bool(job.workload.name)
                message = named + without_values(str(failure), job.run.environment)
                return Sample(Failure(failure.status, message), wall, {}, ran, job)
            notes.append(written.notes if written else b"")
        shared = (name for name in each[0] if all(name in values for values in each))
        means = {name: _mean([values[name] for values in each]) for name in shared}
        return Sample(None, wall, means, replies[-1], self.jobs[-1], notes)

    def _check(self, job: Job, ran: Ran, written: Written | None) -> None:
        said = f": {ran.detail}" if ran.detail else ""
        failed = ran.code != job.workload.exit_status
        fatal = _SHELL_SIGNALS.get(ran.code) if failed and job.workload.command else None
        if ran.end == "timeout":
            raise Failure(Status.RUN_TIMEOUT, f"still running after {self.timeout:.3g} s")
        if ran.end == "memory":
            raise Failure(
                Status.RUN_CRASH, f"was stopped at {ran.memory / MEGABYTE:,.0f} MB of memory"
            )
        if ran.wrote_too_much:
            raise Failure(Status.WRONG_OUTPUT, f"wrote over {self.limits.output_limit} MB")
        if ran.end == "signal" or fatal:
            raise Failure(Status.RUN_CRASH, f"died of {signal_name(fatal or ran.code)}{said}")
        if ran.end == "rejected":
            raise Failure(Status.WRONG_OUTPUT, f"the check failed{said}")
        if failed:
            raise Failure(Status.WRONG_OUTPUT, f"exited with status {ran.code}{said}")
        if not written and not ran.same:
            raise Failure(Status.WRONG_OUTPUT, ran.detail)
        if written and (difference := job.difference(written)):
            raise Failure(Status.WRONG_OUTPUT, difference)
        if self.program.is_kernel and ran.kernel is None:
            raise Failure(Status.WRONG_OUTPUT, "never ran its kernel between the timer calls")

    def _values(
        self, ran: Ran, written: Written | None, counted: Sequence[Metric]
    ) -> dict[str, float]:
        program, metric = self.program, self.metric
        values: dict[str, float] = {
            TIME: ran.kernel if program.is_kernel and ran.kernel else ran.wall,
            PEAK_MEMORY: ran.memory,
        }
        counts = zip(counted, ran.counts, strict=False)
        values |= {name: count / self.calls for name, count in counts if count is not None}
        if written and program.printed_metrics:
            text = written.other_stream.decode(errors="replace").strip()
            if not (printed := read_printed(text)):
                forms = "cycles, fourteen integers or a JSON object of counters"
                raise Failure(Status.WRONG_OUTPUT, f"printed {text[:60]!r}, and not {forms}")
            values |= {str(name): value for name, value in printed.items()}
            if metric in COUNTERS and metric not in values:
                raise Failure(Status.WRONG_OUTPUT, f"did not print its {metric}")
        if written and (name := metric.printed):
            number = find_number(
                name, program.printed[name], written.other_stream, *written.checked
            )
            values[metric] = number if name == metric else 1 / number
        return values

    def _value(self, sample: Sample) -> float:
        if self.metric not in sample.values:
            raise MachineError(f"{self.metric} could not be counted: is another profiler running?")
        return sample.values[self.metric] or 1 / self.calls  # samples are compared as ratios

    def requests(self, executable: Path, turn: int, counted: Sequence[Metric] = ()) -> list[Run]:
        program, method, known = self.program, self.method, self.runner.events
        events = () if program.printed_metrics else tuple(known[c] for c in counted if c in known)
        harness = {"PHASEWRIGHT_CALLS": str(self.calls), "PHASEWRIGHT_LAYOUT": str(turn)}
        return [
            replace(
                job.run,
                executable=executable,
                send=job.run.send or bool(job.roundings),
                timeout=self.timeout,
                check_timeout=max(self.timeout, _CHECK_SECONDS),
                memory=self.limits.run_memory,
                output=self.limits.output_limit,
                environment=harness if program.is_kernel else job.run.environment,
                core=turn if self.pinned else None,
                cpu=method.core,
                harnessed=bool(program.is_kernel),
                events=events,
                flush=method.flush,
                fifo=method.fifo,
            )
            for job in self.jobs
        ]


def _mean(values: Sequence[float]) -> float:
    return values[0] if len(values) == 1 else geometric_mean(value or 1 for value in values)
