"""From the names of boards to a fleet of them."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from ...errors import InputError, MachineError, PhasewrightError
from ...host.interrupts import uninterrupted, wait_for
from ...settings.measurement import Method, Placement
from ..local import LocalTarget
from ..runner import build_runner
from ..target import Device, Target
from .board import Board
from .cluster import find_node, own_node, ray_started
from .cross import cross_toolchain
from .facts import BoardFacts, probe
from .fleet import Fleet
from .remote import Remote, ssh_environment


@contextmanager
def open_boards(
    here: LocalTarget, placement: Placement, method: Method, timed: bool
) -> Iterator[Target]:
    remotes = remotes_of(placement)
    # Before Ray starts, so that a wrong host key shows at once.
    found = _probed([remote for remote in remotes if remote.node is None])
    _usable(found, final=len(found) == len(remotes))
    with ray_started(placement.ray):
        if own_node() in measuring_nodes(placement):
            raise InputError("this node compiles, so it cannot be a board: name another, or none")
        boards = {remote.name: Board(remote, timed) for remote in remotes}
        found |= {name: board.probe() for name, board in boards.items() if name not in found}
        device = min(_usable(found, final=True), key=lambda each: each.glibc)
        toolchain = cross_toolchain(here.toolchain, device, placement.sysroot)
        given = device, toolchain, build_runner(toolchain).read_bytes(), method.governor
        with closing(Fleet(list(boards.values()), *given, placement.board_wait)) as fleet:
            yield fleet


def remotes_of(placement: Placement) -> list[Remote]:
    if (config := placement.ssh_config) and not Path(config).is_file():
        raise InputError(f"{config}: no such file of ssh settings")
    remotes = [Remote(name, config, ssh_environment()) for name in dict.fromkeys(placement.boards)]
    for node in (remote for remote in remotes if remote.node is not None and not placement.ray):
        raise InputError(f"{node.name} is a node of a cluster: give its address with --ray")
    return [Remote(each.name) if each.node is not None else each for each in remotes]


def measuring_nodes(placement: Placement) -> list[str]:
    """The nodes of the cluster that are boards themselves."""
    return [find_node(each.node) for each in remotes_of(placement) if each.node is not None]


def _probed(remotes: Sequence[Remote]) -> dict[str, BoardFacts | PhasewrightError]:
    def attempt(remote: Remote) -> BoardFacts | PhasewrightError:
        try:
            return probe(remote)
        except PhasewrightError as error:
            return error

    with ThreadPoolExecutor(len(remotes) or 1) as pool:
        with uninterrupted():
            probes = {remote.name: pool.submit(attempt, remote) for remote in remotes}
        wait_for(probes.values())
    return {name: each.result() for name, each in probes.items()}


def _usable(found: Mapping[str, BoardFacts | PhasewrightError], final: bool) -> list[Device]:
    """A board that is only out of reach may still join later."""
    kinds: dict[Device, list[str]] = {}
    for name, answer in found.items():
        if isinstance(answer, InputError):
            raise InputError(f"cannot use the board {name}: {answer}")
        if isinstance(answer, BoardFacts):
            kinds.setdefault(answer.device, []).append(name)
    if len(kinds) > 1:
        groups = (
            f"  {device}: --board {' --board '.join(names)}" for device, names in kinds.items()
        )
        raise InputError(
            "boards of different models are not pooled. Tune each apart:\n" + "\n".join(groups)
        )
    if final and found and not kinds:
        raise MachineError("no board answers: " + "; ".join(f"{n}: {e}" for n, e in found.items()))
    return [answer.device for answer in found.values() if isinstance(answer, BoardFacts)]
