"""The sources of a compile_commands.json, and the flags that its build gives each."""

import json
import logging
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ...evaluator.errors import InputError
from ...evaluator.llvm.flags import absolute_flags, usable_flags
from ...evaluator.program import SOURCE_SUFFIXES
from ..inputs.files import read_text

log = logging.getLogger(__name__)

_LAUNCHERS = "ccache", "sccache", "distcc", "icecc"
_WITH_VALUE = "-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics"
_THE_BUILDS_OWN = re.compile(
    r"-c|--|-M[DMPG]*|-M[FTQJ].+|-o.+|-Wp,-M.*|-O(\d*|[szg])|-Werror(=.*)?|-flto(=.*)?"
    r"|-f(no-)?fat-lto-objects|--?save-temps.*"
)
_DEEPEST_RESPONSE_FILE = 8


def read_compile_commands(path: Path) -> dict[Path, tuple[str, ...]]:
    try:
        entries = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not JSON: {error}") from None
    if not isinstance(entries, list) or not entries:
        raise InputError(f"{path} is no list of compile commands. Clean, and build it again")
    found: dict[Path, tuple[str, ...]] = {}
    twice: dict[Path, None] = {}
    for number, entry in enumerate(entries, 1):
        try:
            source, flags = _entry(entry, path.parent)
        except (ValueError, InputError) as error:
            raise InputError(f"{path}: entry {number}: {error}") from None
        if source.suffix not in SOURCE_SUFFIXES:
            log.warning("Leaving out %s, which is not C, C++ or assembly", source)
        elif found.setdefault(source, flags) != flags:
            twice[source] = None
    if twice:
        more = f" and {len(twice) - 1} more" * (len(twice) > 1)
        log.info("Taking the first of several ways to compile %s%s", next(iter(twice)).name, more)
    return found


def checked_flags(source: Path, flags: Sequence[str]) -> tuple[str, ...]:
    try:
        return usable_flags(flags)
    except InputError as error:
        raise InputError(f"{source.name}: {error}. Configure a release build without it") from None


def _entry(entry: Any, home: Path) -> tuple[Path, tuple[str, ...]]:
    if not isinstance(entry, dict) or not isinstance(entry.get("file"), str):
        raise ValueError('it has no "file"')
    words = entry.get("arguments") or entry.get("command")
    words = shlex.split(words) if isinstance(words, str) else words
    if not (words and isinstance(words, list) and all(isinstance(word, str) for word in words)):
        raise ValueError('it has no "arguments" or "command"')
    folder = Path(os.path.normpath(home / str(entry.get("directory", "."))))
    source = Path(os.path.normpath(folder / entry["file"]))
    words = words[2:] if Path(words[0]).name in _LAUNCHERS else words[1:]
    return source, absolute_flags(list(_flags(_expanded(words, folder))), folder)


def _expanded(words: Sequence[str], folder: Path, depth: int = 0) -> Iterator[str]:
    for word in words:
        if word.startswith("@") and depth < _DEEPEST_RESPONSE_FILE:
            yield from _expanded(shlex.split(read_text(folder / word[1:])), folder, depth + 1)
        else:
            yield word


def _flags(words: Iterator[str]) -> Iterator[str]:
    for word in words:
        if word in _WITH_VALUE:
            next(words, None)
        elif word in ("-include", "-Xclang", "-mllvm", "-D", "-Xpreprocessor"):
            yield from (word, next(words, ""))
        elif not word.startswith("-") and Path(word).suffix in SOURCE_SUFFIXES:
            continue
        elif word == "-x":  # the suffix says the same, or the compile will show it
            next(words, None)
        elif not _THE_BUILDS_OWN.fullmatch(word):
            yield word
