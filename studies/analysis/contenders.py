"""Group stored studies into contenders: those that differ only in seed are repeats of one."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from ...evaluator.settings.measurement import Placement
from ..records.codec import encode
from ..records.names import numbered
from .facts import facts_of
from .searches import StoredSearch, StoredStudy

_REPEATING = re.compile(r",(seed|programs)=[^,]*")
_INCIDENTAL = ("seed", "programs", "folder", "llvm", "strategy_settings", *Placement.declared())


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    studies: Sequence[StoredStudy]

    @cached_property
    def runs(self) -> dict[str, list[StoredSearch]]:
        """For each program, its repeats."""
        found: dict[str, list[StoredSearch]] = {}
        for run in (run for study in self.studies for run in study.runs):
            found.setdefault(run.program, []).append(run)
        return found

    @cached_property
    def finished(self) -> dict[str, list[StoredSearch]]:
        """The same, of those with a result for their study's budget."""
        late = {run for s in self.studies for run in s.runs if run.program in s.unfinished}
        found = {name: [run for run in runs if run not in late] for name, runs in self.runs.items()}
        return {name: runs for name, runs in found.items() if runs}


def contenders_of(named: Sequence[Sequence[StoredStudy]], names: Sequence[str]) -> list[Contender]:
    """`named` has the studies that each of `names` stands for."""
    groups: dict[str, list[StoredStudy]] = {}
    for study in dict.fromkeys(study for studies in named for study in studies):
        groups.setdefault(_identity(study), []).append(study)
    members = list(groups.values())
    labels = _shortened([_REPEATING.sub("", studies[0].name) for studies in members])
    if len(members) == 1 and len(named) > 1:  # the user sets one thing against itself
        members, labels = [list(studies) for studies in named], list(names)
    found: dict[str, Contender] = {}
    for label, studies in zip(labels, members, strict=True):
        name = next(name for name in numbered(label) if name not in found)
        found[name] = Contender(name, studies)
    return list(found.values())


def _identity(study: StoredStudy) -> str:
    header = study.first.header
    if _REPEATING.search(study.name) or study.first.header.imported:
        return _REPEATING.sub("", study.name)
    settings = {k: v for k, v in header.settings.to_json().items() if k not in _INCIDENTAL}
    facts = [fact.text for fact in facts_of(study.first).values()]
    return json.dumps([settings | {"strategy": encode(header.strategy)}, facts], sort_keys=True)


def _shortened(names: Sequence[str]) -> list[str]:
    """Without the parts that all share, which in a sweep leaves the swept values."""
    parts = [name.split(",") for name in names]
    columns = zip(*(each[:-1] for each in parts), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns))) if names[1:] else 0
    return [",".join(p.removeprefix("strategy=") for p in each[shared:]) for each in parts]
