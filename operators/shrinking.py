"""Cut a candidate down to what matters."""

from collections.abc import Callable
from dataclasses import replace

from ..graphs import Candidate, Phase

Holds = Callable[[Candidate], bool]


def shrink(candidate: Candidate, holds: Holds) -> Candidate:
    """Drop options, phases and parameters for as long as `holds` stays true.

    No single phase can be removed from the result.
    """
    for name in list(candidate.options):
        options = {key: value for key, value in candidate.options.items() if key != name}
        candidate = _first(replace(candidate, options=options), candidate, holds)
    candidate = _drop_phases(candidate, holds)
    for place, phase in enumerate(candidate.order):
        if phase.parameters:
            plain = candidate.order.splice(place, place + 1, [Phase(phase.name)])
            candidate = _first(candidate.with_order(plain), candidate, holds)
    while (shorter := _drop_phases(candidate, holds)) != candidate:
        candidate = shorter
    return candidate


def _first(wanted: Candidate, otherwise: Candidate, holds: Holds) -> Candidate:
    return wanted if holds(wanted) else otherwise


def _drop_phases(candidate: Candidate, holds: Holds) -> Candidate:
    """One sweep from the end. Idle phases come in runs, so each success doubles the bite."""
    stop, bite = len(candidate.order), 1
    while stop > 0:
        start = max(0, stop - bite)
        shorter = candidate.with_order(candidate.order.splice(start, stop))
        if holds(shorter):
            candidate, stop, bite = shorter, start, bite * 2
        elif stop - start > 1:
            bite = (stop - start) // 2
        else:
            stop -= 1
    return candidate
