"""One stored search. Everything in it is JSON, and reading it runs nothing."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...evaluator.files import shown_path
from ...evaluator.outcome import Outcome
from ...evaluator.project.moves import FolderMove
from ...evaluator.project.standards import Standard
from ...operators import SearchSpace
from ..records.codec import decode
from ..records.header import Header
from ..records.results import Result
from ..records.settings import Settings
from ..records.turns import Turns
from .migrations import STUDY_FORMAT, current_result, current_turns
from .spaces import space_from_json

HEADER, SPACE, RESULT, COMPARISON = "phasewright", "space", "result", "comparison"
MODEL, TURNS = "model", "turns"


@dataclass(frozen=True)
class Entry:
    """One Optuna study, without its trials: the search of one program, or of all at once.

    `file` is where its storage is now, if that is a file.
    """

    id: int
    attributes: Mapping[str, Any]
    file: Path | None = None

    @cached_property
    def header(self) -> Header:
        return decode(Header, self.attributes[HEADER], "the study")

    @property
    def is_current(self) -> bool:
        """Whether it is stored in today's format."""
        return bool(self.attributes[HEADER]["format"] == STUDY_FORMAT)

    @property
    def program(self) -> str:
        return self.header.program

    @property
    def settings(self) -> Settings:
        return self.header.settings

    @cached_property
    def folder(self) -> str:
        """Where its programs are now. They follow a storage that was copied or moved with them."""
        old = Path(self.settings.folder)
        if self.file and (then := self._stored_at(old, self.file)) and then != self.file:
            move = FolderMove(
                old, Path(os.path.normpath(self.file.parent / shown_path(old, then.parent)))
            )
            words = (w for each in self.header.members.values() for w in each.inputs["programs"])
            if all((move.new / move.applied(word)).exists() for word in words if "/" in word):
                return str(move.new)
        return str(old if old.is_dir() else Path.cwd())

    def _stored_at(self, folder: Path, file: Path) -> Path | None:
        """A study that does not say is taken to have been in its folder, as by default."""
        if stored := self.header.stored_at:
            return Path(stored)
        usual = folder / file.name
        return usual if usual.exists() or not folder.is_dir() else None

    @cached_property
    def result(self) -> Result | None:
        """It may be from before the study was extended."""
        stored = self.attributes.get(RESULT)
        return Result.from_json(current_result(stored)) if stored else None

    @cached_property
    def turns(self) -> Turns | None:
        """If its regions were searched in turn."""
        stored = self.attributes.get(TURNS)
        return decode(Turns, current_turns(stored), "the study") if stored else None

    @cached_property
    def space(self) -> SearchSpace | None:
        """A study's first entry has it, unless it was imported."""
        return space_from_json(self.attributes[SPACE]) if SPACE in self.attributes else None

    @property
    def levels(self) -> Mapping[Standard, Outcome]:
        """As they were last measured."""
        return self.result.baselines if self.result else self.header.baselines
