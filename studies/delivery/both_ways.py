"""Build a project by its own command with a recipe in force, beside its build without."""

from dataclasses import replace
from pathlib import Path

from ...evaluator.build.code import Binary
from ...evaluator.build.relinker import Relinker
from ...evaluator.capture.scratch_build import ScratchBuild
from ...evaluator.errors import InputError
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.project.standards import OWN
from ..inputs.recipe_file import Recipe
from .application import Application, InForce


def built_with(recipe: Recipe, evaluator: Evaluator) -> tuple[Binary, Application]:
    """The binaries that the command makes, at the places where the evaluator's runs found them."""
    graph, shop, linker = (
        evaluator.program.graph,
        evaluator.bench.workshop,
        evaluator.builder.linker,
    )
    assert graph.recording
    assert isinstance(linker, Relinker)
    build = ScratchBuild(shop, graph.recording.home, str(graph.command))
    root = build.mirror.root
    moved = replace(recipe, settings=recipe.settings.changed(folder=str(root)))
    in_force = InForce(
        moved, shop.host, build.folder / "launcher", risky=True
    )  # verify has checked
    files: list[Path] = [root / each.places[0] for each in graph.recording.products]
    for file in files:
        file.unlink(missing_ok=True)
    build.run("building the project with the recipe", in_force.variables)
    for file in (file for file in files if not file.is_file()):
        raise InputError(f"with the recipe, the build does not make {file.relative_to(root)}")
    code = replace(evaluator.baselines.binaries[OWN].code, identity="with the recipe")
    return linker.binary_of(code, files, build.mirror.top), in_force.outcome(0)
