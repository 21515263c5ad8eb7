"""A project file: the sources and flags of one program, and how to run and check it."""

import logging
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...evaluator.errors import InputError
from ...evaluator.files import SETTINGS_MEGABYTES, among, read_text, shown_path
from ...evaluator.project.arguments import absolute_flags, usable_flags
from ...evaluator.project.compile_commands import read_compile_commands, recorded_graph
from ...evaluator.project.graph import SOURCE_SUFFIXES, BuildGraph, Compile
from ...evaluator.project.program import Program
from ...evaluator.settings import spelling
from ...evaluator.settings.group import setting
from ...evaluator.settings.mistakes import SettingError, about, plain_key
from ...evaluator.settings.spelling import several, shell_words
from ..records.settings import ProgramSettings, RunSettings, Settings
from ..records.versions import check_version
from .own_builds import graph_of_build, with_choices
from .toml_files import placed, read_toml, version_in
from .workloads import given_fields, matching

log = logging.getLogger(__name__)

FORMAT = 1
DEFAULT_FILE = "phasewright.toml"

PROGRAM_NAME = r"^[^/\x00-\x1f]+$"
_OF_AN_IMITATION = (
    *("sources", "compile_commands", "cflags", "cxxflags", "file_flags"),
    *("ldflags", "libraries", "keep_symbols"),
)


class _Workload(RunSettings):
    held_out: bool = setting(False)


def _tables(value: Any) -> Any:
    if not (isinstance(value, dict) and all(isinstance(each, dict) for each in value.values())):
        raise ValueError("each has a table of its own, such as [workloads.small]")
    return value


def _flags_by_pattern(value: Any) -> Any:
    return {k: shell_words(v) for k, v in value.items()} if isinstance(value, dict) else value


class _File(ProgramSettings):
    format: int = setting(FORMAT, ge=1)
    name: str | None = setting(None, pattern=PROGRAM_NAME)
    executable: str | None = setting(None)
    sources: tuple[str, ...] = setting((), read=several)
    compile_commands: str | None = setting(None)
    exclude: tuple[str, ...] = setting((), read=several)
    cxxflags: tuple[str, ...] = setting((), read=shell_words)
    libraries: tuple[str, ...] = setting((), read=spelling.names)
    file_flags: dict[str, tuple[str, ...]] = setting(dict, read=_flags_by_pattern)
    keep_symbols: tuple[str, ...] = setting((), read=spelling.names)
    workloads: dict[str, dict[str, Any]] = setting(dict, read=_tables)


@dataclass(frozen=True, slots=True)
class Project:
    """`running` has the fields that all its workloads share, and `workloads` each one's own.

    A source's `file_flags` come last, so they are not in the graph until all others are. It
    `has_chosen` if it says what is joined, or if its build does.
    """

    program: Program
    running: Mapping[str, Any] = field(default_factory=dict)
    workloads: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    file_flags: Mapping[Path, Sequence[str]] = field(default_factory=dict)
    has_chosen: bool = False


def read_project(path: Path, shown: str, build: str | None = None) -> Project:
    """A `build` command beats the file's."""
    text = read_text(path, SETTINGS_MEGABYTES)
    document = read_toml(text, shown)
    with _placing(text, shown):
        given = _checked(document)
        workloads = {
            name: _workload(name, own, path.parent) for name, own in given.workloads.items()
        }
        command = build or given.build
        program = _own_build(given, path, command) if command else _program(given, path)
        file_flags = {} if command else _file_flags(given, program.graph)
        has_chosen = bool(given.scope or given.lto is not None or _is_listed(program))
        return Project(program, given_fields(given, path.parent), workloads, file_flags, has_chosen)


def read_database(path: Path, folder: Path) -> Project:
    """A compile_commands.json on its own. The program is named after the folder that it runs in."""
    compiles = list(read_compile_commands(path, folder).values())
    graph = recorded_graph(folder.name or "program", compiles, folder)
    return Project(Program(graph, described_by=(path,)), has_chosen=True)


def _is_listed(program: Program) -> bool:
    return any(step.compiler for step in program.graph.compiles)


def _checked(document: Mapping[str, Any]) -> _File:
    check_version("it", version_in(document), FORMAT)
    for key in document:
        if plain_key(key) == "programs":
            raise SettingError([key], "this is a study file: give it to phasewright run")
        if plain_key(key) in Settings.declared().keys() - _File.declared().keys():
            raise SettingError([key], "belongs to a study: give it as a flag, or in a study file")
    return _File.read(document)


def _workload(name: str, table: Mapping[str, Any], folder: Path) -> dict[str, Any]:
    try:
        given = _Workload.read(table)
        # Naming a default overrides what the workloads share.
        reset = {
            k: getattr(given, k) for k in set(map(plain_key, table)) - {"run", "working_folder"}
        }
        return reset | given_fields(given, folder)
    except SettingError as error:
        misplaced = error.key[0] in _File.declared().keys() - _Workload.declared().keys()
        problem = "belongs above the first table" if misplaced else error.problem
        raise SettingError(["workloads", name, *error.key], problem) from None


def _own_build(given: _File, path: Path, command: str) -> Program:
    if unused := [key for key in _OF_AN_IMITATION if getattr(given, key)]:
        log.info("The build command takes the place of %s in %s", ", ".join(unused), path.name)
    graph = graph_of_build(command, path.parent, given.name, given.executable)
    graph = replace(with_choices(graph, given), excluded=given.exclude)
    return Program(graph, printed=given.printed, described_by=(path,))


def _program(given: _File, path: Path) -> Program:
    folder, database, listed = path.parent, None, {}
    if given.compile_commands:
        with about("compile_commands"):
            listed = read_compile_commands(database := folder / given.compile_commands, folder)
    compiles = [listed.get(each, Compile(each)) for each in _sources(given, folder, list(listed))]
    with about("cflags"):
        cflags = absolute_flags(usable_flags(given.cflags), folder)
    with about("ldflags"):
        libraries = [_library(each, folder) for each in given.libraries]
        ldflags = absolute_flags([*usable_flags(given.ldflags), *libraries], folder)
    executable = Path(os.path.normpath(folder / given.executable)) if given.executable else None
    graph = recorded_graph(given.name or (executable or folder).name or "program", compiles, folder)
    graph = replace(
        with_choices(graph, given),
        link=replace(graph.link, output=executable or graph.link.output),
        keep_symbols=given.keep_symbols,
    )
    files = (path, database) if database else (path,)
    return Program(graph.with_flags(cflags, ldflags), printed=given.printed, described_by=files)


def _file_flags(given: _File, graph: BuildGraph) -> dict[Path, tuple[str, ...]]:
    with about("cxxflags"):
        cxx = absolute_flags(usable_flags(given.cxxflags), graph.folder)
    flags = {step.source: cxx for step in graph.compiles if step.is_cxx}
    for pattern, words in given.file_flags.items():
        with about("file_flags", pattern):
            own = absolute_flags(usable_flags(words), graph.folder)
        for source in _among(pattern, graph.sources, graph.folder, "file_flags"):
            flags[source] = (*flags.get(source, ()), *own)
    return flags


def _sources(given: _File, folder: Path, listed: Sequence[Path]) -> list[Path]:
    """`sources` picks among those of compile_commands, or adds to them."""
    if not (given.sources or listed):
        raise SettingError(["sources"], "must be given, or else build or compile_commands")
    with about("sources"):
        named = [path for pattern in given.sources for path in matching(pattern, folder)]
        for path in (p for p in named if p.suffix not in SOURCE_SUFFIXES or p.is_dir()):
            if shown_path(path, folder) in map(os.path.normpath, given.sources):
                raise ValueError(f"{path.name} is no source file. Write a pattern, as in src/*.c")
    known = {path.resolve(): path for path in listed}
    chosen = [known.get(p.resolve(), p) for p in named if p.suffix in SOURCE_SUFFIXES]
    sources = list(dict.fromkeys(chosen if given.sources else listed))
    dropped = {p for pattern in given.exclude for p in _among(pattern, sources, folder, "exclude")}
    if not (kept := [source for source in sources if source not in dropped]):
        raise SettingError(["exclude" if dropped else "sources"], "leaves no source file")
    return kept


def _among(pattern: str, sources: Sequence[Path], folder: Path, key: str) -> list[Path]:
    found = [source for source in sources if among(pattern, source, folder)]
    if not found:
        raise SettingError([key], f"{pattern} matches none of the sources")
    return found


def _library(name: str, folder: Path) -> str:
    return name if name.startswith("-") or (folder / name).is_file() else f"-l{name}"


@contextmanager
def _placing(text: str, shown: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise placed(error.key, error.problem, text, shown) from None
    except InputError as error:
        raise InputError(f"{shown}: {error}") from None
