"""Find where the bytes of a result went."""

import logging
from collections import Counter
from dataclasses import replace

from ...evaluator.errors import MachineError
from ...evaluator.llvm.elf import Elf
from ...evaluator.llvm.frames import largest_frame
from ...evaluator.llvm.images import flash_by_symbol
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.outcome import Failure
from ...evaluator.project.regions import Assignment
from ...evaluator.project.standards import OWN
from ..records.results import Breakdown, Frame, Result
from .slot import Slot

log = logging.getLogger(__name__)


def with_breakdown(slot: Slot, result: Result) -> Result:
    """If it is a smaller build of one program of the user's."""
    [evaluator, *others] = slot.suite.evaluators.values()
    before, after = Assignment(OWN if result.own else result.baseline), result.build.assignment
    if others or evaluator.program.is_kernel or not result.objective.exact or before == after:
        return result
    slot.stage("weighing each function")
    try:
        return replace(result, breakdown=_breakdown(evaluator, before, after))
    except (Failure, MachineError) as failure:  # an LLVM may lack its disassembler
        log.warning("The functions could not be weighed: %s", failure)
        return result


def _breakdown(evaluator: Evaluator, before: Assignment, after: Assignment) -> Breakdown:
    bench, builder = evaluator.bench, evaluator.builder

    def weighed(assignment: Assignment) -> tuple[Counter[str], Frame]:
        files = builder.linker.with_symbols(builder.compile(assignment))
        sizes = sum((flash_by_symbol(Elf(file.read_bytes())) for file in files), Counter[str]())
        return sizes, Frame(*max(largest_frame(f, bench.toolchain, bench.tools) for f in files))

    (old, old_frame), (new, new_frame) = (bench.call(weighed, each) for each in (before, after))
    names = sorted(old.keys() | new.keys(), key=lambda name: (new[name] - old[name], name))
    return Breakdown({name: (old[name], new[name]) for name in names}, (old_frame, new_frame))
