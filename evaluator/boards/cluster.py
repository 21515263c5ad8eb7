"""The one place that starts Ray. Its defaults contact outside addresses, and listen on the LAN."""

import logging
import os
import secrets
import signal
import site
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..errors import InputError, MachineError

_QUIET = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0"}
_PRIVATE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "token"}
_SMALL: dict[str, Any] = {"num_gpus": 0, "object_store_memory": 80 * 2**20}
# One for the process: Ray keeps the first that it reads.
_TOKEN = secrets.token_hex(32)


@contextmanager
def ray_started(address: str | None = None, nodes: int = 1) -> Iterator[None]:
    """Join the cluster at `address`, or start one on loopback, with a token of its own.

    More `nodes` than one are for trying out a cluster on one machine.
    """
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield  # the caller's own
        return
    with ExitStack() as stack:
        stack.enter_context(
            _environment(_QUIET | ({} if address else _PRIVATE | {"RAY_AUTH_TOKEN": _TOKEN}))
        )
        # Short, since it will hold sockets.
        folder = (
            None
            if address
            else stack.enter_context(
                TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True)
            )
        )
        with _signals_kept(), _environment(_private_home(folder)):
            import ray

            if nodes > 1 and not address:
                address = _local_cluster(nodes, folder, stack)
            stack.callback(ray.shutdown)
            where = (
                {"address": address}
                if address
                else {"address": "local", "_temp_dir": folder, "include_dashboard": False, **_SMALL}
            )
            try:
                ray.init(logging_level=logging.ERROR, log_to_driver=False, **where)
            except Exception as error:  # Ray's errors share no base class
                if folder:
                    raise MachineError(f"Ray does not start: {error}") from None
                raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
        yield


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


def _local_cluster(nodes: int, folder: str | None, stack: ExitStack) -> str:
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    stack.callback(cluster.shutdown)
    cluster.add_node(num_cpus=1, include_dashboard=False, temp_dir=folder, **_SMALL)
    for _ in range(nodes - 1):
        cluster.add_node(num_cpus=1, **_SMALL)
    return str(cluster.address)


def _private_home(folder: str | None) -> dict[str, str]:
    """Without this file in its home, Ray asks the clouds' metadata addresses where it is."""
    if not folder:
        return {}
    Path(folder, "ray_bootstrap_config.yaml").write_text("{}")
    # Packages that were installed with --user must still be found.
    return {"HOME": folder, "PYTHONUSERBASE": site.getuserbase()}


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
