"""The kinds of target, and which one the settings ask for."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

from ..llvm.toolchain import Toolchain
from ..settings.measurement import Method, Placement
from .boards.cross import cross_toolchain
from .boards.discovery import open_boards
from .emulator.target import open_emulator
from .emulator.toolchains import KIND as EMULATOR, toolchain_for
from .local import LocalTarget, open_here
from .target import Device, Target


class TargetKind(NamedTuple):
    """`open` gets this machine, the settings, and whether anything will be timed.

    `toolchain` compiles for a stored study's device, without asking that.
    """

    is_asked: Callable[[Placement], object]
    open: Callable[[LocalTarget, Placement, Method, bool], AbstractContextManager[Target]]
    toolchain: Callable[[Toolchain, Device, str | None], Toolchain]


# The first that is asked for is taken.
TARGETS = {
    EMULATOR: TargetKind(lambda placement: placement.target, open_emulator, toolchain_for),
    "boards": TargetKind(lambda placement: placement.boards, open_boards, cross_toolchain),
    "local": TargetKind(lambda _: True, open_here, lambda host, *_: host),
}


def kind_for(placement: Placement) -> TargetKind:
    return next(kind for kind in TARGETS.values() if kind.is_asked(placement))
