"""How runs are taken, beyond the defaults."""

from dataclasses import dataclass

from ..outcome import Objective


@dataclass(frozen=True, slots=True)
class Method:
    """`samples` gives every binary that many samples, where a race would drop the losers.

    `flush` megabytes are written before each timed call. `counters` are recorded for every binary.
    With `full_links`, none is spliced.
    """

    samples: int | None = None
    flush: int = 0
    core: int | None = None
    fifo: bool = False
    governor: str | None = None
    counters: tuple[Objective, ...] = ()
    full_links: bool = False
