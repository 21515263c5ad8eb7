"""A result as a recipe, or as a file for a build."""

from collections.abc import Callable, Mapping
from pathlib import Path

from ...evaluator.llvm.recipe import Recipe
from ...evaluator.llvm.toolchain import Llvm, find_toolchain
from ...evaluator.tools import Tools
from ..planning.benches import stored_toolchain
from .recipes import Delivery
from .scripts import Scripts

RECIPE = "recipe"
SCRIPTS: Mapping[str, Callable[[Scripts], str]] = {
    "sh": Scripts.shell,
    "make": Scripts.make,
    "cmake": Scripts.cmake,
    "launcher": Scripts.launcher,
}


def delivered_text(delivery: Delivery, form: str, home: Path, llvm: Llvm) -> str:
    """For a file in the folder `home`. With another `llvm`, the order is written for that one."""
    if form == RECIPE:
        return delivery.text(home)
    toolchain, program = find_toolchain(llvm or delivery.llvm), delivery.program()
    if delivery.board:
        toolchain = stored_toolchain(toolchain, delivery.board, delivery.settings)
    recipe, build = Recipe(toolchain, program, Tools()), delivery.build(program)
    recipe.check(build)
    return SCRIPTS[form](Scripts(recipe, build, _heading(delivery), delivery.llvm, home))


def _heading(delivery: Delivery) -> str:
    objective, level = delivery.settings.objectives[0], delivery.baseline.flag
    gain = f"{delivery.speedup:.3f}x over {level} in {objective}"
    result = gain if delivery.order or delivery.orders else f"nothing beat {delivery.level.flag}"
    emulated = " on emulated boards" * bool(delivery.board and delivery.board.get("emulated"))
    return f"{delivery.name}, tuned by Phasewright with LLVM {delivery.llvm}{emulated}: {result}."
