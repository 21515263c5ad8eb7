"""The workbench that settings ask for."""

from collections.abc import Collection

from ...evaluator.build.workbench import Workbench
from ...evaluator.errors import InputError
from ...evaluator.llvm.toolchain import Toolchain
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.measure.levels import Footing
from ...evaluator.measure.reference import references_of
from ...evaluator.metrics import sampled
from ...evaluator.project.program import Program
from ...evaluator.project.regions import Assignment
from ...evaluator.project.standards import ByClang, Own
from ...evaluator.settings.measurement import Limits, Placement
from ...evaluator.settings.mistakes import SettingError
from ...evaluator.targets.registry import TARGETS
from ...evaluator.targets.target import Device
from ...graphs import Level
from ..records.settings import Measurement


def bench_for(settings: Measurement, host: Toolchain, jobs: int | None = None) -> Workbench:
    if settings.target and settings.boards:
        raise SettingError(["target"], "is for a processor without a board: leave out one of them")
    if (settings.boards or settings.target) and any(
        flag.endswith("=native") for flag in settings.cflags
    ):
        raise SettingError(["cflags"], "native is this machine; a Pi's processor is chosen for you")
    placement, timed = Placement.of(settings).rooted(settings.folder), sampled(settings.objectives)
    return Workbench(host, jobs, settings.method, placement, bool(timed))


def evaluator_for(
    settings: Measurement,
    bench: Workbench,
    program: Program,
    earlier: Footing | None = None,
    only: Collection[ByClang] | None = None,
    seconds: float | None = None,
) -> Evaluator:
    limits, constraints = Limits.of(settings), settings.constraints
    return Evaluator(
        bench, program, settings.objectives, limits, earlier, constraints, only, seconds
    )


def needed_for(program: Program, assignment: Assignment) -> list[ByClang]:
    """The standard builds that it takes to build that again, and to check it."""
    wanted = dict.fromkeys([*references_of(program), assignment.standard])
    return [each for each in wanted if not isinstance(each, Own)] or [Level.O2]


def stored_toolchain(host: Toolchain, device: Device | None, settings: Measurement) -> Toolchain:
    """What compiles for the target of a stored study, without asking that."""
    if not device:
        return host
    if device.kind not in TARGETS:
        raise InputError(f"no kind of target is called '{device.kind}'")
    return TARGETS[device.kind].toolchain(host, device, settings.rooted(settings.folder).sysroot)
