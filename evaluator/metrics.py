"""What can be measured of a build. A metric is one row of `METRICS`, and its source gives it."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import Self

from .errors import choices

PRINTED_NAME = r"[a-z][a-z0-9_-]{0,39}"


class Source(Enum):
    BINARY = auto()  # `Binary.sizes`
    RUN = auto()  # `Sampler`, from what the runner says of each run
    COUNTER = auto()  # the target's table of events
    COMPILER = auto()  # `Builder.compile_seconds`
    OUTPUT = auto()  # a number that the program prints


class Quantity(Enum):
    SECONDS = auto()
    NANOSECONDS = auto()
    BYTES = auto()
    COUNT = auto()
    NUMBER = auto()


class Metric(str):
    """Its own name, so that it is a key in JSON and in frames. Less is better.

    Where more is better, the metric is the reciprocal, and is called 1/NAME. One that `needs_link`
    would differ in an executable that did not come from the linker.
    """

    source: Source
    quantity: Quantity
    heading: str
    needs_link: bool

    def __new__(
        cls,
        name: str,
        source: Source,
        quantity: Quantity,
        heading: str = "",
        needs_link: bool = False,
    ) -> Self:
        self = super().__new__(cls, name)
        self.source, self.quantity, self.heading = source, quantity, heading or name
        self.needs_link = needs_link
        return self

    def __reduce__(self) -> tuple[Callable[[str], "Metric"], tuple[str]]:
        return metric_named, (str(self),)

    @property
    def exact(self) -> bool:
        """Whether one measurement settles it."""
        return self.source is Source.BINARY

    @property
    def raced(self) -> bool:
        """Whether it is sampled by running the program."""
        return self.source not in (Source.BINARY, Source.COMPILER)

    @property
    def clocked(self) -> bool:
        return self.quantity in (Quantity.SECONDS, Quantity.NANOSECONDS)

    @property
    def printed(self) -> str | None:
        """The name of the number that it comes from, if the program prints that."""
        return self.removeprefix("1/") if self.source is Source.OUTPUT else None


def _counter(name: str, quantity: Quantity = Quantity.COUNT) -> Metric:
    return Metric(name, Source.COUNTER, quantity, needs_link=True)


METRICS = (
    Metric("time", Source.RUN, Quantity.SECONDS),
    Metric("size", Source.BINARY, Quantity.BYTES),
    Metric("text", Source.BINARY, Quantity.BYTES, ".text"),
    Metric("executable_size", Source.BINARY, Quantity.BYTES, "executable", needs_link=True),
    Metric("flash", Source.BINARY, Quantity.BYTES, needs_link=True),
    Metric("ram", Source.BINARY, Quantity.BYTES, needs_link=True),
    Metric("stack-frame", Source.BINARY, Quantity.BYTES, "largest frame", needs_link=True),
    Metric("compile-time", Source.COMPILER, Quantity.SECONDS),
    Metric("peak-memory", Source.RUN, Quantity.BYTES, needs_link=True),
    _counter("cycles"),
    _counter("instructions"),
    _counter("loads"),
    _counter("stores"),
    _counter("branches"),
    _counter("branch-misses"),
    _counter("l1d-accesses"),
    _counter("l1d-misses"),
    _counter("l1i-misses"),
    _counter("l2-accesses"),
    _counter("l2-misses"),
    _counter("dtlb-misses"),
    _counter("itlb-misses"),
    _counter("interrupts"),
    _counter("task-clock", Quantity.NANOSECONDS),
    _counter("page-faults"),
)
COUNTERS = tuple(each for each in METRICS if each.source is Source.COUNTER)


def metric_named(name: str) -> Metric:
    """A name that is not in the table is one that a program prints. Raises ValueError."""
    if name in METRICS:
        return METRICS[METRICS.index(name)]
    if not re.fullmatch(f"(1/)?{PRINTED_NAME}", name):
        raise ValueError(f"nothing is called '{name}'.{choices(name, METRICS)}")
    return Metric(name, Source.OUTPUT, Quantity.NUMBER)


TIME, SIZE, COMPILE_TIME = map(metric_named, ("time", "size", "compile-time"))
PEAK_MEMORY, CYCLES, INSTRUCTIONS = map(metric_named, ("peak-memory", "cycles", "instructions"))
OF_AN_IMAGE = FLASH, RAM, STACK_FRAME = tuple(map(metric_named, ("flash", "ram", "stack-frame")))


def sampled(objectives: Iterable[Metric]) -> Metric | None:
    """The one that varies from run to run, and so takes samples."""
    return next((each for each in objectives if not each.exact), None)


def exact_one(objectives: Iterable[Metric]) -> Metric | None:
    return next((each for each in objectives if each.exact), None)


def axes_of(objectives: Iterable[Metric]) -> tuple[Metric, Metric]:
    """Of a front: its size, and the other metric. That may be a second size."""
    both = sorted(objectives, key=lambda each: not each.exact)
    return both[0], both[-1]


def gain_of(before: float, after: float) -> float:
    """Firmware may need no RAM, so 0 bytes stand as 1."""
    return (before or 1) / (after or 1)
