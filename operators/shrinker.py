"""Cut a candidate down to what matters."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial

from ..graphs import Candidate, Phase

Holds = Callable[[Sequence[Candidate]], Sequence[bool]]
"""Whether each candidate is still good enough. It may try them all at once."""

_Cut = Callable[[Candidate], Candidate]

# Fixed, so that the result does not depend on the cores. More would mostly be tried twice.
_AT_ONCE = 2


def shrink(candidate: Candidate, holds: Holds) -> Candidate:
    """Drop touch-ups, options, phases and parameters for as long as `holds` stays true.

    No single phase can be removed from the result.
    """
    places = reversed(range(len(candidate.touch_ups)))
    candidate = _apply(candidate, (partial(_without_touch_up, place) for place in places), holds)
    candidate = _drop_phases(candidate, holds)
    cuts: list[_Cut] = [partial(_without_option, name) for name in candidate.options]
    cuts += [partial(_plain, i) for i, phase in enumerate(candidate.order) if phase.parameters]
    candidate = _apply(candidate, cuts, holds)
    while (shorter := _drop_phases(candidate, holds)) != candidate:
        candidate = shorter
    return candidate


def _drop_phases(candidate: Candidate, holds: Holds) -> Candidate:
    # From the end, so that one cut does not move the places of those to come.
    places = reversed(range(len(candidate.order)))
    return _apply(candidate, (partial(_without_phase, place) for place in places), holds)


def _apply(candidate: Candidate, cuts: Iterable[_Cut], holds: Holds) -> Candidate:
    """Make each cut that holds. Two that hold apart may not together, so the second waits."""
    waiting = deque(cuts)
    while waiting:
        tried = [waiting.popleft() for _ in range(min(_AT_ONCE, len(waiting)))]
        verdicts = holds([cut(candidate) for cut in tried])
        if good := [cut for cut, held in zip(tried, verdicts, strict=True) if held]:
            candidate = good[0](candidate)
            waiting.extendleft(reversed(good[1:]))
    return candidate


def _without_phase(place: int, candidate: Candidate) -> Candidate:
    return candidate.with_order(candidate.order.splice(place, place + 1))


def _without_touch_up(place: int, candidate: Candidate) -> Candidate:
    steps = candidate.touch_ups
    return replace(candidate, touch_ups=(*steps[:place], *steps[place + 1 :]))


def _plain(place: int, candidate: Candidate) -> Candidate:
    order = candidate.order
    return candidate.with_order(order.splice(place, place + 1, [Phase(order[place].name)]))


def _without_option(name: str, candidate: Candidate) -> Candidate:
    return replace(candidate, options={k: v for k, v in candidate.options.items() if k != name})
