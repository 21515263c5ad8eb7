"""Which event of perf_event_open stands for each counter.

The numbers are from Linux: perf_event.h, arm_pmuv3.h, and tools/perf/pmu-events/arch/arm64/arm.
"""

from collections.abc import Mapping
from typing import NamedTuple

from ..outcome import Objective as Metric

CORES = {"0xd03": "cortex-a53", "0xd08": "cortex-a72", "0xd0b": "cortex-a76"}
# Every Pi has six event counters, and with some to spare the kernel never has to take turns.
AT_ONCE = 4

_HARDWARE, _SOFTWARE, _CACHE, _RAW = 0, 1, 3, 4


class Event(NamedTuple):
    type: int
    config: int


def _cache_reads(cache: int, misses: bool) -> Event:
    return Event(_CACHE, cache | misses << 16)


_ANYWHERE = {
    Metric.CYCLES: Event(_HARDWARE, 0),
    Metric.INSTRUCTIONS: Event(_HARDWARE, 1),
    Metric.BRANCHES: Event(_HARDWARE, 4),
    Metric.BRANCH_MISSES: Event(_HARDWARE, 5),
    Metric.L1D_ACCESSES: _cache_reads(0, misses=False),
    Metric.L1D_MISSES: _cache_reads(0, misses=True),
    Metric.L1I_MISSES: _cache_reads(1, misses=True),
    Metric.DTLB_MISSES: _cache_reads(3, misses=True),
    Metric.ITLB_MISSES: _cache_reads(4, misses=True),
    Metric.TASK_CLOCK: Event(_SOFTWARE, 1),
    Metric.PAGE_FAULTS: Event(_SOFTWARE, 2),
}
_CORTEX = {
    Metric.L1I_MISSES: 0x01,  # L1I_CACHE_REFILL
    Metric.ITLB_MISSES: 0x02,  # L1I_TLB_REFILL
    Metric.L1D_MISSES: 0x03,  # L1D_CACHE_REFILL
    Metric.L1D_ACCESSES: 0x04,  # L1D_CACHE
    Metric.DTLB_MISSES: 0x05,  # L1D_TLB_REFILL
    Metric.BRANCH_MISSES: 0x10,  # BR_MIS_PRED
    Metric.L2_ACCESSES: 0x16,  # L2D_CACHE
    Metric.L2_MISSES: 0x17,  # L2D_CACHE_REFILL
    Metric.INTERRUPTS: 0x86,  # EXC_IRQ
}
# A core counts an event that it lacks as zero, without an error. So each has its own.
_LOADS_STORES_BRANCHES = {
    "cortex-a53": (0x06, 0x07, 0x0C),  # LD_RETIRED, ST_RETIRED, PC_WRITE_RETIRED
    "cortex-a72": (0x70, 0x71, 0x76),  # LD_SPEC, ST_SPEC, PC_WRITE_SPEC
    "cortex-a76": (0x70, 0x71, 0x21),  # LD_SPEC, ST_SPEC, BR_RETIRED
}


def events_of(part: str) -> Mapping[Metric, Event]:
    """For the ARM core with this part number, or else the kernel's generic events."""
    if part not in CORES:
        return _ANYWHERE
    own = Metric.LOADS, Metric.STORES, Metric.BRANCHES
    raw = _CORTEX | dict(zip(own, _LOADS_STORES_BRANCHES[CORES[part]], strict=True))
    return _ANYWHERE | {metric: Event(_RAW, number) for metric, number in raw.items()}
