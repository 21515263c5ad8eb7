"""Who calls whom in a module, and how often, as far as a cut needs to know."""

import re
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from .cutting import SYMBOL

_DEFINITION = re.compile(rf"^define [^@]*@({SYMBOL})(\(.*)\n((?:(?!\}}).*\n)*)", re.MULTILINE)
_CALL = re.compile(rf"@({SYMBOL})\(")
_ENTRIES = re.compile(r'^(!\d+) = !\{!"function_entry_count", i64 (\d+)', re.MULTILINE)
_ALIASED = re.compile(rf"^@.* (?:alias|ifunc) .*@({SYMBOL})", re.MULTILINE)
_FORCING = re.compile(r"^attributes (#\d+) .* alwaysinline ", re.MULTILINE)
# In lines of IR: what is inlined anywhere, what at a hot call, and the most for one piece.
_SMALL, _LARGE, _MOST_COPIED = 60, 1200, 20_000


class Definition(NamedTuple):
    """`entries` is how often it ran, if there is a profile."""

    lines: int
    calls: Counter[str]
    entries: int | None
    is_always_inline: bool


class CallGraph:
    def __init__(self, text: str) -> None:
        counts, self.functions = dict(_ENTRIES.findall(text)), dict[str, Definition]()
        forcing = set(_FORCING.findall(text))
        for name, head, body in _DEFINITION.findall(text):
            entries = counts.get("".join(re.findall(r"!prof (!\d+)", head)))
            calls, is_forced = Counter(_CALL.findall(body)), not forcing.isdisjoint(head.split())
            own = Definition(body.count("\n"), calls, entries and int(entries), is_forced)
            self.functions[name] = own
        self._aliased = set(_ALIASED.findall(text))
        self._uses = Counter(
            name for each in self.functions.values() for name in each.calls.elements()
        )

    def source_of(self, symbol: str) -> str | None:
        """The function to cut out for one in a binary, whose name may have gained an ending."""
        plain = symbol.partition(".")[0]
        alike = [name for name in self.functions if name.partition(".")[0] == plain]
        found = max(
            alike, key=lambda n: (self.functions[n].entries or 0, n == symbol), default=None
        )
        return None if found in self._aliased else found

    def inlinable(self, root: str, others: Collection[str]) -> tuple[str, ...]:
        """What the inliner may well put into it, nearest first. `others` are cut out too."""
        found, lines = [root], 0
        for caller in found:
            for name in self.functions[caller].calls:
                if name in self.functions and name not in found and self._may_inline(name, others):
                    found.append(name)
                    lines += self.functions[name].lines
            if lines > _MOST_COPIED:
                break
        return tuple(found[1:])

    def _may_inline(self, name: str, others: Collection[str]) -> bool:
        own = self.functions[name]
        if own.lines <= _SMALL or own.entries == 0:
            return own.lines <= _SMALL
        return own.lines <= _LARGE or (self._uses[name] == 1 and name not in others)
