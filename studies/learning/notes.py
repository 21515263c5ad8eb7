"""What stored studies say of each program, before anything more is measured."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import median

from ...evaluator.errors import InputError
from ...evaluator.metrics import Metric
from ...evaluator.outcome import SOUND
from ...graphs import Candidate
from ...operators import SearchSpace
from ...operators.tweaks import kind_of
from ...search.learning.model import Pair, Tree, Winner
from ..inputs.models import family_of
from ..records.history import one_for_each_code
from ..records.names import numbered
from ..records.results import Trial
from ..records.turns import Turns
from ..storage import Entry, Storage

log = logging.getLogger(__name__)

_MOST_WINNERS = 3  # for each program
_FAILURES_TO_BLAME, _SHARE_TO_BLAME = 3, 0.8
_LEAST_SHARE = 0.2  # in a function with less of the time, the effect of a change drowns in noise
_DIGITS = 3


@dataclass
class Notes:
    """One program's. It is `member` in the study of `entry`, which says how to build it."""

    entry: Entry
    member: str
    found: list[tuple[float, list[Winner]]] = field(default_factory=list)
    failing: set[Pair] = field(default_factory=set)
    tree: Tree | None = None
    effects: dict[str, list[float]] = field(default_factory=dict)

    @property
    def winners(self) -> list[Winner]:
        """Of its best searches, each as it was shrunk and as it was found."""
        best = sorted(self.found, key=lambda each: -each[0])[:_MOST_WINNERS]
        return list({w.candidate: w for _, own in best[::-1] for w in own[::-1]}.values())[::-1]


class Notebook:
    """`genes` has the genes, prelude and length of the collections, if there are any."""

    def __init__(self, objective: Metric) -> None:
        self.notes: dict[str, Notes] = {}
        self.features: list[str] = []
        self.genes: dict[str, object] = {}
        self._objective = objective
        self._names: dict[tuple[str, ...], str] = {}

    def add(self, storage: Storage, entries: Sequence[Entry]) -> None:
        study, first = entries[0].header.study, entries[0]
        first.header.check_own("learned from")
        if self._objective not in first.settings.objectives:
            raise InputError(
                f"a model is for one objective, and '{study}' is not for {self._objective}"
            )
        strategy = first.header.strategy
        collects = strategy.name == "exhaustive" and strategy.settings["features"]
        if unfinished := len(first.header.programs) - sum(bool(e.result) for e in entries):
            log.warning("Passing over the %d unfinished programs of '%s'", unfinished, study)
        for entry in (entry for entry in entries if entry.result):
            trials = storage.trials(entry)
            own = [self._notes_of(entry, member) for member in entry.header.references]
            if collects and not own[1:]:
                self._adopt_genes(study, first.space)
                own[0].tree = self._tree(entry, trials)
                continue
            if entry.turns and entry.turns.functions:  # whose orders fit only those functions
                for kind, speedup in _effects(entry.turns, trials, self._objective):
                    own[0].effects.setdefault(kind, []).append(short(speedup, 4))
                continue
            taught_by = {*entry.header.taught_by, *(family_of(each.member) for each in own[1:])}
            own[0].found += self._found(entry, trials, sorted(taught_by))
            if not taught_by:
                own[0].failing.update(_failing_pairs(trials))

    def _notes_of(self, entry: Entry, member: str) -> Notes:
        """Programs with one name and other sources are different ones."""
        key = member, *entry.header.members[member].files
        if key not in self._names:
            self._names[key] = next(name for name in numbered(member) if name not in self.notes)
        return self.notes.setdefault(self._names[key], Notes(entry, member))

    def _found(
        self, entry: Entry, trials: Sequence[Trial], taught_by: list[str]
    ) -> Iterator[tuple[float, list[Winner]]]:
        """A shrunk order may lack what another program needs, so its longer form is kept too."""
        assert entry.result
        result, objective = entry.result, self._objective
        proven = [(point.build, point.confirmations[objective]) for point in result.front]
        proven = proven or [(result.build, gain) for gain in [result.gain] if gain]
        whole = {trial.outcome.code: trial.candidate for trial in one_for_each_code(trials)}

        def winner(candidate: Candidate, shrunk: bool) -> Winner:
            return Winner(**candidate.stages[0].to_json(), shrunk=shrunk, taught_by=taught_by)

        for build, gain in sorted(proven, key=lambda pair: -pair[1].speedup)[:1]:
            if gain.improved and not build.assignment.level:
                longer = [winner(whole[build.code], False)] if build.code in whole else []
                yield gain.speedup, [winner(build.candidate, True), *longer]

    def _adopt_genes(self, study: str, space: SearchSpace | None) -> None:
        if not (space and space.genes) or len(space.graph.phases) > len(space.genes):
            raise InputError(f"'{study}' has single phases, and a predictor is for genes alone")
        genes = {name: run.to_json() for name, run in space.genes.items()}
        own = {"genes": genes, "prelude": space.prelude.to_json()}
        if self.genes and any(self.genes[key] != own[key] for key in own):
            raise InputError(f"'{study}' has other genes than the collections before it")
        self.genes = {**own, "max_length": space.rules.max_length}

    def _tree(self, entry: Entry, trials: Sequence[Trial]) -> Tree | None:
        level = entry.header.best_values[self._objective]
        speedups, states, rows = dict[str, float | None](), dict[str, int](), list[list[float]]()
        for trial in trials:
            order, outcome = " ".join(trial.proposal.candidate.order.names), trial.outcome
            if not trial.proposal.profile:
                value = outcome.metrics.get(self._objective)
                speedups[order] = short(level / value, 4) if value else None
            elif outcome.features:
                self.features = self.features or list(outcome.features)
                row = feature_row(outcome.features, self.features)
                rows += [row] * (row not in rows)
                states[order] = rows.index(row)
        if not (speedups.get("") and "" in states):
            log.warning("Passing over %s, which has no figures for the empty order", entry.program)
            return None
        return Tree(speedups=speedups, states=states, features=rows)


def short(number: float, digits: int = _DIGITS) -> float:
    return float(f"{number:.{digits}g}")


def feature_row(features: Mapping[str, float], names: Sequence[str]) -> list[float]:
    return [short(round(features.get(name, 0), 4)) for name in names]


def _effects(
    turns: Turns, trials: Sequence[Trial], objective: Metric
) -> Iterator[tuple[str, float]]:
    """Of each change that was made alone to a function's start.

    One timing of the start would lend its luck to all, so they are set against their median.
    """
    for turn, following in pairwise([*turns.taken, None]):
        assert turn
        own = trials[turn.first : following.first if following else None]
        if not own or turns.shares[str(turn.region)] < _LEAST_SHARE:
            continue
        notes = ((each.proposal.note, each.outcome) for each in own if each.outcome.ok)
        alone = [
            (n["changes"][0], o)
            for n, o in notes
            if len(n.get("changes", ())) == 1 and not n["parent"]
        ]
        values = {outcome.code: outcome.metrics[objective] for _, outcome in alone}
        for name, outcome in alone:
            is_idle = outcome.code == own[0].outcome.code
            yield kind_of(name), 1 if is_idle else median(values.values()) / values[outcome.code]


def _failing_pairs(trials: Sequence[Trial]) -> Iterator[Pair]:
    """The fewest adjacent pairs that explain the failures: orders with one nearly always failed."""
    tried = [t for t in trials if not t.proposal.profile]
    pairs = [(set(pairwise(t.candidate.order.names)), t.outcome.status in SOUND) for t in tried]
    sound = Counter(pair for own, works in pairs if works for pair in own)
    failed = [own for own, works in pairs if not works]
    while True:
        counts = Counter(pair for own in failed for pair in sorted(own))
        blamed = (
            pair
            for pair, count in counts.most_common()
            if count >= max(_FAILURES_TO_BLAME, _SHARE_TO_BLAME * (count + sound[pair]))
        )
        if not (pair := next(blamed, None)):
            return
        yield pair
        failed = [own for own in failed if pair not in own]
