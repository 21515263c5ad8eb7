"""Run one program's binaries. Every run is checked, so every timing is of a correct run."""

import signal
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import MachineError
from ..outcome import Failure, Objective, Status
from ..program import Limits, Program
from ..tools import signal_name
from .counters import AT_ONCE
from .link import Ran, Run
from .method import Method
from .printed import read_printed
from .target import Target


@dataclass(frozen=True, slots=True)
class Sampler:
    """`reference` is the file of the right output. A harness calls its kernel `calls` times.

    `wall` is about what one run of the best level takes, start-up included.
    """

    target: Target
    program: Program
    limits: Limits
    reference: Path
    timeout: float
    calls: int = 1
    pinned: bool = False
    wall: float = 0.0
    metric: Objective = Objective.TIME
    method: Method = field(default_factory=Method)

    def record(self, executable: Path) -> Ran:
        """Run once, and make what it prints the reference."""
        run = replace(self._request(executable, 0), save=self.reference, expect=None)
        return self.target.run([run])[0]

    def run(self, executables: Sequence[Path], turn: int = 0) -> list[Ran]:
        """Run each, back to back. They share a core, which changes with `turn`."""
        return self.target.run([self._request(executable, turn) for executable in executables])

    def sample(self, executables: Sequence[Path], turn: int = 0) -> list[float | Failure]:
        return [self.fault(ran) or self._value(ran) for ran in self.run(executables, turn)]

    def count(self, executable: Path, counters: Sequence[Objective]) -> dict[str, float]:
        """For one call of the kernel, or one run. A counter that is missing is left out."""
        if self.program.printed_metrics:
            runs = self.run([executable] if counters else [])
            printed = next((self._printed(ran) for ran in runs if not self.fault(ran)), {})
            return {str(counter): printed[counter] for counter in counters if counter in printed}
        events = self.target.events
        known = [counter for counter in counters if counter in events]
        groups = [known[start : start + AT_ONCE] for start in range(0, len(known), AT_ONCE)]
        plain = self._request(executable, 0)
        batch = [replace(plain, events=tuple(events[each] for each in group)) for group in groups]
        return {
            str(counter): count / self.calls
            for group, ran in zip(groups, self.target.run(batch) if batch else (), strict=True)
            for counter, count in zip(group, ran.counts, strict=True)
            if count is not None and not self.fault(ran)
        }

    def seconds(self, ran: Ran) -> float:
        return ran.kernel if self.program.harness and ran.kernel else ran.wall

    def affordable(self, runs_each: int, least: int, most: int, seconds: float) -> int:
        """How many rounds of `runs_each` runs fit in `seconds`, within the bounds."""
        return max(least, min(most, int(seconds / max(runs_each * self.wall, 1e-9))))

    def fault(self, ran: Ran) -> Failure | None:
        said = f": {ran.detail}" if ran.detail else ""
        if ran.end == "timeout":
            return Failure(Status.RUN_TIMEOUT, f"still running after {self.timeout:.3g} s")
        if ran.end == "signal" and ran.code == signal.SIGXFSZ:
            return Failure(Status.WRONG_OUTPUT, f"wrote over {self.limits.output} MB")
        if ran.end == "signal":
            return Failure(Status.RUN_CRASH, f"died of {signal_name(ran.code)}{said}")
        if ran.code != self.program.exit_status:
            return Failure(Status.WRONG_OUTPUT, f"exited with status {ran.code}{said}")
        if not ran.same:
            return Failure(Status.WRONG_OUTPUT, ran.detail)
        if self.program.harness and ran.kernel is None:
            return Failure(Status.WRONG_OUTPUT, "never ran its kernel between the timer calls")
        if self.program.printed_metrics and not (printed := self._printed(ran)):
            forms = "cycles, fourteen integers or a JSON object of counters"
            return Failure(Status.WRONG_OUTPUT, f"printed {ran.detail[:60]!r}, and not {forms}")
        if self.program.printed_metrics and self.metric not in (Objective.TIME, *printed):
            return Failure(Status.WRONG_OUTPUT, f"did not print its {self.metric}")
        return None

    def _printed(self, ran: Ran) -> dict[Objective, float]:
        return read_printed(ran.detail) or {}

    def _value(self, ran: Ran) -> float:
        if self.metric is Objective.TIME:
            return self.seconds(ran)
        if self.program.printed_metrics:
            return max(self._printed(ran)[self.metric], 1)
        if (count := ran.counts[0]) is None:
            raise MachineError(f"{self.metric} could not be counted: is another profiler running?")
        return max(count, 1) / self.calls  # samples are compared as ratios

    def _request(self, executable: Path, turn: int) -> Run:
        program, method, event = self.program, self.method, self.target.events.get(self.metric)
        return Run(
            executable,
            (program.name, *program.args),  # one name for all, in case the program prints it
            self.timeout,
            self.limits.run_memory,
            self.limits.output,
            program.folder,
            program.stdin,
            {"PHASEWRIGHT_CALLS": str(self.calls)} if program.harness else {},
            program.exit_status,
            expect=self.reference,
            core=turn if self.pinned else None,
            cpu=method.core,
            harnessed=bool(program.harness),
            prints=program.printed_metrics,
            events=(event,) if event and not program.printed_metrics else (),
            flush=method.flush,
            fifo=method.fifo,
        )
