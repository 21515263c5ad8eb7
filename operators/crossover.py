"""Recombine two orders without making a pair of phases that neither had."""

from random import Random

from ..graphs import Candidate
from .space import SearchSpace


def cross_at_shared_phase(
    a: Candidate, b: Candidate, space: SearchSpace, rng: Random
) -> tuple[Candidate, Candidate]:
    """Swap the tails at a phase that both have, so each child is still a path in the graph.

    Each child keeps the settings of its head, and is repaired if it breaks a rule. Orders with
    no phase in common come back as they are.
    """
    ours, theirs = a.order.names, b.order.names
    shared = [i for i, name in enumerate(ours) if name in theirs]
    if not shared:
        return a, b
    i = rng.choice(shared)
    # Of a phase that recurs, take the use that is as far along in the other order.
    matches = (j for j, name in enumerate(theirs) if name == ours[i])
    j = min(matches, key=lambda j: abs(j / len(theirs) - i / len(ours)))
    first, second = a.order[:i] + b.order[j:], b.order[:j] + a.order[i:]
    return space.repair(a.with_order(first), rng), space.repair(b.with_order(second), rng)
