"""What a search takes over from an earlier result."""

import logging
from collections.abc import Iterable
from dataclasses import replace

from ...evaluator.measure.confirmation import LEAST_GAIN
from ...evaluator.project.regions import PROGRAM, Assignment, Region
from ...graphs import Candidate
from ...operators import SearchSpace
from .slot import Slot

log = logging.getLogger(__name__)


def inherited_orders(slot: Slot, earlier: Assignment | None) -> dict[str, Candidate]:
    """The orders of an earlier result that are still right, and no loss."""
    regions = [module.region for module in slot.suite.builders[0].graph.tunable]
    return _inherited(slot, earlier, regions, "that file is no longer tuned")


def inherited_functions(slot: Slot, earlier: Assignment | None) -> dict[str, Candidate]:
    return _inherited(slot, earlier, slot.others.functions, "it is not a hot function now")


def _inherited(
    slot: Slot, earlier: Assignment | None, regions: Iterable[Region], else_why: str
) -> dict[str, Candidate]:
    suite, plain, named = slot.suite, slot.others, {str(each): each for each in regions}
    orders = earlier.parts if earlier else {}
    for name in orders.keys() - named.keys():
        log.info("The earlier order of %s is not used: %s", name, else_why)
    if not (orders := {name: order for name, order in orders.items() if name in named}):
        return {}
    slot.stage("trying the earlier result")
    each = [plain.with_order(named[name], order) for name, order in orders.items()]
    base, *found = suite.side_by_side([plain, *each])
    objective, kept = suite.objectives[0], {}
    most = base.metrics[objective] * (1 if objective.exact else LEAST_GAIN)
    for (file, order), outcome in zip(orders.items(), found, strict=True):
        if outcome.ok and outcome.metrics[objective] <= most:
            kept[file] = order
        else:
            log.info("The earlier order of %s is dropped: %s", file, outcome.message or "no gain")
    return kept


def earlier_order(earlier: Assignment | None, region: Region) -> Candidate | None:
    """The whole program takes the first, if the earlier result had one for each file."""
    orders = earlier.orders if earlier else {}
    first = next(iter(orders.values()), None) if region == PROGRAM else None
    own = earlier.parts.get(str(region)) if earlier else None
    return own or orders.get(PROGRAM) or first


def starting_from(space: SearchSpace, order: Candidate | None) -> SearchSpace:
    is_usable = order and not space.genes and space.admits(order.order)
    return replace(space, seeds=[order, *space.seeds]) if order and is_usable else space
