"""Decide how firmware is run, and refuse what an emulator cannot check or measure."""

from collections.abc import Sequence
from dataclasses import replace

from ..build.workbench import Workbench
from ..chips import CHIPS
from ..errors import InputError
from ..llvm.elf import Elf
from ..llvm.images import chip_of, uses_semihosting
from ..metrics import INSTRUCTIONS, Metric, Source
from ..project.program import NO_RUN, Program, Workload
from ..targets.emulator.qemu import can_report
from ..targets.emulator.target import EmulatedTarget
from ..targets.emulator.toolchains import KIND
from ..targets.target import Target

_OF_A_REAL_RUN = Source.RUN, Source.COUNTER


def on_its_chip(bench: Workbench, program: Program) -> tuple[Workbench, Program]:
    """Of a recorded build. If it makes firmware, its image says which target that is."""
    assert program.graph.recording
    graph, asked = program.graph, bench.target.device
    products = program.graph.recording.measured
    product = next((each for each in products if graph.link.output in each.places), products[0])
    elf, shown = Elf(product.own.read_bytes()), product.places[0]
    name = chip_of(elf)
    if bench.toolchain.bare and asked:
        # A Cortex-M7 without an FPU has the instructions of an M4.
        name = asked.cpu if (name, asked.cpu) == ("cortex-m4", "cortex-m7") else name
        if name != asked.cpu:
            raise InputError(
                f"the build makes {shown} for {name or 'another processor'}, not {asked.cpu}. Its "
                "compiler and flags decide the target, so leave out --target."
            )
    if not name:
        return bench, program
    chip = CHIPS[name]

    def runnable(workload: Workload) -> Workload:
        if workload.command:
            return workload
        if workload.check and not (can_report(chip, elf) and uses_semihosting(elf)):
            return replace(workload, command=NO_RUN, args=())
        if not can_report(chip, elf):
            cause = "QEMU has no board with its memory" if uses_semihosting(elf) else _SILENT
            raise InputError(
                f"{shown} cannot be checked in an emulator, since {cause}. Give --run or --check "
                "a command that tests it, on its hardware or in an emulator of your choice."
            )
        return workload

    workloads = tuple(map(runnable, program.workloads))
    emulated = not any(each.command for each in workloads if not each.held_out)
    target = EmulatedTarget(bench.here, chip, bench.toolchain, shown, emulated)
    return bench.with_target(target), replace(program, workloads=workloads)


_SILENT = "it does not use semihosting to say how it ends"


def check_emulable(target: Target, program: Program, wanted: Sequence[Metric]) -> None:
    if not (target.device and target.device.kind == KIND):
        return
    chip, commands = CHIPS[target.device.cpu], [each.command for each in program.workloads]
    if chip.is_bare and program.graph.pgo:
        raise InputError("PGO cannot be used: firmware has nowhere to write a profile")
    if INSTRUCTIONS in wanted and program.is_kernel:
        raise InputError(f"the emulator would count the harness of {program.name} too")
    if INSTRUCTIONS in wanted and chip.is_bare and any(commands):
        raise InputError(f"{INSTRUCTIONS} are counted in the emulator, so leave out --run")
    # A command of the user's may run firmware on its hardware.
    is_real = chip.is_bare and all(command not in (None, NO_RUN) for command in commands)
    for metric in () if is_real else wanted:
        if metric.source in _OF_A_REAL_RUN and metric is not INSTRUCTIONS:
            raise InputError(
                f"an emulated {chip.name} has no {metric} that means anything. Take --objective "
                "flash, ram or instructions."
            )
