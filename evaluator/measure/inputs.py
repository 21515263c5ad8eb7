"""The clean copy of a program's inputs, which each run starts from."""

import logging
import os
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import MEGABYTE, is_storage
from ..project.program import Program, Workload, words_in

log = logging.getLogger(__name__)

_MOST_FILES, _MOST_MEGABYTES = 1000, 64
_NOT_INPUTS = re.compile(r"\..*|__pycache__|phasewright\.db.*")
_SPECIAL = "/dev", "/proc", "/sys"


@dataclass(frozen=True, slots=True)
class Staging:
    """`clean` stands for the user's folder `root`."""

    clean: Path
    root: Path

    def inside(self, path: Path) -> Path:
        return _plain(path).relative_to(self.root)


def stage_inputs(program: Program, clean: Path, guess: bool) -> Staging:
    """With `guess`, a program that lists no inputs gets all of its folder, if that is small."""
    workloads = program.workloads
    outputs = [_plain(path) for each in workloads for path in each.outputs]
    listed = [_plain(path) for each in workloads for path in each.inputs]
    folders = [_plain(each.folder or program.folder) for each in workloads]
    named = [path for pair in zip(workloads, folders, strict=True) for path in _named(*pair)]
    to_be = [path for each in workloads for word in each.args if (path := _to_be_written(word))]
    to_be += (path for pair in zip(workloads, folders, strict=True) for path in _above(*pair))
    found = [inner for path in named for inner in _tree(path, everything=True)]
    if recording := program.graph.recording:
        found += recording.opened
    if guess and not listed:
        found += _small_folder(program)
    wanted = [path for path in found if path not in outputs]
    wanted += (inner for path in listed for inner in _tree(path, everything=True))
    places = list(map(_plain, program.places))
    folders += (path.parent for path in (*outputs, *to_be, *wanted, *places))
    folders += [program.folder] * bool(recording)
    staging = Staging(clean, Path(os.path.commonpath(folders)))
    for folder in {*folders, *(path for path in wanted if path.is_dir())}:
        (clean / staging.inside(folder)).mkdir(parents=True, exist_ok=True)
    for path in {path for path in wanted if path.is_file()} - {*places}:
        _copy(path, clean / staging.inside(path), needed=path in listed)
    commands = any(each.command or each.check for each in workloads)
    if commands and not recording and (clean / staging.inside(program.graph.executable)).is_dir():
        raise InputError(
            f"{program.graph.executable} is a folder: set executable to where the program goes"
        )
    return staging


def relative_args(workload: Workload, folder: Path) -> tuple[str, ...]:
    """An argument that is the absolute path of an input or an output must lead to the copy."""

    def moved(word: str) -> str:
        head, value = _split(word)
        is_ours = value.startswith("/") and (_is_input(Path(value), folder) or _to_be_written(word))
        return f"{head}{os.path.relpath(value, folder)}" if is_ours else word

    return tuple(map(moved, workload.args))


def is_special(path: Path) -> bool:
    return any(map(path.is_relative_to, _SPECIAL))


def _named(workload: Workload, folder: Path) -> Iterator[Path]:
    """The files that its arguments and commands mention."""
    commands = *words_in(workload.command), *words_in(workload.check)
    words = *workload.args, *(word for word in commands if not _split(word)[1].startswith("/"))
    paths = (_plain(folder / _split(word)[1]) for word in words)
    return (path for path in paths if _is_input(path, folder))


def _to_be_written(word: str) -> Path | None:
    """An absolute path that is not there yet, in a folder that is."""
    path = _plain(Path(_split(word)[1]))
    is_new = path.is_absolute() and len(path.parts) > 2 and not os.path.lexists(path)
    return path if is_new and not is_special(path) and os.path.isdir(path.parent) else None  # noqa: PTH112


def _above(workload: Workload, folder: Path) -> Iterator[Path]:
    """A file such as ../result would otherwise be written outside the copy."""
    paths = (_split(word)[1] for word in workload.args if _split(word)[1].startswith("../"))
    return filter(None, (_to_be_written(str(folder / path)) for path in paths))


def _split(word: str) -> tuple[str, str]:
    """--input=FILE names a file too."""
    head = re.match(r"(--?[\w-]+=)?", word)
    return (head[0], word[head.end() :]) if head else ("", word)


def _is_input(path: Path, folder: Path) -> bool:
    try:
        own = path.is_dir() and path != folder and path.is_relative_to(folder)
        return own or (path.is_file() and not is_special(path))
    except (OSError, ValueError):  # too long for a name, say
        return False


def _small_folder(program: Program) -> list[Path]:
    found, size = [], 0
    for path in _tree(_plain(program.folder), everything=False):
        found.append(path)
        size += path.stat().st_size
        if len(found) > _MOST_FILES or size > _MOST_MEGABYTES * MEGABYTE:
            if not program.graph.recording:  # whose runs were watched
                log.info(
                    "%s is too large to copy for the runs, which get only the files that the "
                    "arguments name. List any others with --input.",
                    program.folder,
                )
            return []
    return found


def _tree(path: Path, everything: bool, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """It and what it holds. A link counts as what it leads to."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        yield path
        for inner in sorted(path.iterdir()) if os.access(path, os.R_OK | os.X_OK) else ():
            if everything or not (_NOT_INPUTS.fullmatch(inner.name) or is_storage(inner)):
                yield from _tree(inner, everything, above | {real})


def _copy(path: Path, copy: Path, needed: bool) -> None:
    if os.access(path, os.R_OK):
        shutil.copy2(path, copy)
    elif needed:
        raise InputError(f"{path}: permission denied")


def _plain(path: Path) -> Path:
    return Path(os.path.normpath(path))
