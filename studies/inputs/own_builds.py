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
    return BuildGraph(name, folder, (), link, Scope.HOT, command=command)


def check_settings(settings: ProgramSettings, scope: Scope) -> None:
    for key in (key for key in ("cflags", "ldflags") if getattr(settings, key)):
        raise SettingError([key], "belongs in the build command, which decides all flags")
    if scope is Scope.WHOLE:
        raise SettingError(
            ["scope"], "whole would not repeat the build's own link: take hot or all"
        )


def as_command(workload: Workload, graph: BuildGraph) -> Workload:
    """The binaries that matter are found by watching a command."""
    if workload.command:
        return workload
    if not graph.link.output.name:
        raise SettingError(["run"], 'must be given with a build command, as in --run "./app data"')
    program = os.path.relpath(graph.executable, workload.folder or graph.folder)
    return replace(workload, command=shlex.join([f"./{program}", *workload.args]), args=())


def check_imitable(graph: BuildGraph) -> None:
    """Refuse a compile_commands.json whose real build is not what it would be compared with."""
    for step in (step for step in graph.compiles if step.unlike):
        if not (step.unlike == LINK_TIME and graph.scope is Scope.WHOLE):
            raise InputError(
                f"{step.source.name} {step.unlike}. Give --build with your build command, to tune "
                "the real build and compare with it."
            )
