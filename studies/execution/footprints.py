"""Write down what an assignment changes in a recorded build."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...evaluator.build.builder import Builder
from ...evaluator.llvm.objects import summarise_object
from ...evaluator.project.graph import Module
from ...evaluator.project.recording import Archive, LinkInput, RealLink, Recording
from ...evaluator.project.regions import Assignment
from ...evaluator.project.standards import OWN
from ..records.footprint import ROOT, FlagSet, Footprint, JoinedBinary, TunedFile

_CLOCK = re.compile(rb"__(DATE|TIME|TIMESTAMP)__")


def footprint_of(builder: Builder, recording: Recording, assignment: Assignment) -> Footprint:
    """Call it through `Workbench.map`."""
    graph, sets, files = builder.given, dict[FlagSet, int](), list[TunedFile]()

    def portable(flags: Iterable[str]) -> tuple[str, ...]:
        rooted = (flag.replace(str(graph.folder), ROOT) for flag in flags)
        return tuple(flag.replace(str(recording.top), "") for flag in rooted)

    modules, numbers = graph.modules_in(assignment), dict[int, int]()
    for module in (each for each in modules if not each.parts):
        if module.build_in(assignment) is OWN or not (origin := module.step.origin):
            continue
        numbers[module.number] = len(files)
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
        tuple(
            JoinedBinary(
                str(each.region.file),
                tuple(numbers[part.number] for part in each.parts),
                _code(builder, each, assignment),
            )
            for each in modules
            if each.parts
        ),
    )


def _code(builder: Builder, module: Module, assignment: Assignment) -> str | None:
    if module.in_join:  # what was measured is the join's
        return None
    data, summary = builder.object_of(module, module.build_in(assignment))
    holds_its_folder = summarise_object(data).identity != summary.identity
    sources = (each.step.source.read_bytes() for each in module.parts or [module])
    is_steady = not (holds_its_folder or any(map(_CLOCK.search, sources)))
    return summary.identity[:16] if is_steady else None


def _linked(link: RealLink) -> Iterator[Path]:
    yield link.output
    inputs: Iterable[tuple[Path, LinkInput]] = link.inputs.items()
    for path, part in inputs:
        if isinstance(part, Archive):
            yield path
        elif isinstance(part, RealLink):
            yield from _linked(part)
