"""Single, named changes to a candidate, whose effects can be remembered from program to program."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ..graphs import Candidate, PhaseOrder
from .space import SearchSpace


@dataclass(frozen=True, slots=True)
class Tweak:
    """It sets `options`, or takes out every use of a phase, or takes over the order of a `seed`."""

    name: str
    options: Mapping[str, str] = field(default_factory=dict, compare=False)
    without: str | None = None
    seed: Candidate | None = None

    def applied(self, candidate: Candidate) -> Candidate:
        order = (self.seed or candidate).order
        order = PhaseOrder(phase for phase in order if phase.name != self.without)
        return candidate.with_order(order).with_options(self.options)


def kind_of(name: str) -> str:
    """A tweak's name, without the call or the loop that it is for."""
    what, colon, _ = name.partition(":")
    return f"{what}={name.rpartition('=')[2]}" if colon else name


def tweaks_of(start: Candidate, space: SearchSpace) -> Iterator[Tweak]:
    for knob, choices in space.knobs.items():
        yield from (Tweak(f"{knob}={choice[knob]}", choice) for choice in choices)
    for name in filter(space.is_useful, dict.fromkeys(start.order.names)):
        yield Tweak(f"without {name}", without=name)
    for seed in (seed for seed in space.seeds if seed.frontend is not start.frontend):
        yield Tweak(f"as {seed.frontend}", seed.options, seed=seed)


def differences(start: Candidate, candidate: Candidate) -> list[str]:
    """In words, with the phases that it lacks or has more of, and not their places."""
    before, after = set(start.order.names), set(candidate.order.names)
    said = [f"{k}={v}" for k, v in candidate.options.items() if start.options.get(k) != v]
    said += (f"without {name}" for name in sorted(before - after))
    if PhaseOrder(phase for phase in start.order if phase.name in after) != candidate.order:
        said.append(f"its own order of {len(candidate.order)} phases")
    return said
