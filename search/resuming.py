"""Bring a new strategy to where a stored search stopped."""

import logging
from collections.abc import Sequence

from .protocol import Feedback, Proposal, Strategy

log = logging.getLogger(__name__)


def catch_up(
    strategy: Strategy, batches: Sequence[Sequence[Feedback]], count: int
) -> tuple[list[Feedback], list[Proposal]]:
    """Tell it the stored `batches`, which were asked for `count` at a time.

    If the last was cut short, it is not told: its feedback and its other proposals are returned.
    """
    replays = not getattr(strategy, "learns_only_from_tell", False)
    strayed, cut = False, (list[Feedback](), list[Proposal]())
    for number, batch in enumerate(batches, 1):
        last = number == len(batches)
        if replays or last:
            asked = strategy.ask(count)
            stored = [item.proposal.candidate for item in batch]
            if [proposal.candidate for proposal in asked[: len(batch)]] != stored:
                strayed = True
            elif last and len(asked) > len(batch):
                cut = list(batch), asked[len(batch) :]
                break
        strategy.tell(batch)
    if strayed:
        log.warning(
            "The strategy no longer proposes what it did: it is unseeded, or has changed. It has "
            "been told every stored trial, but will not go on as it would have."
        )
    return cut
