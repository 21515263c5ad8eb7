"""All that can be settled and checked before anything is compiled, for a new study or an old."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...evaluator.build.workbench import Workbench
from ...evaluator.errors import InputError
from ...evaluator.llvm.catalogue import load_catalogue
from ...evaluator.llvm.toolchain import Toolchain, find_toolchain
from ...evaluator.project.graph import Scope
from ...evaluator.project.regions import Assignment
from ...evaluator.settings.measurement import Placement
from ...evaluator.settings.mistakes import about
from ...operators import SearchSpace
from ...search.learning.model import Model
from ...search.protocol import COMPACT, REFINE
from ..inputs.earlier import earlier_result
from ..inputs.model_files import unpacked
from ..inputs.models import NO_MODEL, model_for, with_genes_of
from ..inputs.programs import Resolved, check_metrics, joined, recall, resolve
from ..inputs.spaces import build_space, unasked_risks
from ..inputs.strategies import Choice, Objects, learns_from
from ..records.header import Header
from ..records.settings import Budget, Inputs, Settings, overridden
from ..storage import Entry
from ..storage.entry import MODEL
from ..storage.spaces import space_from_json, space_to_json
from .provenance import changed_files, changed_setting, changed_target, changed_toolchain

_OUTPUT = ("append_csv", "labels")
# A study file may change these between runs: they are checked by what they lead to, or are free.
_FREE = {*Budget.declared(), *Placement.declared(), "folder", "llvm", "outstanding", *_OUTPUT}
# Proposals kept outstanding for each board, beyond one batch. About half need no run.
_FOR_EACH_BOARD = 8


@dataclass(frozen=True, slots=True)
class Plan:
    """`entries` are those stored so far. A new study's `programs` are yet to be combined."""

    settings: Settings
    strategy: Choice
    programs: Sequence[Resolved]
    toolchain: Toolchain
    space: SearchSpace
    model: Model | None
    entries: Sequence[Entry] = ()
    earlier: Assignment | None = None


def plan_new(settings: Settings, objects: Objects) -> Plan:
    Choice.of(settings, objects)  # a mistake in it is the first to show
    programs = resolve(Inputs.of(settings))
    check_metrics(settings, programs)
    with about("llvm"):
        toolchain = find_toolchain(settings.llvm)
    if _is_for_size(settings) and toolchain.tool("llvm-link").exists():
        programs = list(map(joined, programs))
    strategy = Choice.of(settings, objects, _suited(settings, programs))
    if settings.boards and not settings.outstanding:
        ahead = settings.batch + max(settings.batch, _FOR_EACH_BOARD * len(settings.boards))
        settings = settings.changed(outstanding=ahead)
    model = model_for(settings, learns_from(strategy.factory), load_catalogue(toolchain))
    space = _space(settings, strategy, toolchain, model)
    with about("start_from"):
        earlier = earlier_result(settings, load_catalogue(toolchain), toolchain.version)
    return Plan(settings, strategy, programs, toolchain, space, model, earlier=earlier)


def _is_for_size(settings: Settings) -> bool:
    """Genes are runs of phases that a model has learned, from files that were not joined."""
    return all(each.exact for each in settings.objectives) and not settings.genes


def _suited(settings: Settings, programs: Sequence[Resolved]) -> str | None:
    """A kernel is one function, so that a search for its size needs only an order."""
    graphs = [each.program.graph for each in programs]
    scopes = {Scope.FUNCTION, *[Scope.AUTO] * settings.objectives[0].raced}
    if all(graph.scope in scopes for graph in graphs):
        return REFINE
    are_joined = all(
        g.scope is Scope.WHOLE or (g.scope is Scope.AUTO and g.wants_lto) for g in graphs
    )
    is_usual = settings.model in (None, NO_MODEL) and not (settings.shared or settings.leave_out)
    return COMPACT if are_joined and is_usual and _is_for_size(settings) else None


def plan_for(plan: Plan, bench: Workbench) -> Plan:
    """Once the boards are known. Their processor may give the levels other phases."""
    if plan.entries:
        header = plan.entries[0].header
        _refuse(header, list(changed_target(header, plan.settings, bench.target.device)))
    elif bench.toolchain.triple != plan.toolchain.triple:
        plan = replace(
            plan, space=_space(plan.settings, plan.strategy, bench.toolchain, plan.model)
        )
    return replace(plan, toolchain=bench.toolchain)


def _space(
    settings: Settings, strategy: Choice, toolchain: Toolchain, model: Model | None
) -> SearchSpace:
    space = build_space(
        with_genes_of(model, settings), load_catalogue(toolchain), strategy.objects.graph
    )
    # Through its stored form, so that a resumed study has the very same.
    space = space_from_json(space_to_json(space))
    strategy.make(space, settings, model)
    return space


def _refuse(header: Header, changes: Sequence[str]) -> None:
    if changes:
        raise InputError(f"cannot resume '{header.study}': {'; '.join(changes)}")


def plan_resumed(entries: Sequence[Entry], given: Mapping[str, Any], objects: Objects) -> Plan:
    """`given` has the name, and may have `llvm`, `jobs`, boards and a budget."""
    entries[0].header.check_own("resumed")
    header = entries[0].header
    settings = overridden(header.settings.changed(folder=entries[0].folder), given)
    strategy = Choice.stored(header.strategy, objects)
    toolchain = find_toolchain((given.get("llvm") and settings.llvm) or header.llvm.choice)
    programs = [recall(name, each, settings.folder) for name, each in header.members.items()]
    changes = [change for each in programs for change in changed_files(header, each.program)]
    changes += [*changed_toolchain(header, toolchain), *changed_setting(header, settings)]
    _refuse(header, changes)
    space = entries[0].space
    assert space
    space = replace(space, omitted=unasked_risks(space, settings, load_catalogue(toolchain)))
    model = unpacked(kept) if (kept := entries[0].attributes.get(MODEL)) else None
    strategy.make(space, settings, model)
    return Plan(settings, strategy, programs, toolchain, space, model, entries, header.earlier)


def plan_again(entries: Sequence[Entry], settings: Settings) -> Plan:
    """Resume a study from the settings that it was started with, but for their budget."""
    entries[0].header.check_own("resumed")
    if how := "; ".join(differences(entries[0].settings, settings)):
        raise InputError(
            f"the stored study '{settings.name}' has other settings ({how}): choose another name"
        )
    place = {
        key: getattr(settings, key)
        for key in ("name", "jobs", "llvm", "folder", *_OUTPUT, *Placement.declared())
    }
    return plan_resumed(entries, place | settings.budget.to_json(), Objects())


def differences(stored: Settings, settings: Settings) -> list[str]:
    """Those that a study cannot be carried on with."""
    before, now = _meaning(stored), _meaning(settings)
    differing = (key for key in now if key not in _FREE and before[key] != now[key])
    return [
        f"{key} differs" if key == "environment" else f"{key} was {before[key]!r}, not {now[key]!r}"
        for key in differing
    ]


def _meaning(settings: Settings) -> dict[str, Any]:
    """As JSON, the same however the strategy and the objective were spelt."""
    strategy = Choice.of(settings, Objects())
    meant = {"strategy": settings.strategy.lower(), "strategy_settings": strategy.record.settings}
    return settings.to_json() | meant | {"objective": ",".join(settings.objectives)}
