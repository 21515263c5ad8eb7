"""The workbench that settings ask for, and what it measures on."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from ...evaluator.boards.cross import cross_toolchain
from ...evaluator.boards.facts import Kind
from ...evaluator.boards.rig import Rig, open_bench
from ...evaluator.llvm.toolchain import Toolchain
from ...evaluator.outcome import sampled
from ...evaluator.program import user_path
from ...evaluator.workbench import Workbench
from ..inputs.mistakes import SettingError
from ..inputs.settings import Measuring, Placing


def rig_for(settings: Placing, folder: str = "") -> Rig:
    config, sysroot = (
        user_path(p, folder) if p else None for p in (settings.ssh_config, settings.sysroot)
    )
    return Rig(settings.boards, settings.ray, config, sysroot, settings.board_wait)


def bench_for(
    settings: Measuring, host: Toolchain, jobs: int | None = None
) -> AbstractContextManager[Workbench]:
    if settings.boards and any(flag.endswith("=native") for flag in settings.cflags):
        raise SettingError(["cflags"], "native is this machine; a Pi's processor is chosen for you")
    timed = bool(sampled(settings.objectives))
    return open_bench(host, jobs, settings.method, rig_for(settings, settings.folder), timed)


def board_facts(bench: Workbench) -> dict[str, Any] | None:
    """None for this machine."""
    return bench.fleet.facts.to_json() if bench.fleet else None


def kind_of(board: Mapping[str, Any]) -> Kind:
    return Kind(*(board[field] for field in Kind.__dataclass_fields__))


def stored_toolchain(host: Toolchain, board: Mapping[str, Any], settings: Measuring) -> Toolchain:
    """What compiles for the boards of a stored study, without asking them."""
    sysroot = rig_for(settings, settings.folder).sysroot
    return cross_toolchain(host, kind_of(board), tuple(board["glibc"]), sysroot)
