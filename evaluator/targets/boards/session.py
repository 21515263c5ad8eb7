"""The kept connection to one board. A Ray actor holds each, and adds nothing to it."""

import os
import signal
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from ...errors import MachineError
from ..connection import Connection, Ran, Run, request
from ..runner import UNLOCK_GOVERNORS, set_governor
from .facts import BoardFacts, probe, read_throttled, throttling
from .remote import Remote

# Each end shows a sign of life every few seconds, and gives up on the other after these.
_PING_SECONDS, _OUR_PATIENCE, _ITS_PATIENCE = 3, 15, 30
_HELLO = b"phasewright-runner"
_FOLDER = '"${XDG_CACHE_HOME:-$HOME/.cache}/phasewright"'
_THROTTLED = Run(
    Path("/bin/sh"), ("sh", "-c", "exec vcgencmd get_throttled"), 10, 4096, 1, send=True
)
_NOTHING = Run(Path("/bin/sh"), ("sh", "-c", ":"), 10, 4096, 1)
_NOW, _SINCE_BOOT = 0xF, 16
# A board that shuts down sends these, and one that stalls runs out of time.
_OUTSIDE_SIGNALS = signal.SIGKILL, signal.SIGTERM, signal.SIGHUP


class Throttled(MachineError):
    """The board slowed itself down, so what it just measured is void."""


class Session:
    """Any MachineError but `Throttled` means that it must be opened anew."""

    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._link: Connection | None = None
        self._throttled: int | None = None
        self._memory: int | None = None
        self._closed = threading.Event()

    def probe(self) -> BoardFacts:
        return probe(self._remote)

    def open(self, runner: bytes, governor: str | None = None) -> BoardFacts:
        self.close()
        facts = self.probe()
        # Boards may share a home folder, so it is renamed into place.
        digest = sha256(runner).hexdigest()
        path = f"{_FOLDER}/runner-{digest[:16]}"
        # A power cut soon after an upload leaves a damaged one.
        if digest not in self._remote.call(f"[ ! -x {path} ] || sha256sum {path} || true"):
            draft = f"{path}.$$"
            whole = f"[ $(wc -c <{draft}) = {len(runner)} ] && chmod +x {draft}"
            self._remote.call(
                f"mkdir -p {_FOLDER} && cat >{draft} && {whole} && mv {draft} {path}", runner
            )
        enter = 'own=$(mktemp -d "${TMPDIR:-/tmp}/phasewright-XXXXXX") && cd "$own"'
        emulator = '${PHASEWRIGHT_EMULATOR:+"$PHASEWRIGHT_EMULATOR"}'
        start = f'{enter} && exec {emulator} {path} "$own" {_ITS_PATIENCE}'
        environment = os.environ | dict(self._remote.environment)
        self._link = link = Connection(self._remote.command(start), environment, _OUR_PATIENCE)
        while not link.line().endswith(_HELLO):
            pass  # whatever the login prints
        self._closed = threading.Event()
        threading.Thread(target=_ping, args=(link, self._closed), daemon=True).start()
        if governor:
            unlock = self._remote.typed(UNLOCK_GOVERNORS)
            set_governor(link, facts.governor_files, governor, self._remote.name, unlock)
        self._throttled, self._memory = facts.throttled, facts.megabytes
        return facts

    def run(
        self, batch: Sequence[Run], files: Mapping[str, bytes], stale: Sequence[str], timed: bool
    ) -> list[Ran]:
        """Delete `stale` files, write `files` and run the batch, all in one round trip."""
        if most := self._memory:  # or a candidate could thrash the board until it stops answering
            batch = [replace(run, memory=min(run.memory, most * 9 // 10)) for run in batch]
        changes = [request(("drop", name)) for name in stale]
        changes += (
            request(("put", name), ("size", len(data))) + data for name, data in files.items()
        )
        runs = self._watched(batch, b"".join(changes), timed)
        # Only the second time can the candidate be blamed for these.
        doubtful = [place for place, ran in enumerate(runs) if _may_be_the_boards_fault(ran)]
        if doubtful:
            again = self._watched([batch[place] for place in doubtful], b"", timed)
            for place, ran in zip(doubtful, again, strict=True):
                runs[place] = ran
        return runs

    def check_alive(self) -> None:
        self._watched([_NOTHING], b"", timed=False)

    def check_cool(self) -> None:
        with suppress(Throttled):  # what happened while it cooled is past
            self._watched([], b"", timed=True)
        self._watched([], b"", timed=True)

    def close(self) -> None:
        self._closed.set()
        if self._link:
            self._link.close()
            self._link = None

    def _watched(self, batch: Sequence[Run], first: bytes, timed: bool) -> list[Ran]:
        """sysfs shows full speed while the firmware throttles, so ask the firmware."""
        if not self._link:
            raise MachineError("it is not connected")
        if self._throttled is None or not timed:
            return self._link.run(batch, first)
        *runs, asked = self._link.run([*batch, _THROTTLED], first)
        before, now = self._throttled, read_throttled((asked.sent or b"").decode()) or 0
        self._throttled = now
        if bits := (before | now | (now & ~before) >> _SINCE_BOOT) & _NOW:
            raise Throttled(throttling(bits))
        return runs


def _may_be_the_boards_fault(ran: Ran) -> bool:
    return ran.end == "timeout" or (ran.end == "signal" and ran.code in _OUTSIDE_SIGNALS)


def _ping(link: Connection, closed: threading.Event) -> None:
    with suppress(MachineError, ValueError):  # the link has been closed
        while not closed.wait(_PING_SECONDS):
            link.send(request())
