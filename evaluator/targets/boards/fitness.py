"""How fit a board is for measuring, and what would mend it."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

from ...errors import InputError, MachineError, PhasewrightError
from ...host.checks import Check
from ...host.tools import Tools
from ...llvm.toolchain import Toolchain
from ...metrics import COUNTERS
from ..connection import Ran, Run
from ..counters import events_of
from ..runner import UNLOCK_GOVERNORS, build_runner
from .cross import cross_toolchain
from .facts import BoardFacts, throttling
from .remote import Remote
from .session import Session

_SPIN = b"int main(void) { for (volatile int i = 0; i < 3000000; i++) {} }"
_NOISE_RUNS, _NOISY = 21, 0.02
# In Celsius: when to warn, and when it slows down. A Pi 3A+ or 3B+ has a soft limit.
_HEAT, _SOFT_HEAT = (70, 80), (55, 60)
_SOFTWARE = "task-clock", "page-faults"


def check_board(remote: Remote, host: Toolchain, sysroot: str | None) -> Iterator[Check]:
    step = "connection"
    try:
        with closing(Session(remote)) as session:
            facts = session.probe()
            yield from _described(remote, facts)
            step = "build and run"
            toolchain = cross_toolchain(host, facts.device, sysroot)
            session.open(build_runner(toolchain).read_bytes())
            yield from _exercised(remote, session, facts, _spinner(toolchain))
    except PhasewrightError as error:
        advice = f"Try: {remote.typed()}" * (
            step == "connection" and isinstance(error, MachineError)
        )
        yield Check(step, "missing", str(error), advice)


def _warned(name: str, found: str, advice: str | None) -> Check:
    return Check(name, "warning" if advice else "ok", found, advice or "")


def _described(remote: Remote, facts: BoardFacts) -> Iterator[Check]:
    device = facts.device
    unreal = "Its timings say nothing about a real board." * device.emulated
    yield _warned("model", f"{device}, {facts.cores} cores", unreal)
    library = "glibc {}.{}".format(*facts.device.glibc) if facts.device.glibc else "no glibc"
    yield _warned("userland", f"{device.userland}, {library}, Linux {facts.device.kernel}", None)
    steady = set(facts.governors) <= {"performance"}
    governor = "Add --governor performance, which is undone afterwards."
    if not facts.may_set_governor:
        governor += f" Its sudo wants a password, so first run: {remote.typed(UNLOCK_GOVERNORS)}"
    yield _warned("governor", ", ".join(facts.governors) or "none", None if steady else governor)
    warm, limit = _SOFT_HEAT if re.search(r"Pi 3 Model [AB] Plus", device.model) else _HEAT
    hot = facts.celsius is not None and facts.celsius >= warm
    heat = "unknown" if facts.celsius is None else f"{facts.celsius:.0f} C"
    yield _warned("temperature", heat, f"Fit a heat sink or a fan: it slows from {limit} C." * hot)
    if facts.throttled is None:
        script = (
            'sudo usermod -aG video "$USER"'
            if facts.has_vcgencmd
            else "sudo apt install raspi-utils"
        )
        advice = remote.typed(script) if "Raspberry" in device.model else None
        yield _warned("throttling", "unknown, as vcgencmd does not answer", advice)
    else:
        now, earlier = throttling(facts.throttled), throttling(facts.throttled >> 16)
        found = now or (f"none now; since it started: {earlier}" if earlier else "none")
        advice = f"Mend its power supply or cooling, and then: {remote.typed('sudo reboot')}"
        yield _warned("throttling", found, advice if now or earlier else None)


def _exercised(
    remote: Remote, session: Session, facts: BoardFacts, spinner: bytes
) -> Iterator[Check]:
    spin = Run(Path("spin"), ("spin",), 30, 4096, 1, core=-1 % facts.cores)

    def run(*batch: Run) -> list[Ran]:
        return session.run(batch, {"spin": spinner}, [], timed=False)

    runs = run(*[spin] * _NOISE_RUNS)
    if bad := next((ran for ran in runs if (ran.end, ran.code) != ("exit", 0)), None):
        raise MachineError(f"a test program ended with {bad.end} {bad.code}: {bad.detail}")
    yield Check("build and run", "ok", "a program compiles here and runs there")
    events = events_of(facts.device.part)
    counted = run(*(replace(spin, events=(event,)) for event in events.values()))
    present = [name for name, ran in zip(events, counted, strict=True) if ran.counts[0] is not None]
    missing = [name for name in COUNTERS if name not in present]
    found = f"{', '.join(present) or 'none'}{'; missing: ' * bool(missing)}{', '.join(missing)}"
    advice = None
    if set(present) <= set(_SOFTWARE):
        allow = remote.typed("sudo sysctl kernel.perf_event_paranoid=2")
        advice = (
            allow
            if (facts.paranoid or 0) > 2
            else "Its kernel has no hardware counters. Timing needs none."
        )
    yield _warned("counters", found, advice)
    try:
        run(replace(spin, fifo=True))
        yield _warned("FIFO", "allowed", None)
    except InputError:
        allow = 'echo "$USER - rtprio 2" | sudo tee /etc/security/limits.d/phasewright.conf'
        yield _warned("FIFO", "not allowed", f"For --fifo: {remote.typed(allow)}")
    walls = [ran.wall for ran in runs]
    low, _, high = quantiles(walls)
    noise = (high - low) / median(walls)
    found = f"{noise:.1%} between the quartiles of {len(walls)} runs"
    found += " (emulated)" * facts.device.emulated
    busiest = remote.typed("ps -eo pcpu,comm --sort=-pcpu | head -5")
    yield _warned(
        "timing noise", found, f"See what else runs: {busiest}" if noise > _NOISY else None
    )


def _spinner(toolchain: Toolchain) -> bytes:
    with TemporaryDirectory() as folder:
        flags = *toolchain.flags, *toolchain.link_flags, "-O1", "-x", "c", "-", "-o", "spin"
        Tools(Path(folder)).run([toolchain.clang, *flags], stdin=_SPIN)
        return Path(folder, "spin").read_bytes()
