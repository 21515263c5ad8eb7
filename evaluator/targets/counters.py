"""Which event of perf_event_open stands for each counter.

The numbers are from Linux: perf_event.h, arm_pmuv3.h, and tools/perf/pmu-events/arch/arm64/arm.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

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
    "cycles": Event(_HARDWARE, 0),
    "instructions": Event(_HARDWARE, 1),
    "branches": Event(_HARDWARE, 4),
    "branch-misses": Event(_HARDWARE, 5),
    "l1d-accesses": _cache_reads(0, misses=False),
    "l1d-misses": _cache_reads(0, misses=True),
    "l1i-misses": _cache_reads(1, misses=True),
    "dtlb-misses": _cache_reads(3, misses=True),
    "itlb-misses": _cache_reads(4, misses=True),
    "task-clock": Event(_SOFTWARE, 1),
    "page-faults": Event(_SOFTWARE, 2),
}
_CORTEX = {
    "l1i-misses": 0x01,  # L1I_CACHE_REFILL
    "itlb-misses": 0x02,  # L1I_TLB_REFILL
    "l1d-misses": 0x03,  # L1D_CACHE_REFILL
    "l1d-accesses": 0x04,  # L1D_CACHE
    "dtlb-misses": 0x05,  # L1D_TLB_REFILL
    "branch-misses": 0x10,  # BR_MIS_PRED
    "l2-accesses": 0x16,  # L2D_CACHE
    "l2-misses": 0x17,  # L2D_CACHE_REFILL
    "interrupts": 0x86,  # EXC_IRQ
}
# A core counts an event that it lacks as zero, without an error. So each has its own.
_LOADS_STORES_BRANCHES = {
    "cortex-a53": (0x06, 0x07, 0x0C),  # LD_RETIRED, ST_RETIRED, PC_WRITE_RETIRED
    "cortex-a72": (0x70, 0x71, 0x76),  # LD_SPEC, ST_SPEC, PC_WRITE_SPEC
    "cortex-a76": (0x70, 0x71, 0x21),  # LD_SPEC, ST_SPEC, BR_RETIRED
}


def events_of(part: str) -> Mapping[str, Event]:
    """For the ARM core with this part number, or else the kernel's generic events."""
    if part not in CORES:
        return _ANYWHERE
    own = "loads", "stores", "branches"
    raw = _CORTEX | dict(zip(own, _LOADS_STORES_BRANCHES[CORES[part]], strict=True))
    return _ANYWHERE | {metric: Event(_RAW, number) for metric, number in raw.items()}


NO_CORE = "none"


def arm_core(cpuinfo: str) -> str:
    """The part number of ARM's core, from /proc/cpuinfo. Cores of mixed kinds count as none."""
    parts = set(re.findall(r"^CPU part\s*: (\w+)", cpuinfo, re.MULTILINE))
    by_arm = re.search(r"^CPU implementer\s*: 0x41", cpuinfo, re.MULTILINE)
    return parts.pop() if by_arm and len(parts) == 1 else NO_CORE
