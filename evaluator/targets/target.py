"""What every place that runs binaries offers. tests/evaluator/targets holds each to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, TypeVar

from ..host.interrupts import is_done, uninterrupted
from ..host.progress import Progress
from ..llvm.toolchain import Toolchain
from .lanes import Lanes
from .runner import Runner

_Result = TypeVar("_Result")
Work = Callable[[Runner], _Result]


@dataclass(frozen=True, slots=True)
class Device:
    """What a target other than this machine is. The times of equal ones may be pooled.

    `glibc` is empty for another C library. `kind` is the row of the registry that serves it.
    """

    model: str
    cpu: str
    part: str
    userland: str
    emulated: bool
    glibc: tuple[int, ...] = field(default=(), compare=False)
    kernel: str = field(default="", compare=False)
    kind: str = "boards"

    def __str__(self) -> str:
        details = ", ".join(filter(None, (self.cpu * (self.cpu != self.model), self.userland)))
        return f"{'emulated ' * self.emulated}{self.model} ({details})"


class Target(ABC):
    """`toolchain` compiles for it. Work gets a `Runner`, whose events are the counters it can give.

    A `local` one shares this machine's files and processors, so nothing compiles while it measures.
    `states` says what each of its `slots` is doing, if they have names. If it `counts_exactly`, one
    run settles a counter.
    """

    toolchain: Toolchain
    device: Device | None = None
    local = False
    counts_exactly = False
    lanes: Lanes | None = None
    progress = Progress()
    slots = 1
    states: Mapping[str, str] = MappingProxyType({})

    @abstractmethod
    def submit(
        self, work: Work[_Result], timed: bool, binary: str | None = None
    ) -> Future[_Result]:
        """`work` may be begun again from its start, if a slot fails under it.

        If it runs just one candidate, `binary` says which. It may then be begun again while it
        still runs, and ends in a `Failure` if it keeps bringing slots down.
        """

    def ready(self, future: Future[Any]) -> bool:
        """Wait a moment for it. Raises if no slot will ever get to it."""
        return is_done(future)

    def result(self, future: Future[_Result]) -> _Result:
        while not self.ready(future):
            self.progress.tick()
        with uninterrupted():  # a slot that got the same work may yet look at it
            return future.result()

    def run(self, work: Work[_Result], timed: bool) -> _Result:
        return self.result(self.submit(work, timed))

    def cancel(self, future: Future[Any]) -> None:
        with uninterrupted():
            future.cancel()


def is_a_board(device: Device | None) -> bool:
    return bool(device and device.kind == "boards")


def is_emulated(device: Device | None) -> bool:
    return bool(device and device.emulated)
