"""A project that is described by its own build command."""

import os
import shlex
from dataclasses import replace
from pathlib import Path

from ...evaluator.errors import InputError
from ...evaluator.project.compile_commands import LINK_TIME
from ...evaluator.project.graph import BuildGraph, Link, Scope
from ...evaluator.project.program import Workload
from ...evaluator.settings.mistakes import SettingError
from ..records.settings import ProgramSettings


def graph_of_build(
    command: str, folder: Path, name: str | None, executable: str | None
) -> BuildGraph:
    """It gets its steps when the build is recorded."""
    link = Link(Path(os.path.normpath(executable or "")))
    name = name or link.output.name or folder.name or "program"
    return BuildGraph(name, folder, (), link, Scope.AUTO, command=command)


def check_settings(settings: ProgramSettings) -> None:
    for key in (key for key in ("cflags", "ldflags") if getattr(settings, key)):
        raise SettingError([key], "belongs in the build command, which decides all flags")


def with_choices(graph: BuildGraph, given: ProgramSettings) -> BuildGraph:
    """Of the scope and the standard builds. After LTO, no file has an order of its own."""
    lto, pgo = (
        a if a is not None else b for a, b in ((given.lto, graph.lto), (given.pgo, graph.pgo))
    )
    usual = Scope.AUTO if given.lto else graph.scope
    if (scope := given.scope or usual) is Scope.WHOLE and lto is False:
        raise SettingError(["scope"], "whole is link-time optimisation, which is turned off")
    return replace(graph, scope=scope, lto=lto, pgo=pgo)


def as_command(workload: Workload, graph: BuildGraph) -> Workload:
    """The binaries that matter are found by watching a command. Firmware needs none."""
    if workload.command or not graph.link.output.name:
        return workload
    program = os.path.relpath(graph.executable, workload.folder or graph.folder)
    return replace(workload, command=shlex.join([f"./{program}", *workload.args]), args=())


def check_imitable(graph: BuildGraph) -> None:
    """Refuse a compile_commands.json whose real build is not what it would be compared with."""
    for step in (step for step in graph.compiles if step.unlike):
        if not (step.unlike == LINK_TIME and (graph.scope is Scope.WHOLE or graph.lto)):
            raise InputError(
                f"{step.source.name} {step.unlike}. Give --build with your build command, to tune "
                "the real build and compare with it."
            )
