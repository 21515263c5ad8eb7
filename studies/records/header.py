"""What is stored of a search before its first trial."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from ...evaluator.errors import InputError
from ...evaluator.llvm.toolchain import was_used
from ...evaluator.measure.levels import Footing, ranked_levels
from ...evaluator.metrics import Metric, sampled
from ...evaluator.project.graph import Scope
from ...evaluator.project.moves import FolderMove
from ...evaluator.project.standards import OWN, Enhanced, Standard, has_pgo
from ...evaluator.targets.target import Device, is_emulated
from ...graphs import Level
from ...search.protocol import COMPACT, REFINE
from .codec import PackedProfile, StoredAssignment, StoredBudget, StoredOutcome, stored_by
from .settings import Budget, Settings
from .versions import EARLIER_RESULT, FIRMWARE, FUNCTION_SCOPE, LTO_AND_PGO, OWN_BUILD, TOUCH_UPS


@dataclass(frozen=True, slots=True)
class Member:
    """One program: the `inputs` that name it alone, and a hash of each of its `files`."""

    inputs: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    compiler_defaults: tuple[str, ...] = ()

    def inputs_in(self, folder: str) -> dict[str, Any]:
        """For a copy of it in that folder."""
        move = FolderMove(Path(self.inputs["folder"]), Path(folder))
        return {**move.throughout(self.inputs), "folder": folder}


@dataclass(frozen=True, slots=True)
class StrategyRecord:
    """`settings` has the defaults too, and `budget` is the first one: both shape the search.

    `objects` names the strategy and the sampler, if Python gave them.
    """

    name: str
    settings: dict[str, Any]
    budget: StoredBudget = field(default_factory=Budget)
    objects: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class LlvmRecord:
    version: str = ""
    bindir: str = ""
    triple: str = ""
    library: str | None = None

    @property
    def choice(self) -> str:
        """Its folder if this user knows that, or else its version."""
        if not re.fullmatch(r"\d+(\.\d+)*", self.version):
            raise InputError(f"the study is damaged: {self.version!r} is no version of LLVM")
        return self.bindir if was_used(Path(self.bindir)) else self.version


@dataclass(frozen=True, kw_only=True)
class Header:
    """Of the search of `program`, which is one of the `programs` of `study`.

    `members` are the single programs, since one search may serve several. `references` has a hash
    of the right output of this search's members. `graph` and `orders` identify the user's files.
    `imported` has the labels of an experiment that came from a results CSV of the thesis's.
    `profiles` has each member's, for PGO. `earlier` is the result that the search starts from.
    """

    study: str
    program: str
    programs: list[str]
    members: dict[str, Member]
    settings: Annotated[Settings, stored_by(Settings.read, Settings.to_json)]
    strategy: StrategyRecord
    baselines: dict[Standard, StoredOutcome] = field(default_factory=dict)
    references: dict[str, str] = field(default_factory=dict)
    profiles: dict[str, dict[Level, PackedProfile]] = field(default_factory=dict)
    taught_by: list[str] = field(default_factory=list)
    graph: dict[str, Any] | None = None
    orders: dict[str, Any] | None = None
    llvm: LlvmRecord = field(default_factory=LlvmRecord)
    board: Device | None = None
    machine: dict[str, Any] = field(default_factory=dict)
    version: str = ""
    started: str = ""
    stored_at: str | None = None
    imported: dict[str, str] | None = None
    earlier: StoredAssignment | None = None

    @property
    def requires(self) -> list[str]:
        used = {
            OWN_BUILD: OWN in self.baselines,
            EARLIER_RESULT: self.earlier,
            LTO_AND_PGO: any(isinstance(each, Enhanced) for each in self.baselines),
            FUNCTION_SCOPE: self.settings.scope is Scope.FUNCTION or self.strategy.name == REFINE,
            FIRMWARE: self.settings.is_for_firmware(self.board),
            TOUCH_UPS: self.strategy.name == COMPACT,
        }
        return [feature for feature, is_used in used.items() if is_used]

    @property
    def emulated(self) -> bool:
        return is_emulated(self.board)

    @property
    def target(self) -> str:
        """In words. Sizes do not depend on the processor."""
        if self.board:
            return str(self.board)
        timed = sampled(self.settings.objectives)
        return f"{self.machine['cpu']}, " * bool(timed) + str(self.machine["architecture"])

    @cached_property
    def best_values(self) -> dict[Metric, float]:
        """The best level's in each objective. An imported study may have none."""
        ranked = ((each, ranked_levels(self.baselines, each)) for each in self.settings.objectives)
        return {each: self.baselines[lv[0]].metrics[each] for each, lv in ranked if lv}

    def footing(self, member: str) -> Footing:
        own = {level: each.parts.get(member, each) for level, each in self.baselines.items()}
        return Footing(own, self.references[member], self.profiles.get(member, {}))

    def profile_for(self, member: str, standard: Standard) -> str | None:
        is_used = isinstance(standard, Enhanced) and has_pgo(standard)
        return self.profiles[member][Level(standard[:2])] if is_used else None

    def check_own(self, done: str) -> None:
        if self.imported:
            raise InputError(
                f"'{self.study}' was imported, without its programs: it cannot be {done}"
            )
