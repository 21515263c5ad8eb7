"""Small changes to a candidate. Those that add phases follow the graph.

`mutate` is the operator: it makes several of the changes and then repairs the result.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import pairwise
from random import Random

from ..graphs import Candidate, PhaseGraph
from .knobs import turn_knobs
from .space import SearchSpace

Mutation = Callable[[Candidate, SearchSpace, Random], Candidate]

# Gives a pair that the graph has never seen a small chance.
_EPSILON = 0.002
MEAN_MUTATIONS = 7.0
_LONGEST_WALK, _LONGEST_DELETION, _LONGEST_REPEAT = 4, 6, 16


def insert_phase(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    """Pick a phase, put it where the graph says it fits, and walk on from it. Adds 1 to 3."""
    names = space.graph.phases
    [name] = rng.choices(names, [space.appeal.get(name, 1.0) for name in names])
    gaps = pairwise(["", *candidate.order.names, ""])
    fits = [_fit(space.graph, before, name, after) for before, after in gaps]
    [place] = rng.choices(range(len(fits)), fits)
    phases = space.phases(space.graph.walk(name, rng.randint(1, 3), rng), rng)
    return candidate.with_order(candidate.order.splice(place, place, phases))


def insert_walk(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    """Take a detour from one of the phases. Adds up to 4."""
    return _walk_over(candidate, space, rng, replaced=0)


def reroute(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    """Put a walk of up to 4 phases in place of as many."""
    return _walk_over(candidate, space, rng, replaced=rng.randint(1, _LONGEST_WALK))


def delete_run(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    """Remove 1 to 6 adjacent phases."""
    start, stop = _run(candidate, rng.choice((1, 2, _LONGEST_DELETION)), rng)
    return candidate.with_order(candidate.order.splice(start, stop))


def repeat_run(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    """Copy up to 16 adjacent phases to a place where the graph says they fit."""
    start, stop = _run(candidate, _LONGEST_REPEAT, rng)
    run = candidate.order[start:stop]
    if not run:
        return candidate
    fits = [space.graph.weight(name, run[0].name) + _EPSILON for name in candidate.order.names]
    [before] = rng.choices(range(len(fits)), fits)
    return candidate.with_order(candidate.order.splice(before + 1, before + 1, run))


def change_parameters(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    """Give one phase other parameters. Keeps the length."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(candidate.order.names):
        if len(space.forms(name)) > 1:
            places.setdefault(name, []).append(place)
    if not places:
        return candidate
    name = rng.choice(list(places))
    place = rng.choice(places[name])
    phase = rng.choice([form for form in space.forms(name) if form != candidate.order[place]])
    return candidate.with_order(candidate.order.splice(place, place + 1, [phase]))


def change_setting(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    """Take the front-end level, code-generation level or options of a seed. Keeps the order."""
    seed = rng.choice(space.seeds or space.bases)
    return rng.choice(
        (
            replace(candidate, frontend=seed.frontend),
            replace(candidate, codegen=seed.codegen),
            replace(candidate, options=seed.options),
        )
    )


MUTATIONS: Mapping[Mutation, float] = {
    insert_phase: 5,
    insert_walk: 2,
    reroute: 1,
    delete_run: 4,
    repeat_run: 1,
    change_parameters: 1,
    change_setting: 0.5,
    turn_knobs: 0,
}


def mutate(
    candidate: Candidate,
    space: SearchSpace,
    rng: Random,
    *,
    weights: Mapping[Mutation, float] = MUTATIONS,
    mean: float = MEAN_MUTATIONS,
) -> Candidate:
    """Apply `mean` mutations on average, as most single ones leave the code as it was."""
    while True:
        [mutation] = rng.choices(list(weights), list(weights.values()))
        candidate = _cut_to_length(mutation(candidate, space, rng), space, rng)
        if rng.random() * mean < 1:
            return space.repair(candidate, rng)


def shortened(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    """Repaired. One that is too long loses phases anywhere, and not just at its end."""
    return space.repair(_cut_to_length(candidate, space, rng), rng)


def _cut_to_length(candidate: Candidate, space: SearchSpace, rng: Random) -> Candidate:
    while len(candidate.order) > space.rules.max_length:
        candidate = delete_run(candidate, space, rng)
    return candidate


def _fit(graph: PhaseGraph, before: str, name: str, after: str) -> float:
    # A way in counts for more than a way out: phases have preconditions, and few have sequels.
    return (graph.weight(before, name) + _EPSILON) * (graph.weight(name, after) + 0.5)


def _run(candidate: Candidate, longest: int, rng: Random) -> tuple[int, int]:
    start = rng.randrange(len(candidate.order) or 1)
    return start, start + rng.randint(1, longest)


def _walk_over(candidate: Candidate, space: SearchSpace, rng: Random, replaced: int) -> Candidate:
    order = candidate.order
    if not order:
        return insert_phase(candidate, space, rng)
    place = rng.randrange(len(order))
    steps = replaced or rng.randint(1, _LONGEST_WALK)
    phases = space.phases(space.graph.walk(order[place].name, steps + 1, rng)[1:], rng)
    return candidate.with_order(order.splice(place + 1, place + 1 + replaced, phases))
