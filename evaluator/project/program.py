"""A program: how it is built, and how it is run."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from ..errors import InputError
from .graph import BuildGraph

NO_RUN = ":"  # the command of firmware that only its check can run


@dataclass(frozen=True, slots=True)
class Workload:
    """One way to run a program, and to tell whether it ran right.

    It gets `args`, or is started by the shell `command`. `check` is a shell command too, and judges
    in place of the comparison. Lines that match one of `ignore` are not compared, nor files that
    match one of `ignore_files`. A variable whose value is None gets that of this process. One
    that is `self_checking` need print nothing, since its exit status tells.
    """

    name: str = ""
    args: tuple[str, ...] = ()
    command: str | None = None
    folder: Path | None = None
    environment: Mapping[str, str | None] = field(default_factory=dict)
    stdin: Path | None = None
    inputs: tuple[Path, ...] = ()
    outputs: tuple[Path, ...] = ()
    exit_status: int = 0
    tolerance: float = 0.0
    absolute_tolerance: float = 0.0
    ignore: tuple[str, ...] = ()
    ignore_files: tuple[str, ...] = ()
    check: str | None = None
    held_out: bool = False
    self_checking: bool = False


@dataclass(frozen=True, slots=True)
class Program:
    """It runs in a copy of its folder. One with a harness times its own kernel.

    `printed` has a pattern for each number that it prints. With `printed_metrics`, standard output
    has its counters, and standard error its results. `described_by` are its project's files.
    One that a stored study has `accepted_before` is not refused for what cannot be compared.
    """

    graph: BuildGraph
    workloads: tuple[Workload, ...] = (Workload(),)
    printed: Mapping[str, str] = field(default_factory=dict)
    printed_metrics: bool = False
    described_by: tuple[Path, ...] = ()
    accepted_before: bool = False

    @property
    def name(self) -> str:
        return self.graph.name

    @property
    def folder(self) -> Path:
        return self.graph.folder

    @property
    def is_kernel(self) -> bool:
        return bool(self.graph.harness)

    @property
    def is_project(self) -> bool:
        """Whether it has a folder of its own, where loose sources have the working folder."""
        return bool(self.described_by or self.graph.command)

    @property
    def places(self) -> list[Path]:
        """Where its binaries go."""
        graph = self.graph
        return (
            [self.folder / p for p in graph.recording.places]
            if graph.recording
            else [graph.executable]
        )

    def with_graph(self, **changes: Any) -> Self:
        return replace(self, graph=replace(self.graph, **changes))

    def check_files(self) -> None:
        if not self.folder.is_dir():
            raise InputError(f"{self.folder}: no such folder")
        streams = (each.stdin for each in self.workloads if each.stdin)
        for path in (*self.graph.sources, *(step.source for step in self.graph.harness), *streams):
            if not path.is_file():
                cause = "not a regular file" if path.exists() else "no such file"
                raise InputError(f"{path}: {cause}")
            try:
                path.open("rb").close()
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None


def words_in(command: str | None) -> list[str]:
    """Of a shell command, with signs such as < and | apart. The shell says if one is malformed."""
    lexer = shlex.shlex(command or "", posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return []
