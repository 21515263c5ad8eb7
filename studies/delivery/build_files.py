"""A result as a recipe, or as a file for a build."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

from ...evaluator.errors import InputError
from ...evaluator.host.tools import Tools
from ...evaluator.llvm.commands import Commands
from ...evaluator.llvm.knobs import is_known, with_known_options
from ...evaluator.llvm.risks import refuse_risky
from ...evaluator.llvm.toolchain import Llvm, Toolchain, find_toolchain
from ...evaluator.project.standards import OWN
from ...evaluator.targets.target import is_a_board, is_emulated
from ..execution.benches import stored_toolchain
from ..inputs.recipe_file import Recipe
from ..outputs import FileKind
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
    if form != RECIPE:
        return SCRIPTS[form](scripts_for(recipe, find_toolchain(llvm or recipe.llvm), home, risky))
    if not risky:
        refuse_risky(recipe.assignment, recipe.llvm)
    return recipe.text(home)


def scripts_for(recipe: Recipe, host: Toolchain, home: Path, risky: bool) -> Scripts:
    if not risky:
        refuse_risky(recipe.assignment, host.version)
    if footprint := recipe.footprint:  # the project's flags say what it is for
        graph = footprint.graph(recipe.name, Path(recipe.settings.folder), "its own")
        graph = replace(graph, profiles=recipe.profiles)
        graph.check_regions(recipe.assignment)
        commands = Commands(host, graph, Tools())
    else:
        toolchain = stored_toolchain(host, recipe.board, recipe.settings)
        commands = Commands(toolchain, recipe.program().graph, Tools())
    for each in recipe.assignment.orders.values():
        commands.catalogue.check(with_known_options(each))
    stages = (stage for each in recipe.assignment.orders.values() for stage in each.stages)
    for name, value in (option for each in stages for option in each.options.items()):
        if ":" in name and not is_known(name, value):
            raise InputError(
                f"the recipe is damaged: {name}={value} is no hint for a call or a loop"
            )
    files = footprint.files if footprint else ()
    return Scripts(commands, recipe.assignment, _heading(recipe), recipe.llvm, home, files)


def _heading(recipe: Recipe) -> str:
    gain = f"{recipe.speedup:.3f}x over {recipe.baseline.flag} in {recipe.settings.objectives[0]}"
    result = f"nothing beat {level.flag}" if (level := recipe.assignment.level) else gain
    if recipe.own and recipe.baseline is not OWN:
        result += f", which is {recipe.own.speedup:.3f}x over {OWN.flag}"
    emulated = " on emulated boards" * (is_a_board(recipe.board) and is_emulated(recipe.board))
    return f"{recipe.name}, tuned by Phasewright with LLVM {recipe.llvm}{emulated}: {result}."
