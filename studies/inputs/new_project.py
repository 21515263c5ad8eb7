"""Write a first project file, from what a folder holds."""

import json
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from string import Template

from ...evaluator.errors import InputError
from ...evaluator.files import shown_path, user_path
from ...evaluator.project.compile_commands import read_compile_commands
from ...evaluator.project.graph import CXX_SUFFIXES
from ..outputs import FileKind, write_text
from .project_file import DEFAULT_FILE

_MAIN = re.compile(rb"^\s*(int\s+)?main\s*\(", re.MULTILINE)
_COMMENT = re.compile(rb"/\*.*?\*/|//[^\n]*|(\"(\\.|[^\"\\\n])*\")", re.DOTALL)
_DIRECTIVE = re.compile(rb"\s*#\s*(if|el|endif)(\s*0|def|\s*defined|\s+\(?\w*(?:TEST|MAIN|DEBUG))?")
_NOT_THE_PROGRAM = re.compile(r"\..*|CMakeFiles|tests?|examples?|docs?|contrib|.*fuzz.*|bench.*")
_BUILDS = {
    "configure": "./configure && make -j2",
    "Makefile": "make -j2",
    "CMakeLists.txt": "cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build -j2",
    "meson.build": "meson setup build --buildtype=release && meson compile -C build",
}


def init(folder: str | Path = ".") -> Path:
    """Write a commented project file there, and return its path."""
    home = user_path(str(folder)).resolve()
    if not home.is_dir():
        raise InputError(f"{folder}: no such folder")
    if (path := home / DEFAULT_FILE).exists():
        raise InputError(f"{path} exists, and is kept")
    databases = [*home.glob("compile_commands.json"), *sorted(home.glob("*/compile_commands.json"))]
    sources = list(read_compile_commands(databases[0], home)) if databases else _sources(home)
    mains = [each for each in sources if each.is_file() and _has_main(each.read_bytes())]
    usual = home.name, re.split(r"-\d", home.name)[0], "main"
    mains.sort(key=lambda each: (each.stem not in usual, _is_aside(each, home)))
    name = mains[0].stem if mains and mains[0].stem != "main" else home.name or "program"
    patterns = sorted({shown_path(each.with_name(f"*{each.suffix}"), home) for each in sources})
    executable = shown_path(databases[0].with_name(name), home) if databases else name
    run = shlex.quote(f"./{executable}")
    text = Template(Path(__file__).with_name("template.toml").read_text()).substitute(
        file=DEFAULT_FILE,
        study=shlex.quote(name),
        exported="tuned.cmake" if (home / "CMakeLists.txt").exists() else "tuned.mk",
        executable=_toml(executable),
        build=_toml(next((c for file, c in _BUILDS.items() if (home / file).exists()), "make -j2")),
        compile_commands=_line(
            "compile_commands",
            shown_path(databases[0], home) if databases else "",
            "build/compile_commands.json",
        ),
        sources=_line("sources", [] if databases else patterns, ["src/*.c"]),
        exclude=_line("exclude", [shown_path(each, home) for each in mains[1:]], ["tests"]),
        run=_toml(run),
        small=_toml(f"{run} data/small.txt"),
    )
    write_text(path, FileKind("empty", lambda _: False), text)
    return path


def _sources(home: Path) -> list[Path]:
    found = (path for suffix in (".c", *CXX_SUFFIXES) for path in sorted(home.rglob(f"*{suffix}")))
    return [path for path in found if not _is_aside(path, home)]


def _has_main(source: bytes) -> bool:
    """A library may have one in a comment, or under #if for a tool of its own."""
    lines, switched_off = [], list[bool]()
    for line in _COMMENT.sub(lambda match: match[1] or b" ", source).splitlines():
        if not (directive := _DIRECTIVE.match(line)):
            lines += [] if any(switched_off) else [line]
        elif directive[1] == b"if":
            switched_off.append(bool(directive[2]))
        else:
            switched_off[-1:] = [False] if directive[1] == b"el" else []
    return bool(_MAIN.search(b"\n".join(lines)))


def _is_aside(path: Path, home: Path) -> bool:
    return any(map(_NOT_THE_PROGRAM.fullmatch, Path(shown_path(path, home)).parts[:-1]))


def _line(key: str, value: str | Sequence[str], example: str | Sequence[str]) -> str:
    return f"{key} = {_toml(value)}" if value else f"# {key} = {_toml(example)}"


def _toml(value: str | Sequence[str]) -> str:
    return json.dumps(value, ensure_ascii=False)
