"""Optimise and emit on a cluster's other nodes. Only bytes travel, so no files are shared."""

import logging
import threading
from collections.abc import Collection
from typing import Any

from ..errors import PhasewrightError
from ..host.tools import Caps, Tools
from ..llvm.toolchain import find_toolchain
from ..llvm.workers import Unsupported, Workers
from ..outcome import Failure
from ..targets.boards.cluster import actor_on, ask, kill, live_nodes, own_node

log = logging.getLogger(__name__)


class NodeCompiler:
    """An actor with its node's own libLLVM, which it installs if need be."""

    def __init__(self, version: str) -> None:
        self._version = version
        self._workers: Workers | None = None

    def call(self, action: str, caps: Caps, *arguments: object) -> bytes | Exception:
        try:
            if not self._workers:
                toolchain = find_toolchain(self._version)
                if toolchain.version != self._version:
                    raise PhasewrightError(f"it has LLVM {toolchain.version}, not {self._version}")
                self._workers = Workers(toolchain.library, Tools())
            return self._workers.call(action, caps, *arguments)
        except (Failure, Unsupported) as error:
            return error


class CompileNodes:
    """An actor for each processor of the other nodes, but for those that are `measuring`."""

    def __init__(self, version: str, measuring: Collection[str]) -> None:
        others = [n for n in live_nodes() if n["NodeID"] not in (own_node(), *measuring)]
        self._actors = [
            (node["NodeID"][:8], actor_on(node["NodeID"], NodeCompiler, version))
            for node in others
            for _ in range(int(node["Resources"].get("CPU", 0)))
        ]
        self.slots = len(self._actors)
        self.steps = 0
        self._free = list(self._actors)
        self._lock = threading.Lock()

    def call(self, action: str, caps: Caps, *arguments: object) -> bytes | None:
        """As `Workers.call`, or None if no actor is free or this one has failed."""
        with self._lock:
            if not self._free:
                return None
            node, actor = taken = self._free.pop()
        try:
            answer: Any = ask(actor, "call", action, caps, *arguments)
        except PhasewrightError as error:
            log.warning("Node %s compiles no more: %s", node, error)
            return None
        with self._lock:
            self._free.append(taken)
            self.steps += 1
        if isinstance(answer, Failure):
            raise answer
        return answer if isinstance(answer, bytes) else None

    def close(self) -> None:
        for _, actor in self._actors:
            kill(actor)
        if self.steps:
            log.info("Other nodes did %d steps of compiling", self.steps)
