"""A result as a recipe, or as a file for a build."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from ...evaluator.host.tools import Tools
from ...evaluator.llvm.commands import Commands
from ...evaluator.llvm.knobs import is_known
from ...evaluator.llvm.risks import refuse_risky
from ...evaluator.llvm.toolchain import Llvm, find_toolchain
from ...evaluator.targets.target import is_emulated
from ..execution.benches import stored_toolchain
from ..outputs import FileKind
from .recipe import Recipe
from .scripts import Scripts

RECIPE = "recipe"
SCRIPTS: Mapping[str, Callable[[Scripts], str]] = {
    "sh": Scripts.shell,
    "make": Scripts.make,
    "cmake": Scripts.cmake,
    "launcher": Scripts.launcher,
}
_HEADED = r"(#!/bin/sh\r?\n)?(# [^\n]*\n)*?# [^\n]*, tuned by Phasewright with [^\n]*\n# "
KINDS = {
    RECIPE: FileKind.starting("a recipe", r'.{0,20}"kind":\s*"phasewright-recipe"'),
    "sh": FileKind.starting("an exported script", _HEADED + r"Usage: sh THIS-FILE \["),
    "make": FileKind.starting("an export for Make", _HEADED + "Include it at the end"),
    "cmake": FileKind.starting("an export for CMake", _HEADED + "Include it after project"),
    "launcher": FileKind.starting("an exported launcher", _HEADED + "Usage: sh THIS-FILE COMPILER"),
}


def delivered_text(recipe: Recipe, form: str, home: Path, llvm: Llvm, risky: bool) -> str:
    """For a file in the folder `home`. With another `llvm`, the order is written for that one."""
    toolchain = None if form == RECIPE else find_toolchain(llvm or recipe.llvm)
    version = toolchain.version if toolchain else recipe.llvm
    if not risky:
        refuse_risky(recipe.assignment, version)
    if not toolchain:
        return recipe.text(home)
    program = recipe.program()
    toolchain = stored_toolchain(toolchain, recipe.board, recipe.settings)
    commands = Commands(toolchain, program.graph, Tools())
    for each in recipe.assignment.orders.values():  # other options could make opt load code
        known = {name: value for name, value in each.options.items() if is_known(name, value)}
        commands.catalogue.check(replace(each, options=known))
    return SCRIPTS[form](Scripts(commands, recipe.assignment, _heading(recipe), recipe.llvm, home))


def _heading(recipe: Recipe) -> str:
    gain = f"{recipe.speedup:.3f}x over {recipe.baseline.flag} in {recipe.settings.objectives[0]}"
    result = f"nothing beat {level.flag}" if (level := recipe.assignment.level) else gain
    emulated = " on emulated boards" * is_emulated(recipe.board)
    return f"{recipe.name}, tuned by Phasewright with LLVM {recipe.llvm}{emulated}: {result}."
