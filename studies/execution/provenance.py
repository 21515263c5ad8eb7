"""The facts that a study depends on, and what has changed in them since."""

import os
import platform
import re
from collections.abc import Iterator
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from ...evaluator.build.workbench import available_cores
from ...evaluator.files import user_path
from ...evaluator.llvm.toolchain import Toolchain
from ...evaluator.metrics import sampled
from ...evaluator.project.program import Program
from ...evaluator.targets.target import Device, is_a_board
from ..inputs.built_in_graphs import is_built_in
from ..inputs.graph_files import read_graph
from ..inputs.order_files import engine_parameters, read_orders
from ..inputs.programs import Resolved
from ..records.header import Header, Member
from ..records.settings import Settings


def member_of(resolved: Resolved) -> Member:
    program = resolved.program
    return Member(resolved.inputs.to_json(), file_hashes(program), program.graph.compiler_defaults)


def file_hashes(program: Program) -> list[str]:
    """Of its sources, project files and listed inputs. Headers show in the code that they give."""
    hashes = []
    for path in _files(program):
        with path.open("rb") as file:
            hashes.append(file_digest(file, "sha256").hexdigest())
    return hashes


def machine_facts() -> dict[str, Any]:
    model = re.search(r"^(?:model name|Model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return {
        "cpu": model[1] if model else platform.machine(),
        "architecture": platform.machine(),
        "cores": available_cores(),
        "kernel": platform.release(),
    }


def graph_facts(settings: Settings) -> dict[str, Any] | None:
    """Of the user's graph, if its file is there. How the file is laid out makes no difference."""
    if is_built_in(settings.graph) or not user_path(settings.graph, settings.folder).exists():
        return None
    graph = read_graph(settings.graph, settings.folder)
    tables = graph.counts, graph.occurrences, graph.starts
    content = repr([sorted((key, float(n)) for key, n in table.items()) for table in tables])
    sizes = {"phases": len(graph.phases), "edges": len(graph.counts)}
    return sizes | {"hash": sha256(content.encode()).hexdigest()}


def orders_facts(settings: Settings) -> dict[str, Any] | None:
    """Of the user's list of orders, if its file is there."""
    if not settings.orders or not user_path(settings.orders, settings.folder).exists():
        return None
    texts = [order.text.split() for order in read_orders(settings.orders, settings.folder)]
    parameters = engine_parameters(settings.orders, settings.folder)
    return {"hash": sha256(repr(texts).encode()).hexdigest(), "parameters": parameters}


def changed_files(header: Header, program: Program) -> Iterator[str]:
    stored = header.members[program.name].files
    if len(stored) != len(files := _files(program)):
        yield f"{program.name} had {len(stored)} sources and inputs, and now has {len(files)}"
        return
    for path, now, before in zip(files, file_hashes(program), stored, strict=True):
        if now != before:
            kinds = dict.fromkeys(program.described_by, "file") | dict.fromkeys(
                program.graph.sources, "source"
            )
            kind = kinds.get(path, "input")
            yield f"the {kind} {os.path.relpath(path)} has changed"


def changed_toolchain(header: Header, toolchain: Toolchain) -> Iterator[str]:
    before = header.llvm
    if toolchain.version != before.version:
        yield f"the toolchain was LLVM {before.version}, and is now {toolchain.version}"
    if toolchain.triple != before.triple and not header.board:
        yield f"the target was {before.triple}, and is now {toolchain.triple}"


def changed_setting(header: Header, settings: Settings) -> Iterator[str]:
    """The processor, which sizes do not depend on, the graph and the list of orders."""
    before, now = header.machine["cpu"], machine_facts()["cpu"]
    if sampled(settings.objectives) and before != now and not header.board:
        yield f"the target processor was {before}, and is now {now}"
    old, new = header.graph, graph_facts(settings)
    if old and new and old != new:
        was, has = ("{phases} phases and {edges} edges".format(**facts) for facts in (old, new))
        how = "its weights differ" if was == has else f"it had {was}, and has {has}"
        yield f"the graph {settings.graph} has changed: {how}"
    if (old := header.orders) and (new := orders_facts(settings)) and old["hash"] != new["hash"]:
        yield f"the orders in {settings.orders} have changed"


def changed_target(header: Header, settings: Settings, now: Device | None) -> Iterator[str]:
    """A project's own build says which firmware it makes, once it has run again."""
    boards = (each if is_a_board(each) else None for each in (header.board, now))
    named = header.settings.target, settings.target
    was, has = (a or b or "this machine" for a, b in zip(boards, named, strict=True))
    if was != has:
        yield f"the target was {was}, and is now {has}"


def _files(program: Program) -> list[Path]:
    listed = (path for each in program.workloads for path in (each.stdin, *each.inputs) if path)
    inputs = (
        inner for path in listed for inner in [path, *sorted(path.rglob("*"))] if inner.is_file()
    )
    written = {path for each in program.workloads for path in each.outputs}
    kept = (path for path in inputs if path not in {*written, program.graph.executable})
    return [*program.graph.sources, *program.described_by, *dict.fromkeys(kept)]
