"""Change what is the same for all functions: the options, and the order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import islice, zip_longest
from random import Random

from ...graphs import Candidate, PhaseOrder
from ...operators import SearchSpace, mutate
from ...operators.interior import Options
from ...operators.tweaks import tweaks_of
from .climb import Climb, Trying

Change = Callable[[Candidate], Candidate]

# They often trade size for speed, or undo what the code generator could have shared.
_DOUBTFUL = "licm", "indvars", "gvn", "jump-threading", "early-cse", "reassociate", "loop-rotate"
_OPTIONS_FOR_EACH_OTHER = 4
_MUTANTS, _MUTATIONS, _MOST_MISSES = 4, 3, 2000


def changes_in(space: SearchSpace, start: Candidate) -> list[Change]:
    """The likeliest first."""
    if not (interior := space.interior):
        return [each.applied for each in tweaks_of(start, space)]
    others = {
        e.without or e.name: e.applied for e in tweaks_of(start, space) if not e.options or e.seed
    }
    orders: list[Change] = [partial(_ended, ending) for ending in interior.endings]
    orders += (others.pop(name) for name in _DOUBTFUL if name in others)
    options, step = [partial(_toggled, each) for each in interior.options], _OPTIONS_FOR_EACH_OTHER
    groups = (options[at : at + step] for at in range(0, len(options), step))
    mixed = [
        c for group, order in zip_longest(groups, orders) for c in (*(group or ()), order) if c
    ]
    return [*mixed, *others.values()]


def try_changes(
    climb: Climb, space: SearchSpace, changes: Sequence[Change], until: float
) -> Trying[list[Change]]:
    """Each alone, and then those that gain together. Returns them by how near they came."""
    values, waiting = dict[Change, float](), list(changes)
    while waiting and not climb.has_used(until):
        base, before = climb.best, climb.measured
        usable = {
            c: made for c in waiting if (made := c(base)) != base and space.admits(made.order)
        }
        waiting, some = list(usable)[climb.width :], list(usable)[: climb.width]
        found = dict(zip(some, (yield from climb.tried(usable[c] for c in some)), strict=True))
        values |= {
            c: each.value / before.value for c, each in found.items() if each.rank != before.rank
        }
        good = sorted((c for c in some if found[c].rank < before.rank), key=lambda c: found[c].rank)
        yield from climb.tried(each for each in _together(base, good) if space.admits(each.order))
    return sorted(values, key=lambda change: abs(values[change] - 1))


def try_mutations(climb: Climb, space: SearchSpace, rng: Random, until: float) -> Trying[None]:
    """Of the order alone, where the space has an interior: its options have had their turn."""
    orders = replace(space, knobs={}) if space.interior else space

    def mutant() -> Candidate:
        made = mutate(climb.best, orders, rng, mean=_MUTATIONS)
        return climb.best.with_order(made.order) if space.interior else made

    while not climb.has_used(until):
        mutants = filter(climb.is_new, (mutant() for _ in range(_MOST_MISSES)))
        if not (new := list(islice(mutants, _MUTANTS))):
            return
        yield from climb.tried(new)


def _together(base: Candidate, good: Sequence[Change]) -> Iterator[Candidate]:
    """Of two for one option, the better counts."""
    for count in dict.fromkeys((len(good), len(good) * 2 // 3, 2)):
        if 2 <= count <= len(good):
            yield reduce(lambda candidate, change: change(candidate), good[:count][::-1], base)


def _toggled(options: Options, candidate: Candidate) -> Candidate:
    """With them, or without if it has them: later changes may have taken their gain away."""
    if options.items() <= candidate.options.items():
        return replace(
            candidate, options={k: v for k, v in candidate.options.items() if k not in options}
        )
    return candidate.with_options(options)


def _ended(ending: PhaseOrder, candidate: Candidate) -> Candidate:
    return candidate.with_order(candidate.order + ending)
