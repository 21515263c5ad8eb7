"""An emulator on this machine as a target."""

import os
import shlex
import signal
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from ...chips import CHIPS, Chip
from ...errors import MachineError
from ...llvm.toolchain import Toolchain
from ...metrics import INSTRUCTIONS
from ...settings.measurement import Method, Placement
from ..boards.cross import conda_sysroot
from ..boards.emulation import emulation_tools
from ..connection import Ran, Run
from ..counters import Event
from ..local import LocalTarget
from ..target import Target, Work
from . import qemu
from .toolchains import device_of, toolchain_for

_Result = TypeVar("_Result")
_SIGNALLED = {128 + each: each for each in (signal.SIGSEGV, signal.SIGABRT)}  # as start.c says it
# The loader's work depends on where the libraries land.
_REPEATABLE = {"QEMU_RESERVED_VA": "64G", "QEMU_RAND_SEED": "1"}
_SLOWER_WHEN_COUNTING = 5
_DEBIANS_LIBRARIES = Path("/usr/aarch64-linux-gnu")


class EmulatedRunner:
    """Has this machine's runner start QEMU. A command of the user's runs firmware by itself.

    In a folder of binaries, it runs the one at `image`.
    """

    def __init__(self, here: LocalTarget, chip: Chip, image: Path | None) -> None:
        self.name: str | None = None
        self.events: Mapping[str, Event] = {INSTRUCTIONS: Event(0, 0)}
        self._here, self._chip, self._image = here, chip, image
        self._counts = here.scratch / "instructions"

    def run(self, batch: Sequence[Run]) -> list[Ran]:
        return list(map(self._run, batch))

    def _run(self, run: Run) -> Ran:
        self._counts.unlink(missing_ok=True)
        emulated = self._as_firmware(run) if self._chip.is_bare else self._under_linux(run)
        timeout = run.timeout * (_SLOWER_WHEN_COUNTING if run.events else 1)
        [ran] = self._here.runner.run([replace(emulated, events=(), timeout=timeout)])
        said = (line for line in ran.detail.splitlines() if "qemu-system-arm: warning" not in line)
        ran = replace(ran, detail="\n".join(said))
        if ran.end == "exit" and ran.code != run.exit_status and ran.code in _SIGNALLED:
            return replace(ran, end="signal", code=_SIGNALLED[ran.code])
        if run.events and "-plugin" in ran.detail:
            raise MachineError(f"this QEMU cannot count instructions: {ran.detail}")
        counted = self._counts.read_text().split() if self._counts.exists() else []
        return replace(ran, counts=(sum(map(int, counted)) or None,) * len(run.events))

    def _as_firmware(self, run: Run) -> Run:
        if run.shell:
            return run
        image = run.executable / self._image if self._image else run.executable
        command = qemu.running(self._chip, image, run.argv, bool(run.stdin))
        words = *command, *(("-plugin", self._plugin) if run.events else ())
        return replace(run, shell=f"exec {shlex.join(map(str, words))}")

    def _under_linux(self, run: Run) -> Run:
        variables = {"QEMU_CPU": self._chip.name, "QEMU_LD_PREFIX": str(self._libraries(run))}
        variables |= {"QEMU_PLUGIN": self._plugin, **_REPEATABLE} if run.events else {}
        return replace(run, emulator=self._emulator, environment={**variables, **run.environment})

    @cached_property
    def _emulator(self) -> Path:
        if self._chip.is_bare:
            return qemu.emulator_of(self._chip)
        return emulation_tools() / self._chip.family.emulator

    @cached_property
    def _plugin(self) -> str:
        counter = qemu.counter_for(self._emulator, self._here.toolchain)
        return f"file={qemu.quoted(counter)},to={qemu.quoted(self._counts)}"

    def _libraries(self, run: Run) -> Path:
        """A project's own build gives a folder of binaries, which need its compiler's libraries."""
        if run.executable.is_dir():
            return Path(os.environ.get("QEMU_LD_PREFIX", _DEBIANS_LIBRARIES))
        return conda_sysroot("aarch64") / "aarch64-conda-linux-gnu" / "sysroot"


class EmulatedTarget(Target):
    """Its counts are exact, and its times mean nothing. It is not `emulated` if the user's
    commands do all the running.
    """

    local = True

    def __init__(
        self,
        here: LocalTarget,
        chip: Chip,
        toolchain: Toolchain,
        image: Path | None = None,
        emulated: bool = True,
    ) -> None:
        self.toolchain, self.device = toolchain, device_of(chip, emulated)
        self.counts_exactly = emulated
        self._here, self._runner = here, EmulatedRunner(here, chip, image)
        if not emulated:
            self._runner.events = {}

    def submit(
        self, work: Work[_Result], timed: bool, binary: str | None = None
    ) -> Future[_Result]:
        return self._here.submit(lambda _: work(self._runner), timed and not self.counts_exactly)


@contextmanager
def open_emulator(
    here: LocalTarget, placement: Placement, _: Method, timed: bool
) -> Iterator[Target]:
    chip = CHIPS[str(placement.target)]
    toolchain = toolchain_for(here.toolchain, device_of(chip), placement.sysroot)
    yield EmulatedTarget(here, chip, toolchain)
