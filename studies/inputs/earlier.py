"""The earlier result that a study starts from."""

import logging
from contextlib import closing

from ...evaluator.errors import InputError
from ...evaluator.files import user_path
from ...evaluator.llvm.catalogue import Catalogue
from ...evaluator.llvm.knobs import with_known_options
from ...evaluator.llvm.risks import refuse_risky
from ...evaluator.project.regions import Assignment
from ..records.settings import Settings
from ..storage import Storage
from .recipe_file import Recipe

log = logging.getLogger(__name__)


def earlier_result(settings: Settings, catalogue: Catalogue, version: str) -> Assignment | None:
    """Without the orders that this LLVM cannot run, or may not."""
    if not settings.start_from:
        return None
    found, orders = _assignment(settings.start_from, settings), {}
    for region, each in found.orders.items():
        try:
            catalogue.check(candidate := with_known_options(each))
            if not settings.risky:
                refuse_risky(Assignment.everywhere(candidate), version)
            orders[region] = candidate
        except InputError as error:
            log.warning("Not starting from the order of %s: %s", region, error)
    if not found.orders:
        log.info("%s has no order to start from", settings.start_from)
    return Assignment(found.standard, orders)


def _assignment(name: str, settings: Settings) -> Assignment:
    if (path := user_path(name, settings.folder)).suffix.lower() == ".json":
        return Recipe.read(path).assignment
    with closing(Storage(settings.storage)) as storage:
        entries = storage.find(name)
    if len(entries) > 1:
        raise InputError(f"'{name}' has several programs: export the recipe of one, with --program")
    if not (result := entries[0].result):
        raise InputError(f"'{name}' has no confirmed result yet: resume it first")
    return result.build.assignment
