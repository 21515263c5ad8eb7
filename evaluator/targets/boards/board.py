"""A board as a target. Its actor is sent the files that a run needs, and holds no other state."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from ...errors import InputError, PhasewrightError
from ..connection import Ran, Run
from ..counters import events_of
from .cluster import ActorGone, actor_on, ask, find_node, kill, own_node
from .facts import BoardFacts
from .remote import Remote
from .session import Session


class Board:
    """One thread at a time may use it. After a MachineError, `open` it again."""

    def __init__(self, remote: Remote, timed: bool) -> None:
        self.name: str | None = remote.name
        self.events = events_of("")
        self._remote = remote
        self._timed = timed
        self._actor: Any = None
        self._sent: dict[Path, str] = {}
        self._numbers = count()

    def probe(self) -> BoardFacts:
        facts: BoardFacts = self._call("probe")
        return facts

    def open(self, runner: bytes, governor: str | None) -> BoardFacts:
        self._sent = {}
        facts: BoardFacts = self._call("open", runner, governor)
        self.events = events_of(facts.device.part)
        return facts

    def check_alive(self) -> None:
        self._call("check_alive")

    def check_cool(self) -> None:
        self._call("check_cool")

    def run(self, batch: Sequence[Run]) -> list[Ran]:
        files: dict[str, bytes] = {}
        # It counts only once all are read: the binary of a job that another board finished is gone.
        sent = {path: name for path, name in self._sent.items() if path.exists()}
        stale = [name for path, name in self._sent.items() if path not in sent]

        def there(path: Path) -> Path:
            if path not in sent:
                sent[path] = name = f"file-{next(self._numbers)}"
                files.update(_contents(path, name))
            return Path(sent[path])

        moved = [
            replace(
                run,
                executable=there(run.executable),
                stdin=run.stdin and there(run.stdin),
                expect=run.expect and there(run.expect),
                clean=run.clean and there(run.clean),
                folder=run.clean and run.folder,
            )
            for run in batch
        ]
        self._sent = sent
        try:
            runs: list[Ran] = self._call("run", moved, files, stale, self._timed)
        except InputError as error:
            raise InputError(f"on {self.name}: {error}") from None
        return runs

    def disconnect(self) -> None:
        """Once it returns, the board has put its settings back."""
        with suppress(PhasewrightError):
            self._call("close")

    def kill(self) -> None:
        """From any thread. Its runner's input closes, and so that ends too."""
        if actor := self._actor:
            kill(actor)

    def _call(self, method: str, *arguments: object) -> Any:
        if not self._actor:
            node = self._remote.node
            self._actor = actor_on(
                own_node() if node is None else find_node(node), Session, self._remote
            )
        try:
            return ask(self._actor, method, *arguments)
        except ActorGone:
            self._actor = None
            raise


def _contents(path: Path, name: str) -> Iterator[tuple[str, bytes]]:
    """The runner makes a folder of a name that ends in a slash."""
    if path.is_dir():
        yield f"{name}/", b""
        for inner in path.iterdir():
            yield from _contents(inner, f"{name}/{inner.name}")
    else:
        yield name, path.read_bytes()
