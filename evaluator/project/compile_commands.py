"""The sources of a compile_commands.json, and how its build compiles each."""

import json
import logging
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..files import read_text
from .arguments import (
    Argument,
    Role,
    absolute_flags,
    read_arguments,
    usable_flags,
    words_of,
)
from .graph import SOURCE_SUFFIXES, BuildGraph, Compile, Link, Scope
from .moves import FolderMove, find_move
from .sources import NamedSource, flags_in, sources_in

log = logging.getLogger(__name__)

_LAUNCHERS = "ccache", "sccache", "distcc", "icecc"
LINK_TIME = "is built with -flto, which the levels that it would be compared with lack"
_HEADER = "c-header"
_DEEPEST_RESPONSE_FILE = 8
_NO_BREAK = "\xa0\u2007\u202f"  # spaces that come with pasting


class _Record(NamedTuple):
    folder: Path
    source: Path
    words: Sequence[str]

    def after(self, move: FolderMove) -> "_Record":
        folder, source = (Path(move.applied(str(path))) for path in (self.folder, self.source))
        return _Record(folder, source, [move.applied(word) for word in self.words])


def read_compile_commands(path: Path, project: Path | None = None) -> dict[Path, Compile]:
    """If it was copied with the folder `project`, its paths lead into the copy."""
    entries = _entries(path)
    home = Path(os.path.commonpath([path.parent.resolve(), (project or path.parent).resolve()]))
    if move := find_move([entry.source for entry in entries], home):
        log.info("%s was written in %s, so its paths start at %s", path.name, *move)
        entries = [entry.after(move) for entry in entries]
    found: dict[Path, Compile] = {}
    twice: dict[Path, None] = {}
    for number, entry in enumerate(entries, 1):
        try:
            own = _compile(entry)
        except (ValueError, InputError) as error:
            raise InputError(f"{path}: entry {number}: {error}") from None
        if own.language == _HEADER:  # it is read in place of its precompiled form
            continue
        if entry.source.suffix not in SOURCE_SUFFIXES and own.language not in ("c", "c++"):
            log.warning("Leaving out %s, which is not C, C++ or assembly", entry.source)
        elif found.setdefault(entry.source, own) != own:
            twice[entry.source] = None
    if twice:
        more = f" and {len(twice) - 1} more" * (len(twice) > 1)
        log.info("Taking the first of several ways to compile %s%s", next(iter(twice)).name, more)
    for source in twice:
        found[source] = replace(found[source], twice=True)
    return found


def _entries(path: Path) -> list[_Record]:
    try:
        listed = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    if not isinstance(listed, list) or not listed:
        raise InputError(f"{path} is no list of compile commands. Clean, and build it again")
    entries = []
    for number, entry in enumerate(listed, 1):
        try:
            entries.append(_entry(entry, path.parent))
        except ValueError as error:
            raise InputError(f"{path}: entry {number}: {error}") from None
    return entries


def _entry(entry: Any, home: Path) -> _Record:
    if not isinstance(entry, dict) or not isinstance(entry.get("file"), str):
        raise ValueError('it has no "file"')
    folder = Path(os.path.normpath(home / str(entry.get("directory", "."))))
    source = Path(os.path.normpath(folder / entry["file"]))
    words = entry.get("arguments") or entry.get("command")
    words = _split(words, source) if isinstance(words, str) else words
    if not (words and isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise ValueError('it has no "arguments" or "command"')
    pieces = (piece for word in words for piece in re.split(f"[{_NO_BREAK}]+(?=-)", word))
    return _Record(folder, source, [word for piece in pieces if (word := piece.strip(_NO_BREAK))])


def _split(command: str, source: Path) -> list[str]:
    """Also at no-break spaces, unless the project's own path has them."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    lexer.whitespace += "".join(space for space in _NO_BREAK if space not in str(source))
    return list(lexer)


def _compile(entry: _Record) -> Compile:
    folder, source, words = entry
    if words and Path(words[0]).name in _LAUNCHERS:
        words = words[1:]
    if not words:
        raise ValueError("it names no compiler")
    compiler, given = words[0], list(read_arguments(_expanded(words[1:], entry)))
    own = (each for each in sources_in(compiler, given) if Path(each.word).name == source.name)
    named = next(own, NamedSource(source.name, None))
    is_header = named.is_header or ("-Xclang", "-emit-pch") in (each.words for each in given)
    return Compile(
        source,
        recorded=flags_in(list(read_arguments(absolute_flags(words_of(given), folder)))),
        compiler=str(folder / compiler) if "/" in compiler else compiler,
        language=_HEADER if is_header else named.language,
        unlike=next(_departures(given), ""),
    )


def _departures(arguments: Sequence[Argument]) -> Iterator[str]:
    """Signs that one executable of plain objects is not what the build makes."""
    for each in arguments:
        if each.words[0].partition("=")[0] == "-flto":
            yield LINK_TIME
        if re.fullmatch(r"-D ?(PIC|\w+_EXPORTS)|-o ?.*\.so[.\d]*\.p/.*", " ".join(each.words)):
            yield "is part of a shared library, which would be linked into the executable"


def recorded_graph(name: str, compiles: Sequence[Compile], folder: Path) -> BuildGraph:
    """The file says nothing of the link, so that gets what the compiles' flags call for."""
    recorded = [step for step in compiles if step.compiler]
    for step in recorded:
        try:
            usable_flags(step.recorded)
        except InputError as error:
            advice = "Configure a release build without it"
            raise InputError(f"{step.source.name}: {error}. {advice}") from None
    arguments = (each for step in recorded for each in read_arguments(step.recorded))
    linking = list(dict.fromkeys(words_of(a for a in arguments if a.role is Role.LINK_TOO)))
    # A build that gives it to every file gives it to the link too, which then flushes denormals.
    if recorded and all("-ffast-math" in step.recorded for step in recorded):
        linking.append("-ffast-math")
    link = Link(Path(name), libraries=tuple(linking))
    return BuildGraph(name, folder, tuple(compiles), link, Scope.HOT)


def _expanded(words: Sequence[str], entry: _Record, depth: int = 0) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and depth < _DEEPEST_RESPONSE_FILE:
            inner = _split(read_text(entry.folder / word[1:]), entry.source)
            yield from _expanded(inner, entry, depth + 1)
        else:
            yield word
