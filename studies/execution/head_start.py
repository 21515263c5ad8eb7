"""What a search takes over from an earlier result."""

import logging
from dataclasses import replace

from ...evaluator.measure.confirmation import LEAST_GAIN
from ...evaluator.project.regions import PROGRAM, Assignment, Region
from ...graphs import Candidate
from ...operators import SearchSpace
from .slot import Slot

log = logging.getLogger(__name__)


def inherited_orders(slot: Slot, earlier: Assignment | None) -> dict[str, Candidate]:
    """The orders of an earlier result that are still right, and no loss."""
    suite, plain = slot.suite, slot.others
    files = {module.region.file for module in suite.builders[0].graph.tunable}
    orders = earlier.files if earlier else {}
    for file in orders.keys() - files:
        log.info("The earlier order of %s is not used: that file is no longer tuned", file)
    if not (orders := {file: order for file, order in orders.items() if file in files}):
        return {}
    slot.stage("trying the earlier result")
    each = [plain.with_order(Region(file), order) for file, order in orders.items()]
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
    return orders.get(region) or orders.get(PROGRAM) or first


def starting_from(space: SearchSpace, order: Candidate | None) -> SearchSpace:
    is_usable = order and not space.genes and space.admits(order.order)
    return replace(space, seeds=[order, *space.seeds]) if order and is_usable else space
