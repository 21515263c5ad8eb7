"""Which of a project's objects a recipe is in force for. It is kept outside the project."""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...evaluator.capture.mirror import backdate
from ...evaluator.llvm.objects import summarise_object


class Compiled(NamedTuple):
    """The launcher made `path`, with this `code`. Or it left the file, which `has` a flag."""

    path: str
    changed: int | None
    code: str | None
    has: str


class Applied:
    """`entries` go by each source's number. `folder` is the launcher's, and has `script`."""

    def __init__(self, folder: Path, script: str) -> None:
        self.script, self._file, self._folder = folder / "cc", folder / "ledger.json", folder
        self.entries: dict[int, Compiled] = {}
        with suppress(OSError, ValueError, TypeError):  # then all is compiled again
            stored = json.loads(self._file.read_bytes()).items()
            self.entries = {int(number): Compiled(*each) for number, each in stored}
        # A plain build may have replaced an object since.
        self.entries = {
            n: e for n, e in self.entries.items() if e.changed and e.changed == _changed(e.path)
        }
        if not self.script.exists() or self.script.read_bytes() != os.fsencode(script):
            outdate(Path(each.path) for each in self.entries.values())  # another recipe made them
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(mode=0o700, parents=True)
            self.script.write_bytes(os.fsencode(script))
            self.entries = {}

    def read_launcher(self) -> int:
        """Take in what it has done since, and return for how many files."""
        notes = list(self._folder.glob("*.note"))
        for note in notes:
            has, here, name = os.fsdecode(note.read_bytes()).split("\0")
            path, made = os.path.join(here, name), note.with_suffix(".made")  # noqa: PTH118
            code = None if has else summarise_object(made.read_bytes()).identity
            self.entries[int(note.stem)] = Compiled(path, _changed(path), code, has)
            note.unlink()
            made.unlink(missing_ok=True)
        self._file.write_text(json.dumps(self.entries))
        return len(notes)


def outdate(objects: Iterable[Path]) -> None:
    """So that the build makes them again. With libtool, Make goes by a file that stands for one."""
    for path in objects:
        stand_in = path.with_suffix(".lo")
        for each in (path, stand_in, path.parent.parent / stand_in.name):
            with suppress(OSError):
                backdate(each)


def _changed(path: str) -> int | None:
    return Path(path).stat().st_mtime_ns if os.path.exists(path) else None  # noqa: PTH110
