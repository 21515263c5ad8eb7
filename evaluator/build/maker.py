"""Run steps, but none that this study has run before, or that an earlier one left on the shelf."""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ..host import shelf
from ..host.tools import Caps, Command, Tools
from ..llvm.embedding import INCLUDES_A_FILE
from ..llvm.steps import Steps, in_order, written_by
from ..llvm.toolchain import Toolchain
from ..project.graph import BuildGraph
from .memo import Memo

StepsIn = Callable[[Path], Steps]
"""Gives the steps for files in a folder."""

_READ_FILES = "@", "-load", "-fplugin", "--config", "-fmodule", "-include-pch"
_MARKER = re.compile(rb'^# \d+ ".*', re.MULTILINE)


class Cost(NamedTuple):
    """Of one command: processor seconds, megabytes, and its warnings."""

    seconds: float
    peak_memory: int
    said: str


class Maker:
    """Its methods raise `Failure`. `costs` has those of all steps that it has kept."""

    def __init__(self, tools: Tools, toolchain: Toolchain, graph: BuildGraph, folder: Path) -> None:
        self.costs: list[Cost] = []
        self._tools, self._graph, self._folder = tools, graph, folder
        self._made, self._texts = Memo(), Memo()
        # A kernel compiles faster than it is looked up, and IR has no preprocessor.
        self._shelves = not (graph.harness or graph.from_ir)
        status = toolchain.clang.stat()
        self._compiler = f"{toolchain.version} {status.st_size} {status.st_mtime_ns}"

    def made(self, steps_in: StepsIn) -> bytes:
        return self.path_of(steps_in).read_bytes()

    def path_of(self, steps_in: StepsIn) -> Path:
        """It must not be changed."""
        with TemporaryDirectory(dir=self._folder) as folder:
            steps = steps_in(Path(folder))
            return self._kept(steps, folder) / steps.output.name

    def afresh(
        self, steps_in: StepsIn, sources_too: bool = True, caps: Caps | None = None
    ) -> tuple[bytes, list[Cost]]:
        """Without `sources_too`, only its own commands are run again."""
        with TemporaryDirectory(dir=self._folder) as folder:
            steps = steps_in(Path(folder))
            if not sources_too:
                self._provide(steps.needs, folder)
            due = in_order([steps]) if sources_too else [steps]
            costs = self.run((command for each in due for command in each.own), caps)
            return steps.output.read_bytes(), costs

    def compiles_in(self, all_steps_in: Iterable[StepsIn]) -> list[Callable[[], object]]:
        """Work that compiles each source of these, which may be done on several cores."""
        works: list[Callable[[], object]] = []

        def compile_one(steps: Steps, named: str) -> None:
            with TemporaryDirectory(dir=self._folder) as folder:
                self._kept(_moved(steps, named, folder), folder)

        named = str(self._folder / "any")
        for steps_in in all_steps_in:
            leaves = (each for each in in_order([steps_in(Path(named))]) if each.preprocess)
            works += (partial(compile_one, each, named) for each in leaves)
        return works

    def run(self, commands: Iterable[Command], caps: Caps | None = None) -> list[Cost]:
        costs = []
        for command in commands:
            if written := written_by(command):
                written[0].write_bytes(b"".join(os.fsencode(line) + b"\n" for line in written[1]))
            else:
                done = self._tools.run(command, caps, folder=self._graph.folder)
                costs.append(Cost(done.seconds, done.peak_memory, done.stderr))
        return costs

    def _kept(self, steps: Steps, folder: str) -> Path:
        """The folder that has its files."""
        key, lasting = self._key(steps, folder)
        lasting &= not steps.beside and bool(steps.preprocess or steps.needs)

        def make() -> Path:
            (home := self._folder / key).mkdir(exist_ok=True)
            if lasting and (shelved := shelf.fetch(key)):
                costs, _, data = shelved.partition(b"\n")
                (home / steps.output.name).write_bytes(data)
                self.costs += (Cost(*each) for each in json.loads(costs))
                return home
            self._provide(steps.needs, folder)
            self.costs += (spent := self.run(steps.own))
            for path in (steps.output, *steps.beside):
                path.rename(home / path.name)
            if lasting:
                made = (home / steps.output.name).read_bytes()
                shelf.keep(key, json.dumps(spent).encode() + b"\n" + made)
            return home

        return self._made.get(key, make)

    def _provide(self, needs: Sequence[Steps], folder: str) -> None:
        for each, home in [(each, self._kept(each, folder)) for each in needs]:
            for path in (each.output, *each.beside):
                shutil.copyfile(home / path.name, path)

    def _key(self, steps: Steps, folder: str) -> tuple[str, bool]:
        """And whether it holds for other studies too."""
        needs = [self._key(each, folder) for each in steps.needs]
        words = "\0".join(str(word) for command in steps.own for word in command)
        words = words.replace(folder, "\1")
        text = self._text(steps.preprocess) if steps.preprocess and self._shelves else ""
        if recording := self._graph.recording:
            words = words.replace(str(recording.top), "\2")
        facts = repr((self._compiler, words, text, [key for key, _ in needs]))
        is_known = self._shelves and text is not None
        return sha256(facts.encode()).hexdigest(), is_known and all(each for _, each in needs)

    def _text(self, preprocess: Command) -> str | None:
        """A hash of what a compile reads, unless it may depend on more."""

        def digest() -> str | None:
            if any(map(self._reaches_further, map(str, preprocess))):
                return None
            text = self._tools.run(preprocess, folder=self._graph.folder).stdout
            if self._graph.recording:  # each study has its copy in another place
                text = _MARKER.sub(
                    lambda line: line[0].replace(bytes(self._graph.folder), b""), text
                )
            # Plain assembly is not preprocessed, and gives no text.
            return sha256(text).hexdigest() if text and not INCLUDES_A_FILE.search(text) else None

        return self._texts.get(tuple(preprocess), digest)

    def _reaches_further(self, flag: str) -> bool:
        """To this machine's processor, or to a file that is not preprocessed."""
        name, _, value = flag.rpartition("=")
        is_option = name.startswith("-") and not name.startswith("-D")
        is_file = (
            is_option and os.access(file := self._graph.folder / value, os.R_OK) and file.is_file()
        )
        return bool(is_file or value == "native" or flag.startswith(_READ_FILES))


def _moved(steps: Steps, old: str, new: str) -> Steps:
    def moved(word: str | Path) -> str:
        return str(word).replace(old, new)

    own = [list(map(moved, command)) for command in steps.own]
    needs = [_moved(each, old, new) for each in steps.needs]
    return Steps(own, Path(moved(steps.output)), needs, preprocess=steps.preprocess)
