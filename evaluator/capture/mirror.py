"""A copy of a project, in which its build can run and leave the original as it was."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..files import MEGABYTE, is_storage
from ..host.progress import Progress
from ..project.graph import SOURCE_SUFFIXES

_LONG_AGO = 400_000_000  # in 1982: Make takes the first second for a missing file
_COMPILED = b"\x7fELF", b"!<arch>", b"!<thin>", b"BC\xc0\xde", b"gpch", b"CPCH"
_LIBTOOLS = ".lo", ".la"
_PROGRAM_TEXT = *SOURCE_SUFFIXES, ".h", ".hh", ".hpp", ".hxx", ".inc"
_BUILD_FOLDER_SIGNS = "CMakeCache.txt", "build.ninja", "Makefile"
_LARGEST_REWRITTEN = 64 * MEGABYTE


@dataclass(frozen=True, slots=True)
class Mirror:
    """The project `home` is at its own path under `top`, so that a path with .. stays in there."""

    home: Path
    top: Path

    @property
    def root(self) -> Path:
        return self.place_of(self.home)

    def place_of(self, path: Path) -> Path:
        return Path(os.path.normpath(f"{self.top}{path}"))

    def moved(self, text: str) -> str:
        """With each path that leads into the project leading into the copy."""
        return os.fsdecode(self._moved(os.fsencode(text)))

    def fill(self, progress: Progress, leaving_out: Collection[Path]) -> None:
        """What was built before is made to look old, so that the build makes it again."""
        copy_tree(self.home, self.root, progress, leaving_out)
        for name in self._names - {self.home}:
            if not os.path.lexists(alias := self.place_of(name)):
                alias.parent.mkdir(parents=True, exist_ok=True)
                alias.symlink_to(self.root)
        for path in walk(self.root):
            progress.tick()
            self._adjust_link(path) if path.is_symlink() else self._adjust(path)

    def bring(self, path: Path) -> None:
        """Copy a file or a folder from outside the project, if there is one."""
        if not (place := self.place_of(path)).exists() and path.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.copytree(path, place) if path.is_dir() else shutil.copy2(path, place)

    @property
    def _names(self) -> set[Path]:
        """A shell, and so CMake, may know the folder by a path with a link in it."""
        typed = Path(os.environ.get("PWD", self.home))
        return {self.home, typed} if typed.resolve() == self.home else {self.home}

    def _moved(self, data: bytes) -> bytes:
        # Not after "$dir" or the like, where it is the end of another path.
        start = rb"""(?:^|(?<=[\s=,:;(<>\[`])|(?<=["'])(?<![\w})]["']))(?:-[A-Za-z]+)?"""
        for name in self._names:
            # Make and Ninja each have their own sign before an awkward character.
            letters = (re.escape(bytes([each])) for each in os.fsencode(name))
            path = b"".join(each if each.isalnum() else rb"[\\$]?" + each for each in letters)
            if re.search(path, data):
                pattern = rb"""(%b)(?=%b(?:$|[/\s"';:,)\]`\\]))""" % (start, path)
                data = re.sub(pattern, lambda found: found[0] + os.fsencode(self.top), data)
        return data

    def _adjust_link(self, link: Path) -> None:
        target = (self.home / link.relative_to(self.root)).resolve()
        if target.is_relative_to(self.home):
            target = self.place_of(target) if link.readlink().is_absolute() else link.readlink()
        elif _is_for_building(target) and not self.home.is_relative_to(target):
            self.bring(target)
            for path in walk(target := self.place_of(target)):
                self._adjust(path)
        link.unlink()
        link.symlink_to(target)

    def _adjust(self, path: Path) -> None:
        if path.is_symlink() or not path.is_file():
            return
        status = path.stat()
        path.chmod(status.st_mode | 0o200)  # the build may have to replace it
        with path.open("rb") as file:
            start = file.read(1024)
            is_own = path.suffix in _PROGRAM_TEXT and "CMakeFiles" not in path.parts
            kept = is_own or b"\0" in start or status.st_size > _LARGEST_REWRITTEN
            data = b"" if kept else start + file.read()
        if data and (moved := self._moved(data)) != data:
            path.write_bytes(moved)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        backdate_if_built(path)


def _is_for_building(folder: Path) -> bool:
    """The build would write there."""
    names = [each.name for each in folder.iterdir()] if os.access(f"{folder}/.", os.R_OK) else None
    return names == [] or any(n in _BUILD_FOLDER_SIGNS or n.endswith(".o") for n in names or ())


def backdate_if_built(path: Path) -> None:
    """A build that knows how to make it then does. One that does not loses nothing."""
    with path.open("rb") as file:
        if file.read(8).startswith(_COMPILED) or path.suffix in _LIBTOOLS:
            os.utime(path, (_LONG_AGO, _LONG_AGO))


def walk(root: Path) -> Iterator[Path]:
    """Everything in it but Git's own files. No link is followed."""
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if name != ".git"]
        yield from (Path(folder, name) for name in (*inner, *names))


def copy_tree(source: Path, copy: Path, progress: Progress, leaving_out: Collection[Path]) -> None:
    def is_wanted(path: Path) -> bool:
        ordinary = path.is_dir() or (path.is_file() and not is_storage(path))
        return path not in leaving_out and (
            path.is_symlink() or (ordinary and os.access(path, os.R_OK))
        )

    def unwanted(folder: str, names: list[str]) -> list[str]:
        progress.tick()
        return [name for name in names if not is_wanted(Path(folder, name))]

    try:
        shutil.copytree(source, copy, symlinks=True, ignore=unwanted)
    except shutil.Error as error:
        raise InputError(f"cannot copy {source}: {error.args[0][0][2]}") from None
    for folder, _, _ in os.walk(copy):  # of a read-only project too
        Path(folder).chmod(Path(folder).stat().st_mode | 0o700)
