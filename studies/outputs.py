"""Write files for the user. Each replaces only a file of its own kind, and all at once."""

import re
import stat
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..evaluator.errors import InputError, MachineError

_LOOKED_AT = 2**16


class FileKind(NamedTuple):
    """A kind of output. `recognises` goes by what a file holds, since a name proves nothing."""

    name: str
    recognises: Callable[[Path], bool]

    @classmethod
    def starting(cls, name: str, pattern: str) -> "FileKind":
        """The pattern sees the first and last 64 KB."""
        return cls(name, lambda path: bool(re.match(pattern.encode(), _ends(path), re.DOTALL)))


def check_output(path: Path, kind: FileKind) -> None:
    try:
        if (path.exists() and not path.is_file()) or not path.parent.is_dir():
            raise InputError(f"cannot write {path}: name a file in a folder that exists")
        if path.exists() and path.stat().st_size and not kind.recognises(path):
            raise InputError(
                f"{path} exists and is not {kind.name}, so it is kept: choose another name, or "
                "delete it"
            )
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write_whole(path: Path, kind: FileKind, write: Callable[[Path], object]) -> None:
    """Have `write` make the file beside `path`, so that a failure leaves the old one."""
    check_output(path, kind)
    target = path.resolve()  # a link stays a link
    try:
        with TemporaryDirectory(dir=target.parent) as folder:
            write(draft := Path(folder, path.name))
            if target.exists():  # it stays as private, or as executable, as it was
                draft.chmod(target.stat().st_mode | draft.stat().st_mode & stat.S_IXUSR)
            draft.replace(target)
    except OSError as error:
        raise MachineError(f"cannot write {path}: {error.strerror}") from None


def write_text(path: Path, kind: FileKind, text: str) -> None:
    write_whole(path, kind, lambda draft: draft.write_text(text, "utf-8", errors="replace"))


def _ends(path: Path) -> bytes:
    with path.open("rb") as file:
        head = file.read(_LOOKED_AT)
        file.seek(max(len(head), path.stat().st_size - _LOOKED_AT))
        return head + file.read()
