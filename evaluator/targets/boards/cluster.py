"""The one place that starts Ray, or imports it.

Its defaults contact outside addresses and listen on the LAN, and it reads them when imported.
"""

import logging
import os
import secrets
import signal
import site
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ...errors import InputError, MachineError, PhasewrightError
from ...host.cache import cache_folder

# Without the last, a stray call after the end would start a Ray with its defaults.
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ENABLE_AUTO_CONNECT": "0",
}
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
# One for the process: Ray keeps the first that it reads.
_TOKEN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
_SMALL: dict[str, Any] = {"num_gpus": 0, "object_store_memory": 80 * 2**20}


class ActorGone(MachineError):
    """Only a new actor can go on."""


@contextmanager
def ray_started(address: str | None = None, nodes: int = 1) -> Iterator[None]:
    """Join the cluster at `address`, or start one on loopback, with a token of its own.

    More `nodes` than one are for trying out a cluster on one machine.
    """
    if (imported := sys.modules.get("ray")) and imported.is_initialized():
        yield  # the caller's own
        return
    if imported and not address and imported._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise InputError("ray was imported too early to be kept on loopback: import it later")
    nearby = not address or address.startswith(("127.", "localhost"))
    with ExitStack() as stack:
        stack.enter_context(_environment(_QUIET | (_LOOPBACK if nearby else {})))
        with _signals_kept():
            _join(address, stack) if address else _start(nodes, stack)
        yield


def _join(address: str, stack: ExitStack) -> None:
    host, _, port = address.rpartition(":")
    try:
        if address != "auto":  # Ray itself would keep trying for minutes
            socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
        _init(stack, address=address)
    except Exception as error:  # Ray's errors share no base class
        raise InputError(
            f"cannot join a Ray cluster at {address}: {str(error).partition(chr(10))[0]}. Give the "
            "HOST:PORT of its head, from one of its nodes, with its token in RAY_AUTH_TOKEN."
        ) from None


def _start(nodes: int, stack: ExitStack) -> None:
    stack.enter_context(_environment(_TOKEN))
    folder = stack.enter_context(_own_folder())
    # Without this file in its home, Ray asks the clouds' metadata addresses where it is.
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    home = {"HOME": folder, "RAY_TMPDIR": folder, "PYTHONUSERBASE": site.getuserbase()}
    home["PHASEWRIGHT_CACHE"] = str(cache_folder())
    with _environment(home):
        try:
            if nodes > 1:
                _init(stack, address=_local_cluster(nodes, stack))
            else:
                _init(stack, address="local", include_dashboard=False, **_SMALL)
        except Exception as error:
            raise MachineError(f"Ray does not start: {error}") from None


def _init(stack: ExitStack, **settings: Any) -> None:
    import ray

    # Its notices would go to standard output, and we report a lost actor ourselves.
    ray._private.worker._worker_logs_enabled = False
    stack.callback(ray.shutdown)
    ray.init(logging_level=logging.ERROR, log_to_driver=False, **settings)


@contextmanager
def _own_folder() -> Iterator[str]:
    """A short path, since it holds sockets. A shell deletes it, so a kill does not leave it."""
    folder = tempfile.mkdtemp(prefix="ray", dir="/tmp")
    script = 'read -r why; [ "$why" ] || sleep 3; rm -rf "$0"'
    with subprocess.Popen(
        ["sh", "-c", script, folder], stdin=subprocess.PIPE, start_new_session=True
    ) as janitor:
        try:
            yield folder
        finally:
            janitor.communicate(b"done\n")


def live_nodes() -> list[dict[str, Any]]:
    import ray

    return [node for node in ray.nodes() if node["Alive"]]  # type: ignore[no-untyped-call]


def own_node() -> str:
    import ray

    return str(ray.get_runtime_context().get_node_id())


def find_node(name: str) -> str:
    """By its address or host name, or the start of its id."""
    nodes = live_nodes()
    found = [
        node["NodeID"]
        for node in nodes
        if name in (node["NodeManagerAddress"], node["NodeManagerHostname"])
        or (name and node["NodeID"].startswith(name))
    ]
    if len(found) != 1:
        known = ", ".join(f"{n['NodeID'][:8]} ({n['NodeManagerAddress']})" for n in nodes)
        raise MachineError(
            f"{len(found)} nodes of the cluster are called '{name}'. It has: {known}"
        )
    return str(found[0])


def actor_on(node: str, kind: type, *arguments: object) -> Any:
    """Whoever holds it makes a new one if it dies."""
    import ray
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    there = NodeAffinitySchedulingStrategy(node, soft=False)
    actor: Any = ray.remote(kind)
    return actor.options(num_cpus=0, scheduling_strategy=there).remote(*arguments)


def ask(actor: Any, method: str, *arguments: object) -> Any:
    """Raises our own errors as they were raised, and `ActorGone` for Ray's."""
    import ray
    from ray.exceptions import RayError, RayTaskError

    try:
        return ray.get(getattr(actor, method).remote(*arguments))
    except RayTaskError as error:
        if isinstance(error.cause, PhasewrightError):
            raise error.cause from None
        raise MachineError(f"its actor failed: {error.cause!r}") from None
    except RayError as error:
        missing = "No module named 'phasewright'" in str(error)
        raise ActorGone("it lacks Phasewright" if missing else "its actor died") from None


def kill(actor: Any) -> None:
    import ray

    ray.kill(actor)


def _local_cluster(nodes: int, stack: ExitStack) -> str:
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    stack.callback(cluster.shutdown)
    cluster.add_node(num_cpus=1, include_dashboard=False, **_SMALL)
    for _ in range(nodes - 1):
        cluster.add_node(num_cpus=1, **_SMALL)
    return str(cluster.address)


@contextmanager
def _environment(changes: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in changes}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextmanager
def _signals_kept() -> Iterator[None]:
    """Ray takes SIGTERM for itself."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
