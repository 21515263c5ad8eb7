"""Try a short order on all functions at once, and keep it for those that it makes smaller."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random

from ...graphs import Candidate, Phase, PhaseOrder, TouchUp
from .climb import Climb, Measured, Trying

_LONGEST = 5
_WITH_AN_OPTION, _FROM_A_WINNER = 0.35, 0.3
_MOST_KEPT = 4  # of a round: every build with them pays for each
_PATIENCE = 12  # rounds without a gain
_CLEAR_GAIN = 4  # bytes. A smaller one is easily lost to the outliner.


def try_attributes(climb: Climb) -> Trying[None]:
    """Each on all functions first, since some call a routine that only many uses pay for."""
    steps = [TouchUp(PhaseOrder(), each) for each in climb.interior.attributes]
    yield from climb.tried(_followed(climb.best, [step]) for step in steps[:1])
    yield from _round(climb, steps)


def try_touch_ups(climb: Climb, rng: Random) -> Trying[None]:
    phases, winners = list(climb.interior.phases), list[TouchUp]()
    gains, uses, idle = Counter[Phase](), Counter[Phase](), 0
    while phases and idle < _PATIENCE:
        hope = gains.total() / (uses.total() or 1) or 1
        weights = {each: (gains[each] + 3 * hope) / (uses[each] + 3) for each in phases}
        steps = [_drawn(climb, weights, winners, rng) for _ in range(climb.width)]
        before = climb.measured
        saved, wrong = yield from _round(climb, steps)
        for step, gain in saved.items():
            winners += [step] * (gain >= 2 * _CLEAR_GAIN)
            uses.update(set(step.order))
            gains.update(dict.fromkeys(step.order, gain))
        phases = [each for each in phases if each not in wrong]
        winners = [each for each in winners if wrong.isdisjoint(each.order)]
        idle = 0 if climb.measured.rank < before.rank else idle + 1


def _drawn(
    climb: Climb, weights: Mapping[Phase, float], winners: Sequence[TouchUp], rng: Random
) -> TouchUp:
    interior = climb.interior
    phases = rng.choices(list(weights), list(weights.values()), k=rng.randint(1, _LONGEST))
    if winners and rng.random() < _FROM_A_WINNER:
        earlier = list(rng.choice(winners).order)
        place = rng.randint(0, len(earlier))
        phases = [*earlier[:place], phases[0], *earlier[place + rng.randint(0, 1) :]][-_LONGEST:]
    options = [each for phase in phases for each in interior.phase_options.get(phase.name, ())]
    has_one = options and rng.random() < _WITH_AN_OPTION
    return TouchUp(PhaseOrder(phases), rng.choice(options) if has_one else {})


def _round(climb: Climb, steps: Sequence[TouchUp]) -> Trying[tuple[dict[TouchUp, int], set[Phase]]]:
    """Returns the bytes that each step saves by itself, and the phases that break the program."""
    base = climb.best
    before, found = yield from climb.probed(_followed(base, [step]) for step in steps)
    saved = {step: _saved(before, after) for step, after in zip(steps, found, strict=True)}
    choices, wrong = [list(_shared_out(saved, least)) for least in (1, _CLEAR_GAIN)], set[Phase]()
    yield from climb.tried(_followed(base, each) for each in choices if each)
    if climb.best == base:  # one of them may be wrong, or may spoil what the outliner shared
        yield from climb.tried(_followed(base, [step]) for step in choices[1])
        for step in (each for each in choices[1] if climb.failed(_followed(base, [each]))):
            saved[replace(step, functions=())] = {}
            alone = {p: _followed(base, [replace(step, order=PhaseOrder([p]))]) for p in step.order}
            yield from climb.tried(alone.values())
            wrong |= {phase for phase, each in alone.items() if climb.failed(each)}
    return {step: sum(own.values()) for step, own in saved.items()}, wrong


def _saved(before: Measured, after: Measured) -> dict[str, int]:
    sizes = (
        (name, size - after.functions.get(name, size)) for name, size in before.functions.items()
    )
    return {name: gain for name, gain in sizes if gain > 0}


def _shared_out(saved: Mapping[TouchUp, Mapping[str, int]], least: int) -> Iterator[TouchUp]:
    """The few steps that save the most together. A function gets the one that is best for it."""
    best, chosen = dict[str, tuple[int, TouchUp]](), list[TouchUp]()

    def more(step: TouchUp) -> dict[str, int]:
        own = ((n, gain - best.get(n, (0,))[0]) for n, gain in saved[step].items() if gain >= least)
        return {name: gain for name, gain in own if gain > 0}

    while saved and len(chosen) < _MOST_KEPT:
        step = max(saved, key=lambda each: sum(more(each).values()))
        if sum((added := more(step)).values()) < _CLEAR_GAIN:
            break
        best |= {name: (saved[step][name], step) for name in added}
        chosen.append(step)
    for step in chosen:
        if functions := sorted(name for name in best if best[name][1] == step):
            yield replace(step, functions=tuple(functions))


def _followed(base: Candidate, steps: Sequence[TouchUp]) -> Candidate:
    return replace(base, touch_ups=(*base.touch_ups, *steps))
