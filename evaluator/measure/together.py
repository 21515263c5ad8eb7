"""Time builds at the same moment on one core, by the processor time that each takes.

They take turns every few milliseconds, so whatever slows the machine slows all alike. Two runs
one after the other can differ several times as much.
"""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

from ..files import MEGABYTE
from ..outcome import Status
from ..targets.connection import Run
from ..targets.lanes import Lanes
from .job import Job
from .reference import decoy_for
from .sampler import Sample, Sampler

log = logging.getLogger(__name__)

_MOST_AT_ONCE = 4  # on each core
_SHORTEST_RUN = 0.02  # any shorter, and it is over within a few turns
_MOST_MEMORY = 256 * MEGABYTE
_LEAST_BUSY, _MOST_BUSY = 0.9, 1.1  # processor time over the clock's
_TRIES = 3


class Together:
    """For one sampler's workloads. It stops being `usable` if their runs disturb each other."""

    def __init__(self, lanes: Lanes) -> None:
        self.usable = True
        self._lanes = lanes

    def sample(self, sampler: Sampler, executables: Sequence[Path], turn: int) -> list[float]:
        """Seconds for each, or none at all if a run failed: only a run alone convicts a build."""
        first, *others = executables
        values, step = list[float](), _MOST_AT_ONCE - 1
        for start in range(0, len(others), step):
            group = [first, *others[start : start + step]]
            cores = self.run(sampler, group, turn)
            if any(sample.fault for core in cores for sample in core):
                self._look_into(sampler, group, cores)
                return []
            own = [geometric_mean(s.seconds for s in each) for each in zip(*cores, strict=True)]
            values = values or own[:1]  # the first is in every group, which puts all on one scale
            values += [each * values[0] / own[0] for each in own[1:]]
        return values

    def run(self, sampler: Sampler, group: Sequence[Path], turn: int) -> list[list[Sample]]:
        """The group's samples on each core."""
        patient = replace(sampler, timeout=sampler.timeout + 2 * len(group) * sampler.wall)
        requests = [[self._in_a_lane(sampler, r) for r in patient.requests(p, turn)] for p in group]
        jobs = [self._lanes.run(runs, turn) for runs in zip(*requests, strict=True)]
        return [
            [
                sampler.judged(runs, [replace(ran, wall=ran.processor) for ran in replies])
                for runs, replies in zip(requests, zip(*core, strict=True), strict=True)
            ]
            for core in zip(*jobs, strict=True)
        ]

    def _look_into(
        self, sampler: Sampler, group: Sequence[Path], cores: Sequence[Sequence[Sample]]
    ) -> None:
        faults = ((p, s.fault) for core in cores for p, s in zip(group, core, strict=True))
        failed = {
            p: fault for p, fault in faults if fault and fault.status is not Status.RUN_TIMEOUT
        }
        for fault, alone in zip(failed.values(), sampler.run(list(failed)), strict=True):
            if self.usable and not alone.fault:
                log.warning("Runs are taken alone from here on. One beside others %s", fault)
                self.usable = False

    def _in_a_lane(self, sampler: Sampler, run: Run) -> Run:
        """A binary may name the folder of its libraries, and that is not the lane's."""
        recording, staging = sampler.program.graph.recording, sampler.jobs[0].staging
        if not (recording and staging):
            return run
        libraries = (place for place in recording.places if ".so" in place.name)
        folders = (staging.inside(sampler.program.folder / each.parent) for each in libraries)
        return replace(run, libraries=tuple(dict.fromkeys(folders)))


def with_together(sampler: Sampler, lanes: Lanes | None, reference: Path) -> Sampler:
    """If processor time is its time, and it is as right beside a copy of itself as it is alone."""
    method, program = sampler.method, sampler.program
    is_plain = not (method.alone or method.flush or method.fifo or method.core is not None)
    if not (lanes and is_plain) or program.is_kernel or sampler.wall < _SHORTEST_RUN:
        return sampler
    if not all(_only_computes(sampler.only(job), reference) for job in sampler.jobs):
        return sampler
    together = Together(lanes)
    with _without_the_usual_folder(sampler.jobs[0]):
        cores = together.run(sampler, [reference] * 2, 0)
    is_right = not any(sample.fault for core in cores for sample in core)
    return replace(sampler, together=together) if is_right else sampler


def _only_computes(sampler: Sampler, reference: Path) -> bool:
    """On one core, without waiting, and in little memory. A disturbed run seems to wait."""
    for turn in range(_TRIES):
        [sample] = sampler.run([reference], turn)
        busy = sample.ran.processor / sample.ran.wall
        is_odd = sample.wall < _SHORTEST_RUN or sample.ran.memory > _MOST_MEMORY
        if sample.fault or is_odd or busy > _MOST_BUSY:
            return False
        if busy >= _LEAST_BUSY:
            return True
    return False


@contextmanager
def _without_the_usual_folder(job: Job) -> Iterator[None]:
    """Absolute paths lead there from any lane. A run that follows one would time another build."""
    if not (recording := job.program.graph.recording):
        yield
        return
    usual = recording.current.readlink()
    _lead(recording.current, decoy_for(job))
    try:
        yield
    finally:
        _lead(recording.current, usual)


def _lead(link: Path, target: Path) -> None:
    link.unlink()
    link.symlink_to(target)
