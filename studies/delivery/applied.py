"""Which of a project's objects a recipe is in force for. It is kept outside the project."""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...evaluator.capture.mirror import backdate_if_built
from ...evaluator.llvm.objects import summarise_object


class Compiled(NamedTuple):
    """The launcher made `path` of the source `number`, with this `code`.

    Or it left that source alone, which `has` a flag. After the sources, each link with LTO has a
    number. `outdated` says that the source no longer fits the profile.
    """

    number: int
    path: str
    changed: int | None
    code: str | None
    has: str
    outdated: bool = False

    @property
    def is_current(self) -> bool:
        """A plain build may have replaced it since, or `make clean` deleted it."""
        return self.changed is not None and self.changed == _changed(self.path)


class Applied:
    """`entries` are the oldest first. `folder` is the launcher's, and has `script`."""

    def __init__(self, folder: Path, script: str) -> None:
        self.script, self._file, self._folder = folder / "cc", folder / "ledger.json", folder
        self.entries: list[Compiled] = []
        with suppress(OSError, ValueError, TypeError):  # then all is compiled again
            stored = (Compiled(*each) for each in json.loads(self._file.read_bytes()))
            self.entries = [each for each in stored if each.is_current]
        if not self.script.exists() or self.script.read_bytes() != os.fsencode(script):
            outdate(Path(each.path) for each in self.entries)  # another recipe made them
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700, parents=True)
            self.script.write_bytes(os.fsencode(script))
            self.entries = []
        for note in folder.glob("*.note"):  # of a build that was interrupted
            note.unlink()

    def read_launcher(self) -> list[Compiled]:
        """What it has done since. Those become the last of `entries`."""
        new = []
        for note in self._folder.glob("*.note"):
            has, here, name, outdated = os.fsdecode(note.read_bytes()).split("\0")
            path, made = os.path.realpath(Path(here, name)), note.with_suffix(".made")
            code = None if has else summarise_object(made.read_bytes()).identity
            new.append(Compiled(int(note.stem), path, _changed(path), code, has, bool(outdated)))
            note.unlink()
            made.unlink(missing_ok=True)
        self.entries = [*(each for each in self.entries if each.is_current), *new]
        self._file.write_text(json.dumps(self.entries))
        return new


def outdate(objects: Iterable[Path]) -> None:
    """So that the build makes them again. With libtool, Make goes by a file that stands for one."""
    for path in objects:
        stand_in = path.with_suffix(".lo")
        for each in (path, stand_in, path.parent.parent / stand_in.name):
            with suppress(OSError):
                backdate_if_built(each)


def _changed(path: str) -> int | None:
    return Path(path).stat().st_mtime_ns if os.path.exists(path) else None  # noqa: PTH110
