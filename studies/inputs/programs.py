"""Turn the words that name programs into programs."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from ...evaluator.build.advice import advice_on
from ...evaluator.build.builder import Builder
from ...evaluator.build.own_compiler import with_compiler_defaults
from ...evaluator.build.workbench import Workbench
from ...evaluator.errors import InputError, choices, suggestion
from ...evaluator.files import user_path
from ...evaluator.metrics import INSTRUCTIONS, METRICS, OF_AN_IMAGE
from ...evaluator.outcome import Failure
from ...evaluator.project.arguments import absolute_flags, usable_flags
from ...evaluator.project.graph import IR_SUFFIXES, SOURCE_SUFFIXES, BuildGraph, Scope
from ...evaluator.project.program import Program, Workload
from ...evaluator.project.regions import Assignment
from ...evaluator.settings.measurement import Limits
from ...evaluator.settings.mistakes import SettingError, about
from ...graphs import Level
from ...polybench import bundled_program, find_tree, kernel_names, tree_kernels, tree_program
from ..records.header import Member
from ..records.names import numbered
from ..records.settings import Inputs, Measurement
from .own_builds import as_command, check_imitable, check_settings, graph_of_build, with_choices
from .project_file import DEFAULT_FILE, Project, read_database, read_project
from .workloads import given_fields, workload_of

log = logging.getLogger(__name__)

SUITE = "polybench"
_CLOCK_MACROS = {"__DATE__": "%b %e %Y", "__TIME__": "%H:%M:%S"}


@dataclass(frozen=True, slots=True)
class Resolved:
    """A program, and the inputs that name it alone. Its project file may have `chosen` a scope."""

    program: Program
    inputs: Inputs
    bundled: bool = False
    chosen: bool = False


def resolve(inputs: Inputs) -> list[Resolved]:
    """A program for each kernel, project and file. It needs no toolchain; `combine` comes next."""
    with about("programs"):
        projects = [each for word in inputs.programs for each in _programs(word, inputs)]
    sources = [
        s for each, _ in projects if not each.program.is_kernel for s in each.program.graph.sources
    ]
    cflags = usable_flags(inputs.cflags) + _stopped_clock(sources, inputs.cflags)
    inputs = inputs.changed(cflags=cflags, ldflags=usable_flags(inputs.ldflags))
    found: dict[tuple[Path, ...], Resolved] = {}
    for project, bundled in projects:
        program = project.program
        files = program.described_by[:1] or tuple(program.graph.sources) or (program.folder,)
        own = _naming(inputs, [program.name] if bundled else files)
        found.setdefault(
            files, Resolved(_configured(project, own), own, bundled, project.has_chosen)
        )
    for each in found.values():
        each.program.check_files()
    graphs = [each.program.graph for each in found.values()]
    if not any(graph.command or graph.tunable for graph in graphs):
        raise InputError("assembly cannot be tuned: name the program's other sources too")
    return list(found.values())


def joined(resolved: Resolved) -> Resolved:
    """With LTO for its sources, unless the user has chosen that or a scope."""
    program, inputs, graph = resolved.program, resolved.inputs, resolved.program.graph
    is_chosen = resolved.chosen or inputs.scope or inputs.lto is not None
    if is_chosen or program.is_kernel or graph.from_ir or graph.command:
        return resolved
    inputs = inputs.changed(lto=True)
    return replace(
        resolved, program=replace(program, graph=with_choices(graph, inputs)), inputs=inputs
    )


def check_metrics(settings: Measurement, programs: Sequence[Resolved]) -> None:
    """Only now is it known which numbers the programs print, and whether they have a run."""
    is_firmware = settings.target or {*settings.wanted} & {*OF_AN_IMAGE, INSTRUCTIONS}
    for program in (each.program for each in programs if each.program.graph.command):
        if not (is_firmware or all(each.command for each in program.workloads)):
            advice = 'as in --run "./app data". Firmware needs none, with --objective flash'
            raise SettingError(["run"], f"must be given with a build command, {advice}")
    for metric, each in product(settings.wanted, programs):
        if (own := f"printed-{metric.removeprefix('1/')}") in each.program.printed:
            raise SettingError(
                ["objective" if metric in settings.objectives else "constraint"],
                f"{metric} is measured in the image. For the number that is printed, write {own}",
            )
        if metric.printed and metric.printed not in each.program.printed:
            hint = choices(metric, [*each.program.printed, *METRICS])
            raise SettingError(
                ["objective" if metric in settings.objectives else "constraint"],
                f"nothing is called '{metric}'.{hint} --printed adds a number of your own.",
            )


def combine(resolved: Sequence[Resolved], bench: Workbench) -> list[Resolved]:
    """Make one program of files among which only one has a `main`, and make all names distinct.

    Each gets the hardening of the user's own compiler.
    """
    for each in resolved:
        check_imitable(each.program.graph)
    files = [each for each in resolved if not (each.program.is_kernel or each.program.is_project)]
    mains = [each for each in files if len(files) == 1 or _has_main(each.program, bench)]
    if len(mains) not in (1, len(files)):
        names = ", ".join(each.program.graph.sources[0].name for each in mains) or "none"
        raise InputError(
            "give either the files of one program, or files that are each a whole program "
            f"(those with a main function: {names})"
        )
    if len(mains) < len(files):
        resolved = [*(each for each in resolved if each not in files), _whole(mains[0], files)]
    named: dict[str, Resolved] = {}
    for each in resolved:
        name = next(name for name in numbered(each.program.name) if name not in named)
        program = with_compiler_defaults(each.program.with_graph(name=name), bench)
        named[name] = replace(each, program=program)
    return list(named.values())


def recall(name: str, member: Member, folder: str) -> Resolved:
    """A program of a stored study, whose folder is now `folder`."""
    files = resolve(Inputs.read(member.inputs_in(folder)))
    whole = _whole(files[0], files) if len(files) > 1 else files[0]
    program = whole.program.with_graph(name=name, compiler_defaults=member.compiler_defaults)
    return replace(whole, program=replace(program, accepted_before=True))


def _whole(main: Resolved, files: Sequence[Resolved]) -> Resolved:
    # It is named after its first file, which is all that `recall` can go by.
    ordered = [main, *(each for each in files if each is not main)]
    program = main.program.with_graph(compiles=tuple(e.program.graph.compiles[0] for e in ordered))
    return Resolved(program, _naming(main.inputs, program.graph.sources))


def _loose(source: Path) -> Project:
    return Project(Program(BuildGraph.of_sources(source.stem, [source])))


def _naming(inputs: Inputs, programs: Sequence[str | Path]) -> Inputs:
    """Paths are kept relative where they can be, so that a study can move with its folder."""
    words = (
        f"./{each.relative_to(inputs.folder)}"
        if isinstance(each, Path) and each.is_relative_to(inputs.folder)
        else str(each)
        for each in programs
    )
    return inputs.changed(programs=tuple(words))


def _programs(word: str, inputs: Inputs) -> Iterator[tuple[Project, bool]]:
    # Not resolved: a link's own folder is where its #include lines look.
    path = user_path(word, inputs.folder)
    if inputs.build:
        yield _own_build(word, path, inputs.build), False
        return
    if not path.exists() and word.lower() in (SUITE, *kernel_names()):
        word = word.lower()
    if word == SUITE or word in kernel_names():
        if path.is_dir() and find_tree(path):
            log.warning("Using the bundled %s. For the folder of that name, write ./%s", word, word)
        for name in kernel_names() if word == SUITE else [word]:
            yield Project(bundled_program(name, inputs.dataset)), True
    elif not word or not path.exists():
        known = [SUITE, *kernel_names(), *_neighbours(word, path)]
        raise InputError(f"{word}: no such file or bundled kernel.{suggestion(word, known)}")
    elif kernels := _in_tree(path.resolve()):
        for root, source in kernels:
            yield Project(tree_program(root, source, inputs.dataset)), False
    elif (path / DEFAULT_FILE).is_file():
        yield read_project(_plain(path / DEFAULT_FILE), os.path.join(word, DEFAULT_FILE)), False  # noqa: PTH118
    elif path.is_dir():
        if not (files := sorted(p for p in path.glob("[!.]*.bc") if p.is_file())):
            raise InputError(
                f"{word} is a folder, and holds no {DEFAULT_FILE}, no .bc files and no kernels "
                "of a PolyBench/C tree (which has utilities/benchmark_list). Name the source "
                "files, or give --build."
            )
        yield from ((_loose(file), False) for file in files)
    elif path.suffix in SOURCE_SUFFIXES:
        yield _loose(path), False
    elif path.suffix.lower() == ".toml":
        yield read_project(_plain(path), word), False
    elif path.suffix.lower() == ".json":
        yield read_database(_plain(path), Path(inputs.folder)), False
    else:
        suffixes = ", ".join(SOURCE_SUFFIXES)
        raise InputError(f"{word}: a program's files must end in {suffixes}, or .toml or .json")


def _own_build(word: str, path: Path, command: str) -> Project:
    if (path / DEFAULT_FILE).is_file():
        path, word = path / DEFAULT_FILE, os.path.join(word, DEFAULT_FILE)  # noqa: PTH118
    if path.is_dir():
        return Project(Program(graph_of_build(command, path.resolve(), None, None)))
    if path.suffix.lower() != ".toml":
        raise InputError(f"{word}: with a build command, name the project's folder or its file")
    return read_project(_plain(path), word, command)


def _stopped_clock(sources: Sequence[Path], cflags: Sequence[str]) -> tuple[str, ...]:
    """Flags that fix the time of compiling, if a source uses it, so that two builds can match."""
    paths = (path for path in sources if path.suffix not in IR_SUFFIXES)
    texts = [path.read_bytes() for path in paths if path.is_file() and os.access(path, os.R_OK)]
    flags = [
        f'-D{macro}="{time.strftime(layout)}"'
        for macro, layout in _CLOCK_MACROS.items()
        if any(macro.encode() in text for text in texts)
        and not any(flag.startswith(f"-D{macro}") for flag in cflags)
    ]
    return ("-Wno-builtin-macro-redefined", *flags) if flags else ()


def _plain(path: Path) -> Path:
    return path.parent.resolve() / path.name


def _neighbours(word: str, path: Path) -> list[str]:
    names = [p.name for p in path.parent.glob("*") if p.suffix in SOURCE_SUFFIXES]
    return [os.fspath(Path(word).parent / name) for name in names]


def _in_tree(path: Path) -> list[tuple[Path, Path]]:
    root = find_tree(path)
    if not root:
        return []
    if path.is_dir():
        return [(root, source) for source in tree_kernels(root) if source.is_relative_to(path)]
    # A kernel that the user added need not be in the tree's list.
    is_kernel = path.suffix == ".c" and b"polybench_start_instruments" in path.read_bytes()
    return [(root, path)] if is_kernel else []


def _configured(project: Project, inputs: Inputs) -> Program:
    program, here = project.program, Path(inputs.folder)
    running = given_fields(inputs, here)
    if program.is_kernel and (running or inputs.held_out):
        raise InputError(f"{program.name} is a kernel, and takes no arguments, input or checks")
    if program.is_kernel and (inputs.printed_metrics or inputs.printed):
        raise InputError(f"{program.name} is a kernel, and prints no metrics")
    if program.is_kernel and (inputs.scope is Scope.WHOLE or inputs.lto):
        key = "lto" if inputs.lto else "scope"
        raise SettingError([key], f"{program.name} is a kernel, which has just one file")
    if program.graph.command:
        check_settings(inputs)
    cflags, ldflags = inputs.cflags, inputs.ldflags
    if program.described_by:
        cflags, ldflags = absolute_flags(cflags, here), absolute_flags(ldflags, here)
    graph = with_choices(program.graph.with_flags(cflags, ldflags), inputs)
    graph = replace(
        graph.with_steps(lambda step: step.with_flags(project.file_flags.get(step.source, ()))),
        strip_optnone=inputs.strip_optnone,
        folder=graph.folder if program.is_project else here,
    )
    return replace(
        program,
        graph=graph,
        workloads=_workloads(project, graph, running, inputs.held_out),
        printed={**program.printed, **inputs.printed},
        printed_metrics=inputs.printed_metrics,
    )


def _workloads(
    project: Project, graph: BuildGraph, given: Mapping[str, Any], held_out: Sequence[str]
) -> tuple[Workload, ...]:
    """Flags beat what the workloads share, and a workload's own settings beat both."""
    named = dict(project.workloads)
    if all(each.get("held_out") for each in named.values()):
        named = {"": {}} | named
    elif "command" in given:
        raise SettingError(["run" if given["command"] else "args"], "each workload has its own")
    for command in held_out:
        name = next(name for name in numbered("held-out") if name not in named)
        named[name] = {"command": command, "args": (), "held_out": True}
    shared = {**project.running, **given}
    if graph.command:
        return tuple(
            as_command(Workload(n, **shared | dict(own)), graph) for n, own in named.items()
        )
    return tuple(
        workload_of(name, shared | dict(own), graph.folder, graph.executable)
        for name, own in named.items()
    )


def _has_main(program: Program, bench: Workbench) -> bool:
    if not (graph := program.graph).compiles[0].tunable:
        return False
    try:
        code = bench.call(Builder(bench, graph, Limits()).compile, Assignment(Level.O0))
    except Failure as failure:
        advice = advice_on(str(failure), graph)
        raise InputError(f"{graph.sources[0].name} does not compile:\n{failure}{advice}") from None
    return "main" in code.defines
