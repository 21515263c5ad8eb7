"""What a search for size may change inside one program, beyond its order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..graphs import Phase, PhaseOrder

Options = Mapping[str, str]


@dataclass(frozen=True, slots=True)
class Callee:
    """A function that may be inlined: its `lines` of IR, and a caller for each call of it."""

    lines: int
    callers: tuple[str, ...]
    is_always_inline: bool = False


@dataclass(frozen=True, slots=True)
class Interior:
    """`options` are for the whole program, the likeliest first, and `endings` may follow its order.

    A touch-up is made of `phases`, each of which has the `phase_options` that it heeds, or it sets
    one of the `attributes`. The options `apart` keep functions from sharing code, so that each
    has a size of its own. With the options `unforced`, always_inline no longer binds the inliner.
    """

    options: Sequence[Options] = ()
    endings: Sequence[PhaseOrder] = ()
    callees: Mapping[str, Callee] = field(default_factory=dict)
    phases: Sequence[Phase] = ()
    phase_options: Mapping[str, Sequence[Options]] = field(default_factory=dict)
    attributes: Sequence[Options] = ()
    apart: Options = field(default_factory=dict)
    unforced: Options = field(default_factory=dict)
