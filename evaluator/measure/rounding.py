"""Tell a build that only fuses multiply-adds differently from one that is wrong.

C lets a compiler round `a * b + c` once or twice, and an order may choose otherwise than -O2. Such
a build is right if two twins, made from its own optimised IR, say so. One fuses nothing, and must
match -O2 with nothing fused: that clears the phases. The other has plain code generation, and must
match the build: that clears the code generator.
"""

from collections.abc import Callable, Sequence
from functools import cached_property

from ..build.builder import Builder
from ..build.code import Binary, Code
from ..build.workbench import Workbench
from ..llvm.commands import Commands
from ..llvm.hardening import Mark
from ..outcome import Failure
from ..project.regions import Assignment
from .job import Job
from .reference import REFERENCE_LEVELS
from .sampler import Sampler


class Rounding:
    def __init__(self, bench: Workbench, builder: Builder) -> None:
        self._bench, self._builder = bench, builder

    def excuses(self, build: Assignment, sampler: Sampler) -> bool:
        """For a build that gave wrong output. If so, the sampler takes that output from now on."""
        builder = self._builder
        # The twins say nothing of what the project's own compiler makes, which is the reference.
        if builder.graph.recording or self._bench.map(builder.has, [Mark.FUSING]) != [True]:
            return False
        makers: Sequence[Callable[[], Code]] = (
            lambda: builder.compile(build),
            lambda: builder.twin(build, builder.commands, plain=True),
            lambda: builder.twin(build, self._unfused),
            lambda: self._unfused_reference,
        )
        built = self._bench.map(lambda make: builder.linker.link(make()), makers)
        binaries = [each for each in built if isinstance(each, Binary)]

        def excused(own: Sampler) -> bool:
            return all(_excuses(own, job, binaries) for job in sampler.jobs)

        try:
            failed = any(isinstance(each, Failure) for each in built)
            return not failed and sampler.on(self._bench.target, excused, timed=False)
        finally:
            for binary in binaries:
                binary.delete()

    @cached_property
    def _unfused(self) -> Commands:
        graph = self._builder.graph.with_steps(
            lambda step: step.with_flags(["-ffp-contract=off"] * step.tunable)
        )
        return Commands(self._bench.toolchain, graph, self._bench.tools)

    @cached_property
    def _unfused_reference(self) -> Code:
        return self._builder.twin(Assignment(REFERENCE_LEVELS[0]), self._unfused)


def _excuses(sampler: Sampler, job: Job, binaries: Sequence[Binary]) -> bool:
    own = sampler.written(binaries[0].path, job)
    if not own or not job.difference(own):
        return bool(own)
    plain, unfused, reference = (sampler.written(each.path, job) for each in binaries[1:])
    if not (plain and unfused and reference):
        return False
    if job.judge.difference(unfused, reference) or job.judge.difference(plain, own):
        return False
    job.roundings.append(own)
    return True
