"""The settings of measuring: where runs are taken, how, and under which caps."""

from typing import Any, Self

from ..chips import read_chip
from ..errors import choices
from ..files import user_path
from ..metrics import COUNTERS, Metric
from . import spelling
from .group import Group, setting

_MOST_MEGABYTES = 2**30


def _counters(value: Any) -> list[Metric]:
    words = [word.lower() for word in spelling.names(value)]
    for word in (word for word in words if word not in ("all", *COUNTERS)):
        raise ValueError(f"no counter is called '{word}'.{choices(word, ['all', *COUNTERS])}")
    return [counter for counter in COUNTERS if counter in words or "all" in words]


class Placement(Group, title="Targets and boards"):
    """Where binaries run, if not on this machine. A resumed study may change its boards."""

    target: str | None = setting(
        None, "Compile for it, and emulate it. See: phasewright list targets", "CPU", read=read_chip
    )
    boards: tuple[str, ...] = setting(
        (), "Measure there, over SSH. Repeat it.", "HOST", flag="--board", read=spelling.names
    )
    ssh_config: str | None = setting(None, "In place of your own.", "FILE")
    sysroot: str | None = setting(None, "A copy of a board's /usr and /lib.", "DIR")
    ray: str | None = setting(None, "Join this cluster.", "ADDRESS")
    board_wait: float = setting(
        300.0, "When all boards are gone.", "TIME", shown="5m", read=spelling.seconds
    )

    def rooted(self, folder: str = "") -> Self:
        """With absolute paths, for those that start at `folder`."""
        paths = {"ssh_config": self.ssh_config, "sysroot": self.sysroot}
        return self.changed(**{key: p and str(user_path(p, folder)) for key, p in paths.items()})


class Method(Group, title="How runs are taken"):
    counters: tuple[Metric, ...] = setting((), "Record these too, or all.", "NAMES", read=_counters)
    samples: int | None = setting(None, "Samples of every binary, losers too.", ge=1, le=10_000)
    flush: int = setting(0, "Write this much before each timed call.", "MB", ge=0, le=1024)
    core: int | None = setting(None, "Run on this core.", ge=0, le=1023)
    fifo: bool = setting(False, "Use FIFO scheduling.")
    governor: str | None = setting(None, "Set it meanwhile: performance.", "NAME", pattern=r"^\w+$")
    alone: bool = setting(False, "Never time builds together on one core.")
    full_links: bool = setting(False, "Link every trial, to have its executable's size.")


class Limits(Group, title="Caps"):
    """In seconds and megabytes. One left at None follows from what the levels needed."""

    compile_timeout: float | None = setting(
        None, "For optimising, and for emitting.", "TIME", read=spelling.seconds
    )
    compile_memory: int | None = setting(None, "For LLVM.", "MB", ge=400, le=_MOST_MEGABYTES)
    run_timeout: float | None = setting(None, "For one run.", "TIME", read=spelling.seconds)
    run_memory: int = setting(4096, "For a run.", "MB", ge=16, le=_MOST_MEGABYTES)
    output_limit: int = setting(256, "For what a run writes.", "MB", ge=1, le=_MOST_MEGABYTES)
