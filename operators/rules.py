"""Which orders a search may try."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True, slots=True)
class Rules:
    """`max_repeats` caps the uses of any one phase.

    `avoid` has pairs that may not be adjacent. In each pair of `needs`, the second phase may come
    only after the first has. With genes, the numbers count genes, and the pairs name genes or the
    phases in them.
    """

    min_length: int = 0
    max_length: int = 140
    max_distinct: int | None = None
    max_repeats: int | None = None
    avoid: tuple[tuple[str, str], ...] = ()
    needs: tuple[tuple[str, str], ...] = ()

    @property
    def only_lengths(self) -> bool:
        return not (self.max_distinct or self.max_repeats or self.avoid or self.needs)


class Prefix:
    """An order that grows a name at a time. Any rule but `min_length` holds at every step.

    `genes` has the phase names of each name that stands for several.
    """

    def __init__(self, rules: Rules, genes: Mapping[str, Sequence[str]]) -> None:
        self.names: list[str] = []
        self._rules = rules
        self._genes = genes
        self._avoid = frozenset(rules.avoid)
        self._needs: dict[str, list[str]] = {}
        for first, then in rules.needs:
            self._needs.setdefault(then, []).append(first)
        self._uses: Counter[str] = Counter()
        self._seen: set[str] = set()

    def add(self, name: str) -> None:
        self.names.append(name)
        self._uses[name] += 1
        self._seen.update((name, *self._run(name)))

    def objection(self, name: str) -> str | None:
        """Why `name` may not come next, if it may not."""
        rules, uses = self._rules, self._uses[name]
        if len(self.names) >= rules.max_length:
            return f"it is longer than {rules.max_length}"
        if rules.max_repeats and uses >= rules.max_repeats:
            return f"it repeats {name} too often"
        if rules.max_distinct and not uses and len(self._uses) >= rules.max_distinct:
            return f"it has over {rules.max_distinct} distinct phases"
        if self._avoid and (pair := self._avoided(name)):
            return "it has {} right before {}".format(*pair)
        if self._needs and (missing := self.missing(name)):
            return f"it has {name} without {missing[0]} before it"
        return None

    def allows(self, name: str) -> bool:
        return self.objection(name) is None

    def missing(self, name: str) -> list[str]:
        """What must come before `name` can."""
        run = self._run(name)
        wanted = list(self._needs.get(name, ()))
        for place, phase in enumerate(run if name in self._genes else ()):
            wanted += (first for first in self._needs.get(phase, ()) if first not in run[:place])
        return [first for first in wanted if first not in self._seen]

    def _avoided(self, name: str) -> tuple[str, str] | None:
        run = self._run(name)
        pairs = list(pairwise(run))
        for last in self.names[-1:]:
            pairs += [(a, b) for a in (last, self._run(last)[-1]) for b in (name, run[0])]
        return next((pair for pair in pairs if pair in self._avoid), None)

    def _run(self, name: str) -> Sequence[str]:
        return self._genes.get(name) or (name,)
