"""Run a project's own build with a recipe in force."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from ...evaluator.capture.interceptor import intercepting
from ...evaluator.errors import InputError, MachineError
from ...evaluator.files import user_path
from ...evaluator.host.cache import entry_path, lock_file
from ...evaluator.llvm.toolchain import Llvm, Toolchain, find_toolchain
from ...evaluator.project.standards import OWN
from ...evaluator.settings.mistakes import about
from ..inputs.recipe_file import Recipe
from .applied import Applied, outdate
from .build_files import scripts_for


@dataclass(frozen=True, slots=True)
class Application:
    """Of the recipe's `files`, `tuned` are built as it says. `compiled` were made by this command.
    The rest are from an earlier one, and are all in the folder `earlier_in`.

    The `stale` ones are among those, but do not have the code that was measured. `unused` says why
    each of the others is not tuned. `status` is the command's. With LTO, a binary may be stale or
    unused too. The files with a `stale_profile` have functions that no longer fit it.
    """

    status: int
    files: int
    tuned: int
    compiled: int
    stale: Sequence[str]
    unused: Mapping[str, str]
    earlier_in: str | None
    stale_profile: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class InForce:
    """A recipe, for the project in its folder. The launcher keeps its notes in `folder`."""

    def __init__(self, recipe: Recipe, host: Toolchain, folder: Path, risky: bool) -> None:
        self._recipe, self._root = recipe, Path(recipe.settings.folder)
        scripts = scripts_for(recipe, host, self._root, risky)
        self._sources = [each.region.file or "" for each in scripts.modules]
        self._applied = applied = Applied(folder, scripts.for_applying())
        self.variables = {"PHASEWRIGHT_LAUNCH": str(applied.script), "LLVM_BIN": str(host.bindir)}
        if footprint := recipe.footprint:  # the tree may have been built without the recipe
            # One that was left alone may be due now: it is asked about again.
            done = [each for each in applied.entries if not each.has]
            outputs = {(self._root / file.output).resolve() for file in footprint.files}
            is_whole = len({each.number for each in done}) == len(footprint.files + footprint.joins)
            linked = () if is_whole else (self._root / each for each in footprint.linked)
            due = (*outputs - {Path(each.path) for each in done}, *linked)
            outdate(path for path in due if path.resolve().is_relative_to(self._root))

    def outcome(self, status: int) -> Application:
        new = self._applied.read_launcher()
        entries, footprint = (
            {each.number: each for each in self._applied.entries},
            self._recipe.footprint,
        )
        files, joins = (footprint.files, footprint.joins) if footprint else ((), ())
        names, unused = [*self._sources, *(each.output for each in joins)], {}
        for number, name in enumerate(names):
            if number not in entries and number >= len(self._sources):
                unused[name] = "this command did not link it"
            elif number not in entries:
                gone = not (self._root / name).exists()
                unused[name] = (
                    "there is no such file" if gone else "this command did not compile it"
                )
            elif has := entries[number].has:
                unused[name] = f"it has {has}"
        stale = [
            name
            for number, (name, code) in enumerate(
                zip(names, (e.code for e in files + joins), strict=False)
            )
            if code and number in entries and not (entries[number].code or code).startswith(code)
        ]
        tuned = {
            each for each in entries.values() if each.code and each.number < len(self._sources)
        }
        earlier = [Path(each.path).parent for each in tuned - set(new)]
        counts = len(self._sources), len(tuned), len(tuned) - len(earlier)
        folder = os.path.relpath(os.path.commonpath(earlier)) if earlier else None
        outdated = sorted(names[each.number] for each in tuned if each.outdated)
        return Application(status, *counts, stale, unused, folder, outdated)


def apply(
    recipe: str | Path,
    command: str | Sequence[str],
    *,
    llvm: Llvm = None,
    risky: bool = False,
    quiet_stdout: bool = False,
) -> Application:
    """`command` is a list of words, or text for the shell. It runs in the working folder.

    With `quiet_stdout`, all that it prints goes to standard error.
    """
    stored = _for_this_checkout(Recipe.read(user_path(str(recipe))))
    words = ["sh", "-c", command] if isinstance(command, str) else list(command)
    if not words:
        raise InputError("name the build's command, as in: phasewright apply RECIPE -- make")
    with about("llvm"):
        host = find_toolchain(llvm or stored.llvm)
    with _own_folder(stored.settings.folder) as folder:
        in_force = InForce(stored, host, folder, risky)
        if stored.assignment.level is OWN:
            return in_force.outcome(_run(words, os.environ, quiet_stdout))
        with intercepting(host, {**os.environ, **in_force.variables}) as environment:
            return in_force.outcome(_run(words, environment, quiet_stdout))


def _for_this_checkout(recipe: Recipe) -> Recipe:
    """It leads to the project that it was exported from, and the build may be of another copy."""
    here, home = Path.cwd(), Path(recipe.settings.folder)
    files = recipe.footprint.files if recipe.footprint else ()
    sources = [file.source for file in files if not Path(file.source).is_absolute()]
    for folder in (*[home] * here.is_relative_to(home), here, *here.parents):
        if 2 * sum((folder / each).exists() for each in sources) > len(sources):
            return replace(recipe, settings=recipe.settings.changed(folder=str(folder)))
    return recipe


@contextmanager
def _own_folder(project: str) -> Iterator[Path]:
    name = f"applied-{sha256(os.fsencode(project)).hexdigest()[:12]}"
    with lock_file(name) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise MachineError(f"another phasewright apply is building {project}") from None
        yield entry_path(name)


def _run(words: Sequence[str], environment: Mapping[str, str], quiet_stdout: bool) -> int:
    try:
        # Make passes its job server on in open files.
        stdout = sys.stderr if quiet_stdout else None
        done = subprocess.run(words, env=environment, stdout=stdout, close_fds=False)
    except OSError as error:
        raise InputError(f"cannot start {words[0]}: {str(error.strerror).lower()}") from None
    return done.returncode if done.returncode >= 0 else 128 - done.returncode
