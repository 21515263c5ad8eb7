"""From the names of boards to a workbench that measures on them."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, MachineError, PhasewrightError
from ..interrupts import uninterrupted, wait_for
from ..llvm.toolchain import Toolchain
from ..running.method import Method
from ..running.target import build_runner
from ..workbench import Workbench
from .board import Board
from .cluster import find_node, own_node, ray_started
from .cross import cross_toolchain
from .facts import Facts, Kind, probe
from .fleet import Fleet
from .remote import Remote, ssh_environment
from .spreading import Spread

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Rig:
    """Where to measure, and where else to compile. `wait` is for when all boards are gone."""

    boards: Sequence[str] = ()
    ray: str | None = None
    ssh_config: Path | None = None
    sysroot: Path | None = None
    wait: float = 300.0

    def remotes(self) -> list[Remote]:
        if self.ssh_config and not self.ssh_config.is_file():
            raise InputError(f"{self.ssh_config}: no such file of ssh settings")
        config = str(self.ssh_config) if self.ssh_config else None
        remotes = [Remote(name, config, ssh_environment()) for name in dict.fromkeys(self.boards)]
        for node in (remote for remote in remotes if remote.node is not None):
            if not self.ray:
                raise InputError(f"{node.name} is a node of a cluster: give its address with --ray")
        return [Remote(each.name) if each.node is not None else each for each in remotes]


@contextmanager
def open_bench(
    host: Toolchain, jobs: int | None, method: Method, rig: Rig, timed: bool
) -> Iterator[Workbench]:
    """Its toolchain compiles for the boards. With no boards and no cluster, Ray is left alone."""
    with ExitStack() as stack:
        remotes = rig.remotes()
        # Before Ray starts, so that a wrong host key shows at once.
        found = _probed([remote for remote in remotes if remote.node is None])
        if rig.ray or remotes:
            _usable(found, final=len(found) == len(remotes))
            stack.enter_context(ray_started(rig.ray))
        measuring = [find_node(remote.node) for remote in remotes if remote.node is not None]
        if measuring and own_node() in measuring:
            raise InputError("this node compiles, so it cannot be a board: name another, or none")
        toolchain, fleet, spread = host, None, None
        if remotes:
            boards = {remote.name: Board(remote, timed) for remote in remotes}
            found |= {name: board.probe() for name, board in boards.items() if name not in found}
            facts = min(_usable(found, final=True), key=lambda each: each.glibc)
            toolchain = cross_toolchain(host, facts.kind, facts.glibc, rig.sysroot)
            runner = build_runner(toolchain).read_bytes()
            fleet = Fleet(list(boards.values()), facts, runner, method.governor, rig.wait)
            stack.enter_context(closing(fleet))
        if rig.ray:
            spread = stack.enter_context(closing(Spread(host.version, measuring)))
        yield stack.enter_context(Workbench(toolchain, jobs, method, fleet, spread, host))


def _probed(remotes: Sequence[Remote]) -> dict[str, Facts | PhasewrightError]:
    def attempt(remote: Remote) -> Facts | PhasewrightError:
        try:
            return probe(remote)
        except PhasewrightError as error:
            return error

    with ThreadPoolExecutor(len(remotes) or 1) as pool:
        with uninterrupted():
            probes = {remote.name: pool.submit(attempt, remote) for remote in remotes}
        for each in probes.values():
            wait_for(each)
    return {name: each.result() for name, each in probes.items()}


def _usable(found: Mapping[str, Facts | PhasewrightError], final: bool) -> list[Facts]:
    """A board that is only out of reach may still join later."""
    kinds: dict[Kind, list[str]] = {}
    for name, answer in found.items():
        if isinstance(answer, InputError):
            raise InputError(f"cannot use the board {name}: {answer}")
        if isinstance(answer, Facts):
            kinds.setdefault(answer.kind, []).append(name)
    if len(kinds) > 1:
        groups = (f"  {kind}: --board {' --board '.join(names)}" for kind, names in kinds.items())
        raise InputError(
            "boards of different models are not pooled. Tune each apart:\n" + "\n".join(groups)
        )
    if final and found and not kinds:
        raise MachineError("no board answers: " + "; ".join(f"{n}: {e}" for n, e in found.items()))
    return [answer for answer in found.values() if isinstance(answer, Facts)]
