"""Write down what an assignment changes in a recorded build."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...evaluator.build.builder import Builder
from ...evaluator.llvm.objects import summarise_object
from ...evaluator.project.graph import Module
from ...evaluator.project.recording import Archive, LinkInput, RealLink, Recording
from ...evaluator.project.regions import OWN, Assignment
from ..records.footprint import ROOT, FlagSet, Footprint, TunedFile

_CLOCK = re.compile(rb"__(DATE|TIME|TIMESTAMP)__")


def footprint_of(builder: Builder, recording: Recording, assignment: Assignment) -> Footprint:
    """Call it through `Workbench.map`."""
    graph, sets, files = builder.given, dict[FlagSet, int](), []

    def portable(flags: Iterable[str]) -> tuple[str, ...]:
        rooted = (flag.replace(str(graph.folder), ROOT) for flag in flags)
        return tuple(flag.replace(str(recording.top), "") for flag in rooted)

    for module in graph.modules:
        if module.build_in(assignment) is OWN or not (origin := module.step.origin):
            continue
        step = module.step
        folders = step.include_folders(graph.folder) * builder.commands.embeds(module)
        includes = tuple(f"-I{folder}" for folder in folders)
        flags = FlagSet(
            portable(step.machine_flags() + includes), portable(step.added), step.language
        )
        names = graph.name_of(step.source), graph.name_of(origin.output), origin.ending
        number, code = sets.setdefault(flags, len(sets)), _code(builder, module, assignment)
        files.append(TunedFile(*names, origin.level, number, code))
    left = {graph.name_of(step.source): step.left for step in graph.compiles if step.left}
    linked = {path for product in recording.products for path in _linked(product.link)}
    return Footprint(
        tuple(str(each.places[0]) for each in recording.measured),
        tuple(sorted(map(graph.name_of, linked))),
        tuple(sets),
        tuple(files),
        left | dict(recording.foreign),
    )


def _code(builder: Builder, module: Module, assignment: Assignment) -> str | None:
    data, summary = builder.object_of(module, module.build_in(assignment))
    holds_its_folder = summarise_object(data).identity != summary.identity
    is_steady = not (holds_its_folder or _CLOCK.search(module.step.source.read_bytes()))
    return summary.identity[:16] if is_steady else None


def _linked(link: RealLink) -> Iterator[Path]:
    yield link.output
    inputs: Iterable[tuple[Path, LinkInput]] = link.inputs.items()
    for path, part in inputs:
        if isinstance(part, Archive):
            yield path
        elif isinstance(part, RealLink):
            yield from _linked(part)
