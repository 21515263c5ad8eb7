"""Turn inlining decisions round. Those that change different functions share a trial."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from ...graphs import Candidate
from ...operators.interior import Callee
from .climb import Climb, Trying

_ANY = "*"
_LEAST_LINES = 4  # a shorter function is no larger than a call of it
_CALL, _BYTES_FOR_A_LINE = 12, 2  # about what a call takes with its arguments, and a line of IR
_MOST_GROWTH = 400  # bytes that constant arguments might still win back


class Flip(NamedTuple):
    """`loss` is what it seems to cost, in bytes."""

    loss: int
    callee: str
    caller: str
    value: str

    @property
    def name(self) -> str:
        return f"inline:{self.caller}:{self.callee}"


def try_unforcing(climb: Climb) -> Trying[None]:
    """All at once: where such functions are nested, freeing one alone may gain nothing."""
    yield from climb.tried([climb.best.with_options(climb.interior.unforced)])


def try_inlining(climb: Climb, until: float, by_caller: bool = False) -> Trying[None]:
    """For all calls of each function, or `by_caller` for those in one function."""
    callees = climb.interior.callees
    is_free = any(name in climb.best.options for name in climb.interior.unforced)
    free = {name: own for name, own in callees.items() if is_free or not own.is_always_inline}
    due = sorted(_flips(free, climb.measured.functions, by_caller))
    while due and not climb.has_used(until):
        base, standing = climb.best, climb.measured.functions.keys()
        groups, due = _packed(due, callees, standing, climb.width)
        before, found = yield from climb.probed(_flipped(base, group) for group in groups)
        gains = {
            flip: gain
            for group, after in zip(groups, found, strict=True)
            for flip in (group if before.functions and after.functions else ())
            if (gain := _gain(flip, callees, before.functions, after.functions)) > 0
        }
        good = sorted(gains, key=lambda flip: -gains[flip])
        [apart, *_] = _packed(good, callees, standing, 1)[0] or [[]]
        # In one function, the gains of two may not add up.
        choices = good, apart, good[: len(good) // 3]
        yield from climb.tried(_flipped(base, each) for each in choices if each)


def _flips(
    callees: Mapping[str, Callee], sizes: Mapping[str, int], by_caller: bool
) -> Iterator[Flip]:
    """A function with a size is still called somewhere. Any other is inlined everywhere."""
    for name, (lines, callers) in ((n, (c.lines, c.callers)) for n, c in callees.items()):
        size, calls = sizes.get(name, lines * _BYTES_FOR_A_LINE), len(callers)
        growth = (calls - 1) * size - calls * _CALL
        if by_caller:
            for caller in dict.fromkeys(callers) if name in sizes and len({*callers}) > 1 else ():
                if (loss := callers.count(caller) * (size - _CALL)) <= _MOST_GROWTH // 4:
                    yield Flip(loss, name, caller, "always")
        elif name in sizes:
            yield from [Flip(growth, name, _ANY, "always")] * (growth <= _MOST_GROWTH)
        elif lines >= _LEAST_LINES:
            # A large function costs its only caller registers and short branches.
            yield Flip(-growth - size // 8, name, _ANY, "never")


def _packed(
    flips: Sequence[Flip], callees: Mapping[str, Callee], standing: Collection[str], most: int
) -> tuple[list[list[Flip]], list[Flip]]:
    """Up to so many groups, in which no two change one function, and the flips that are left."""
    groups, taken, left = [list[Flip]() for _ in range(most)], [set[str]() for _ in range(most)], []
    for flip in flips:
        changed = _changed_by(flip, callees, standing)
        if (place := next((n for n in range(most) if taken[n].isdisjoint(changed)), None)) is None:
            left.append(flip)
        else:
            groups[place].append(flip)
            taken[place] |= changed
    return list(filter(None, groups)), left


def _changed_by(flip: Flip, callees: Mapping[str, Callee], standing: Collection[str]) -> set[str]:
    """Its function, its callers, and whatever those are inlined into."""
    callers = callees[flip.callee].callers if flip.caller == _ANY else [flip.caller]
    found = list(dict.fromkeys(callers))
    for name in found:
        if name not in standing and name in callees:
            found += (each for each in dict.fromkeys(callees[name].callers) if each not in found)
    return {flip.callee, *found}


def _gain(
    flip: Flip, callees: Mapping[str, Callee], before: Mapping[str, int], after: Mapping[str, int]
) -> int:
    changed = _changed_by(flip, callees, before.keys() & after.keys())
    # What it calls may have come or gone with it.
    moved = before.keys() ^ after.keys()
    changed |= {name for name in moved if name in callees and flip.callee in callees[name].callers}
    return sum(before.get(name, 0) - after.get(name, 0) for name in changed)


def _flipped(base: Candidate, flips: Sequence[Flip]) -> Candidate:
    return base.with_options({flip.name: flip.value for flip in flips})
