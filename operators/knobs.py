"""Change which of LLVM's options a candidate sets."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from ..graphs import Candidate
from .space import SearchSpace

_MEAN_TURNS = 2.5
_UNDOING = 0.06  # the chance of turning one back, for each that is set


def turn_knobs(
    candidate: Candidate, space: SearchSpace, rng: Random, examples: Sequence[Candidate] = ()
) -> Candidate:
    """Set or unset a few options, and more often as `examples` do. Keeps the order."""
    if not space.knobs:
        return candidate
    uses = Counter(option for each in examples for option in each.options.items())
    choices = [(knob, choice) for knob, own in space.knobs.items() for choice in own]
    weights = [1 + min(uses[knob, choice[knob]], 8) for knob, choice in choices]
    options = dict(candidate.options)
    while True:
        turned = [name for name in options if name in space.knobs]
        if rng.random() < _UNDOING * len(turned):
            for name in space.knobs[rng.choice(turned)][0]:
                options.pop(name, None)
        else:
            options.update(rng.choices(choices, weights)[0][1])
        if rng.random() * _MEAN_TURNS < 1:
            return replace(candidate, options=options)
