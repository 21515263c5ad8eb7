"""What the user asks for. Flags, study files and Python all give these, under the same names."""

import os
from collections.abc import Mapping
from dataclasses import MISSING
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeVar

from ...evaluator.files import user_path
from ...evaluator.metrics import (
    COUNTERS,
    CYCLES,
    FLASH,
    INSTRUCTIONS,
    OF_AN_IMAGE,
    SIZE,
    TIME,
    Metric,
)
from ...evaluator.project.graph import Scope
from ...evaluator.settings.constraints import Constraint
from ...evaluator.settings.group import Group, setting
from ...evaluator.settings.measurement import Limits, Method, Placement
from ...evaluator.settings.mistakes import SettingError
from ...evaluator.settings.patterns import check_patterns
from ...evaluator.settings.spelling import (
    assignments,
    command,
    llvm_options,
    lower,
    names,
    pairs,
    seconds,
    several,
    shell_words,
    some_names,
    variables,
)
from ...evaluator.targets.target import Device, is_a_board
from ...graphs import OPTIMISING_LEVELS, Level
from ...graphs.phase import MOST_PHASES
from ...polybench import Dataset
from .defaults import DEFAULT_STORAGE
from .readers import (
    check_constraints,
    check_name,
    read_genes,
    read_labels,
    read_needs,
    read_objectives,
    read_prelude,
    read_printed_patterns,
    read_starts,
)

_TRIALS, _TRIALS_FROM_EARLIER = 300, 50
_Measurement = TypeVar("_Measurement", bound="Measurement")


class Checks(Group, title="Checks"):
    """How to tell whether a program ran right."""

    outputs: tuple[str, ...] = setting(
        (), "Check it too. Repeat it.", "FILE", flag="--output-file", read=several
    )
    exit_status: int = setting(0, "Its exit status when all is well.", shown="0", ge=0, le=255)
    self_checking: bool = setting(False, "It need print nothing: its exit status tells.")
    tolerance: float = setting(0.0, "Relative, for numbers with a fraction.", ge=0, lt=1)
    absolute_tolerance: float = setting(0.0, "For those near zero.", ge=0, allow_inf_nan=False)
    ignore: tuple[str, ...] = setting(
        (), "Lines that vary. Repeat it.", "PATTERN", read=several, check=check_patterns
    )
    ignore_files: tuple[str, ...] = setting(
        (), "Written files that vary. Repeat it.", "PATTERN", flag="--ignore-file", read=several
    )
    check: str | None = setting(None, "A shell command that judges a run.", "COMMAND", read=command)


class RunSettings(Checks, title="The program"):
    """What a workload says: how to run a program, and its checks."""

    run: str | None = setting(None, "A shell command that runs it.", "COMMAND", read=command)
    args: tuple[str, ...] = setting((), "The program's arguments.", read=shell_words)
    stdin: str | None = setting(None, "Its standard input.", "FILE")
    environment: dict[str, str | None] = setting(
        dict,
        "For its runs. NAME alone is yours, and is not stored. Repeat it.",
        "NAME[=VALUE]",
        flag="--env",
        read=variables,
    )
    working_folder: str | None = setting(None, "Where it runs.", "DIR")
    inputs: tuple[str, ...] = setting(
        (), "What it reads. Repeat it.", "PATH", flag="--input", read=several
    )


class ProgramSettings(RunSettings, title="The program"):
    """What flags and a project file can both say of a program."""

    build: str | None = setting(
        None, "The project's own build command: tune what it builds.", "COMMAND", read=command
    )
    cflags: tuple[str, ...] = setting((), "Flags for every clang command.", read=shell_words)
    ldflags: tuple[str, ...] = setting((), "More flags for linking.", read=shell_words)
    scope: Scope | None = setting(
        None,
        "An order for each hot function or file, one for all files, or one for the linked bitcode.",
        read=lower,
    )
    lto: bool | None = setting(
        None, "Try link-time optimisation too.", shown="with --build, or for size"
    )
    pgo: bool | None = setting(None, "Try a profile of the runs too.", shown="with --build")
    printed: dict[str, str] = setting(
        dict,
        "A number that it prints. Repeat it.",
        "NAME=PATTERN",
        read=read_printed_patterns,
        check=check_patterns,
    )


class Inputs(ProgramSettings, title="The program"):
    """`programs` are kernel names and paths, as on the command line. Paths start at `folder`."""

    programs: tuple[str, ...] = setting(MISSING, read=several, min_length=1)
    held_out: tuple[str, ...] = setting(
        (), "A run that only judges the result. Repeat it.", "COMMAND", read=several
    )
    dataset: Dataset = setting(Dataset.SMALL, "The size of a kernel's data.", read=lower)
    strip_optnone: bool = setting(False, "Remove optnone and noinline from IR that -O0 made.")
    printed_metrics: bool = setting(False, "It prints its counters, as in the thesis.")
    folder: str = setting(os.getcwd, check=lambda folder: str(Path(folder).absolute()))


class Measurement(Limits, Method, Placement, Inputs):
    """What it takes to evaluate an order."""

    objective: tuple[Metric, ...] = setting(
        (),
        "time, size, flash or another metric. Add a size for a front.",
        "NAME",
        shown="time; flash with --target",
        read=read_objectives,
    )
    constraint: tuple[str, ...] = setting(
        (), "As in 'size <= Os'. Repeat it.", "LIMIT", read=several, check=check_constraints
    )
    llvm: str | None = setting(
        None, "LLVM 14 to 22, or a folder with clang, opt and llc.", "VERSION|DIR"
    )

    @property
    def objectives(self) -> tuple[Metric, ...]:
        usual = FLASH if self.target else CYCLES if self.printed_metrics else TIME
        return self.objective or (usual,)

    @property
    def constraints(self) -> list[Constraint]:
        return [Constraint.parse(text) for text in self.constraint]

    @property
    def wanted(self) -> list[Metric]:
        """The objectives, and the metrics that have a limit."""
        return [*self.objectives, *(each.metric for each in self.constraints)]

    def is_for_firmware(self, device: Device | None) -> bool:
        """Whether it needs anything that is made for that, when it is measured on this device."""
        asked = self.target or self.self_checking or {*self.wanted} & {*OF_AN_IMAGE}
        return bool(asked or (device and not is_a_board(device)))

    @property
    def method(self) -> Method:
        counters = self.counters or (COUNTERS if self.printed_metrics else ())
        return Method.of(self).changed(counters=counters)


class Budget(Group, title="Budget"):
    """For each program. The first to run out ends its search."""

    trials: int | None = setting(None, "Trials in all, for each program.", shown=str(_TRIALS), ge=1)
    binaries: int | None = setting(None, "Distinct binaries for each program.", ge=1)
    time: float | None = setting(
        None, "For each search, as in 10m. With --build, for all after that.", "TIME", read=seconds
    )
    patience: int | None = setting(None, "Stop after this many trials without improvement.", ge=1)

    @property
    def given(self) -> bool:
        return any(vars(self).values())


class Space(Group, title="The search space"):
    graph: str = setting("extended", "Built in, such as pure, or a file.", "FILE")
    risky: bool = setting(False, "Also use phases and knobs that can miscompile.")
    knobs: bool = setting(True, "Also search LLVM's options.")
    start: tuple[Level, ...] = setting(
        OPTIMISING_LEVELS,
        "The levels to start from, or none.",
        "LEVELS",
        shown="all",
        read=read_starts,
    )
    try_starts: bool = setting(False, "Make every strategy try those first.")
    orders: str | None = setting(None, "Orders for the strategy list.", "FILE")
    phases: tuple[str, ...] = setting((), "Use only these.", "NAMES", read=some_names)
    include: tuple[str, ...] = setting((), "Use these as well.", "NAMES", read=names)
    exclude: tuple[str, ...] = setting((), "Never use these.", "NAMES", read=names)
    genes: dict[str, tuple[str, ...]] = setting(
        dict, "A fixed run; repeat it. Or a set: paper, O3-parts.", "NAME=PHASES", read=read_genes
    )
    prelude: tuple[str, ...] | None = setting(
        None, "Run before the first gene.", "NAMES", read=read_prelude
    )
    min_length: int = setting(0, "Of an order.", shown="0", ge=0, le=MOST_PHASES)
    max_length: int | None = setting(None, "Of an order.", shown="140", ge=1, le=MOST_PHASES)
    max_distinct: int | None = setting(None, "Different phases in an order.", ge=1)
    max_repeats: int | None = setting(None, "Uses of any one phase.", ge=1)
    avoid: tuple[tuple[str, str], ...] = setting((), "Never B right after A.", "A,B", read=pairs)
    needs: dict[str, tuple[str, ...]] = setting(
        dict, "B only after A has run.", "B=A", read=read_needs
    )


class Settings(Measurement, Space, Budget):
    """A whole study."""

    start_from: str | None = setting(
        None, "Start from an earlier result.", "RECIPE|STUDY", flag="--from"
    )
    strategy: str = setting("auto", "See: phasewright list strategies", "NAME")
    strategy_settings: dict[str, Any] = setting(
        dict,
        "A setting of the strategy.",
        "NAME=VALUE",
        flag="--set",
        read=partial(assignments, example="population=24"),
    )
    model: str | None = setting(None, "For strategies that use one.", "FILE|none", shown="shipped")
    leave_out: Literal["family", "program", "none"] | None = setting(
        None, "What a program may not know.", shown="a kernel's family", read=lower
    )
    seed: int = setting(0, "Seeds the search.", shown="0", ge=0)
    same_seed: bool = setting(False, "Give every program that very seed.")
    batch: int = setting(16, "Candidates proposed at once.", ge=1, le=10_000)
    outstanding: int | None = setting(
        None, "Proposals not yet judged.", shown="a batch; more with boards", ge=1, le=100_000
    )
    shared: bool = setting(False, "Look for one order for all the programs.")
    explain: bool = setting(True, "Measure the winner without each of its phases.")
    append_csv: str | None = setting(
        None, "When done, add its rows to this results CSV of the thesis's.", "FILE"
    )
    labels: dict[str, str] = setting(
        dict,
        "toolchain, target, dataset_size or suite, for it.",
        "NAME=TEXT",
        flag="--label",
        read=read_labels,
    )
    name: str | None = setting(
        None, "The study's name.", shown="the program's", check=check_name, stored=False
    )
    storage: str = setting(
        DEFAULT_STORAGE,
        "An SQLite file, a .journal file or a postgresql:// URL.",
        "URL|PATH",
        stored=False,
    )
    jobs: int | None = setting(
        None, "Compiles at once.", shown="all cores", stored=False, ge=1, le=4096
    )

    @property
    def objectives(self) -> tuple[Metric, ...]:
        both = self.strategy.lower() == "nsga2" and not self.objective
        return (*super().objectives, *[INSTRUCTIONS if self.target else SIZE] * both)

    @property
    def method(self) -> Method:
        """The thesis's columns have each executable's size."""
        return super().method.changed(full_links=self.full_links or bool(self.append_csv))

    @property
    def budget(self) -> Budget:
        """A list of orders needs none."""
        budget = Budget.of(self)
        usual = _TRIALS_FROM_EARLIER if self.start_from else _TRIALS
        return budget if budget.given or self.lists_orders else Budget(trials=usual)

    @property
    def lists_orders(self) -> bool:
        return bool(self.orders) and self.strategy.lower() in ("auto", "list")


class Order(Group):
    """An order as the user typed it. Settings left out come from a level in it, or the defaults."""

    passes: tuple[str, ...] = setting(MISSING, read=several)
    frontend: Level | None = setting(
        None,
        "What clang emits IR at.",
        "LEVEL",
        shown="O3",
        read=lambda text: str(text).lstrip("-").capitalize(),
    )
    codegen: int | None = setting(None, "llc's level.", shown="3", ge=0, le=3)
    option: dict[str, str] = setting(
        dict, "An option for opt and llc.", "NAME=VALUE", read=llvm_options
    )


def with_programs(programs: Any, settings: Mapping[str, Any]) -> dict[str, Any]:
    """A build command is for the working folder, unless another is named."""
    if not (programs or settings.get("build")):
        raise SettingError(["programs"], "name a program, or give the project's --build and --run")
    return {**settings, "programs": programs or "."}


def flag_for(name: str, group: type[Group] = Settings) -> str:
    declared = group.declared().get(name)
    return (declared and declared.flag) or f"--{name.replace('_', '-')}"


def without_secrets(settings: Mapping[str, Any]) -> dict[str, Any]:
    """For all that leaves the storage: variables keep their names, and lose their values."""
    return {k: dict.fromkeys(v) if k == "environment" else v for k, v in settings.items()}


def check_target(target: float) -> None:
    if not 1 < target < 1e9:
        raise SettingError(["target_speedup"], f"is a speedup above 1, not {target:g}")


def overridden(settings: _Measurement, given: Mapping[str, Any]) -> _Measurement:
    """Stored settings, with those that are `given` now. A new budget replaces all of the old."""
    kept, new = settings.to_json(), {k: v for k, v in given.items() if v is not None}
    if new.keys() & Budget.declared():
        kept |= dict.fromkeys(Budget.declared())
    for key in new.keys() & {"ssh_config", "sysroot"}:
        new[key] = user_path(str(new[key]), new.get("folder", ""))
    return settings.read(kept | new)
