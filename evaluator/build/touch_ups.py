"""Run a candidate's touch-ups. Most trials add one to those of another, so recent IR is kept."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Lock

from ...graphs import Candidate, TouchUp
from ..files import MEGABYTE
from ..host.tools import Caps
from ..llvm.commands import Commands
from ..llvm.compiler import optimise_settings
from ..llvm.steps import Steps
from ..llvm.touching import program_for
from ..project.graph import Module
from .maker import Maker

_MOST_KEPT, _MOST_BYTES = 64, 256 * MEGABYTE


class RecentModules:
    """Those that were used last. Two threads that want the same one make it once."""

    def __init__(self) -> None:
        self._kept = OrderedDict[Hashable, bytes]()
        self._making: dict[Hashable, Lock] = {}
        self._lock = Lock()

    def find(self, key: Hashable) -> bytes | None:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def get(self, key: Hashable, make: Callable[[], bytes]) -> bytes:
        try:
            with self._making.setdefault(key, Lock()):
                if (data := self.find(key)) is None:
                    self._keep(key, data := make())
                return data
        finally:
            self._making.pop(key, None)

    def _keep(self, key: Hashable, data: bytes) -> None:
        with self._lock:
            kept = self._kept
            kept[key] = data
            while len(kept) > _MOST_KEPT or sum(map(len, kept.values())) > _MOST_BYTES:
                kept.popitem(last=False)


def touched_up(
    commands: Commands,
    maker: Maker,
    recent: RecentModules,
    module: Module,
    candidate: Candidate,
    optimise: Callable[[], bytes],
    caps: Caps,
) -> bytes:
    """The module's IR after them. `optimise` gives it before."""
    plain, steps = replace(candidate, touch_ups=()), candidate.touch_ups
    start = module, *optimise_settings(plain)
    if not steps:
        return recent.get(start, optimise)

    def after(before: bytes, step: TouchUp | None) -> bytes:
        def steps_in(folder: Path) -> Steps:
            (text := folder / "module.ll").write_bytes(before)
            if not step:
                return Steps([commands.as_text(text, text)], text)
            return Steps([program_for(text), *commands.touch_up(module, step, text)], text)

        return maker.afresh(steps_in, caps=caps)[0]

    known = ((n, recent.find((start, steps[:n]))) for n in reversed(range(len(steps) + 1)))
    done, text = next((pair for pair in known if pair[1]), (0, None))
    text = text or recent.get((start, ()), lambda: after(recent.get(start, optimise), None))
    for count in range(done + 1, len(steps) + 1):
        text = recent.get((start, steps[:count]), partial(after, text, steps[count - 1]))
    return text
