"""Decide what gets an order, and which standard build the search starts from."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...evaluator.build.cuts import HotFunction, plan_cuts, prepare_cuts
from ...evaluator.errors import InputError
from ...evaluator.measure.hotspots import file_shares, function_shares
from ...evaluator.measure.levels import ranked_levels
from ...evaluator.measure.suite import Suite
from ...evaluator.outcome import Failure
from ...evaluator.project.graph import Scope
from ...evaluator.project.regions import Assignment, Region
from ...evaluator.project.standards import Standard, has_lto, level_of
from ..records.turns import Turns
from .head_start import inherited_functions, inherited_orders
from .slot import Slot

log = logging.getLogger(__name__)

_MOST_FUNCTIONS, _LEAST_SHARE, _ENOUGH = 6, 0.04, 0.92
_TOO_FLAT = 0.25  # if the hot functions have less of the time, they are not worth cutting out
_MOST_NAMED = 6
# Its code then lies in cache lines just as it was measured, whatever is linked before it.
_ALIGNED = {"align-all-functions": "6"}


def planned_turns(slot: Slot, earlier: Assignment | None, together: bool) -> Turns:
    """Without shares, one search serves the whole program. So it is if files go `together`."""
    suite, graphs = slot.suite, [builder.graph for builder in slot.suite.builders]
    scopes, alone = {graph.scope for graph in graphs}, len(graphs) == len(suite.objectives) == 1
    asked = Scope.FUNCTION in scopes
    if asked and not alone:
        raise InputError("--scope function takes one objective, and programs that are not --shared")
    is_firmware = any(each.commands.is_firmware for each in suite.builders)
    if asked and is_firmware:
        raise InputError("the functions of firmware are not cut out: leave out --scope function")
    is_timed = suite.objectives[0].raced and not is_firmware
    by_function = alone and (asked or (Scope.AUTO in scopes and is_timed))
    if by_function and (turns := _by_function(slot, earlier, asked)):
        return turns
    joins = graphs[0].wants_lto and any(
        map(has_lto, ranked_levels(suite.levels, suite.objectives[0]))
    )
    if Scope.WHOLE in scopes and graphs[0].command and not joins:
        raise InputError(f"{suite.name} has no build with LTO that works: take another --scope")
    # Code is smallest as one module, even where the standard builds do not show that.
    suits = has_lto(suite.best()) or suite.objectives[0].exact or is_firmware
    if joins and (Scope.WHOLE in scopes or (Scope.AUTO in scopes and suits)):
        return Turns(suite.best_by_clang(lto=True))
    standard = _best_without_lto(suite)
    several = (g for g in graphs if g.scope not in (Scope.ALL, Scope.WHOLE) and len(g.tunable) > 1)
    if not any(several) or together:
        return Turns(standard)
    if not alone:
        log.info("With several objectives or shared programs, all files get the same order")
        return Turns(standard)
    slot.stage("profiling")
    shares = file_shares(suite.evaluators[suite.name], suite.best_by_clang(lto=False))
    inherited = inherited_orders(replace(slot, others=Assignment(standard)), earlier)
    return _announced(Turns(standard, shares, inherited=inherited))


def _best_without_lto(suite: Suite) -> Standard:
    ranked = ranked_levels(suite.levels, suite.objectives[0])
    return next((each for each in ranked if not has_lto(each)), suite.best_by_clang(lto=False))


def _by_function(slot: Slot, earlier: Assignment | None, asked: bool) -> Turns | None:
    suite = slot.suite
    evaluator, standard = suite.evaluators[suite.name], suite.best_by_clang()
    bench, builder = suite.bench, evaluator.builder
    slot.stage("profiling")
    hot = _hottest(function_shares(evaluator, standard))
    if not asked and sum(hot.values()) < _TOO_FLAT:
        log.info("No few functions hold much of the time, so larger parts are tuned")
        return None
    slot.stage("cutting out the hot functions")
    start = builder.commands.genome(level_of(standard))
    start = start.with_options(_ALIGNED if suite.objectives[0].raced else {})
    try:
        functions = plan_cuts(bench, builder, standard, hot, start)
        turns = Turns(standard, _shares_of(functions), functions=tuple(functions), start=start)
        prepare_cuts(bench, builder, turns.assignment())
        [outcome] = suite.evaluate([turns.assignment()])
        cause = outcome.message if functions else "none of the hot ones is in its IR"
    except Failure as failure:
        cause = str(failure)
    if cause and asked:
        raise InputError(f"the functions of {suite.name} cannot be cut out: {cause}")
    if cause:
        log.warning("Tuning larger parts, since the hot functions cannot be cut out: %s", cause)
        return None
    objective = suite.objectives[0]
    kept = suite.levels[standard].metrics[objective] / outcome.metrics[objective]
    log.info("Cut apart, the build measures %.3fx against %s", kept, standard.flag)
    inherited = inherited_functions(replace(slot, others=turns.assignment()), earlier)
    return _announced(replace(turns, inherited=inherited))


def _hottest(shares: Mapping[Region, float]) -> dict[Region, float]:
    hot: dict[Region, float] = {}
    for region, share in shares.items():
        has_room = len(hot) < _MOST_FUNCTIONS and sum(hot.values()) < _ENOUGH
        if region.function and has_room and (share >= _LEAST_SHARE or not hot):
            hot[region] = share
    return hot


def _shares_of(functions: Sequence[HotFunction]) -> dict[str, float]:
    return {str(each.region): each.share for each in functions}


def _announced(turns: Turns) -> Turns:
    hot = [f"{region} ({turns.shares[str(region)]:.0%})" for region in turns.hot]
    more = f" and {len(hot) - _MOST_NAMED} more" * (len(hot) > _MOST_NAMED)
    log.info("Tuning %s%s", ", ".join(hot[:_MOST_NAMED]), more)
    return turns
