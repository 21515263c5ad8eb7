"""The programs that one order must serve, judged as one: by the geometric mean of their metrics."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from statistics import fmean

from ..graphs import Candidate, Level, PhaseOrder
from .baselines import best_level
from .errors import InputError
from .evaluator import Evaluator
from .outcome import Failure, Objective, Outcome, Status
from .running.confirm import Confirmation, affordable_pairs, mean_of


@dataclass(frozen=True, slots=True)
class Proof:
    """A build as the replay commands make it, and how it compares with the best level.

    `confirmations` has each objective. `parts` has each program's proof, if there are several.
    """

    outcome: Outcome
    confirmations: Mapping[Objective, Confirmation]
    parts: Mapping[str, "Proof"]


class Suite:
    """Most suites have one program, and then all passes through as it is."""

    def __init__(self, name: str, evaluators: Sequence[Evaluator]) -> None:
        self.name = name
        self.evaluators = {evaluator.program.name: evaluator for evaluator in evaluators}
        first = evaluators[0]
        self.objectives = first.objectives
        self.catalogue = first.builder.recipe.catalogue
        self.forbidden = {name for e in evaluators for name in e.builder.recipe.backend.forbidden}
        self._bench = first.bench
        if not any(outcome.ok for outcome in self.levels.values()):
            raise InputError("no standard level builds all of these programs correctly")

    @property
    def levels(self) -> dict[Level, Outcome]:
        each = self.evaluators.items()
        return {lv: combined({name: e.baselines.outcomes[lv] for name, e in each}) for lv in Level}

    def best(self, objective: Objective | None = None) -> Level:
        """The one level that is best for all together; by default, in the first objective."""
        return best_level(self.levels, objective or self.objectives[0])

    def baseline(self, objective: Objective) -> float:
        return self.levels[self.best(objective)].metrics[objective]

    def remember(self, outcomes: Sequence[Outcome]) -> None:
        for name, evaluator in self.evaluators.items():
            parts = (outcome.parts.get(name) if outcome.parts else outcome for outcome in outcomes)
            evaluator.remember(filter(None, parts))

    def evaluate(
        self, candidates: Sequence[Candidate], while_compiling: Callable[[], None] | None = None
    ) -> Iterator[Outcome]:
        """Each outcome in order, as soon as it is known."""
        if len(self.evaluators) == 1:
            return self.evaluators[self.name].evaluate(candidates, while_compiling)
        return self._in_turn(candidates, lambda e, some: e.evaluate(some, while_compiling))

    def profile(self, candidate: Candidate) -> Outcome:
        """The features after this order. Of several programs, their means."""
        parts = {name: evaluator.profile(candidate) for name, evaluator in self.evaluators.items()}
        first, *others = each = list(parts.values())
        if not (others and all(part.features for part in each)):
            return next((part for part in each if not part.features), first)
        means = {name: fmean(part.features[name] for part in each) for name in first.features}
        code, duplicate = _joined([p.code or "" for p in each]), all(p.duplicate for p in each)
        return Outcome(first.status, code=code, duplicate=duplicate, parts=parts, features=means)

    def abandon(self) -> None:
        for evaluator in self.evaluators.values():
            evaluator.abandon()

    def remeasure(self, candidates: Sequence[Candidate]) -> list[Outcome]:
        """Time these at length, and the levels with them: `best` may change."""
        return list(self._in_turn(candidates, lambda e, some: iter(e.remeasure(some))))

    def side_by_side(self, candidates: Sequence[Candidate]) -> list[Outcome]:
        """Measured well enough to compare them with each other."""
        if self.objectives[0] is Objective.SIZE:
            return list(self.evaluate(candidates))
        return self.remeasure(candidates)

    def codes(self, candidates: Sequence[Candidate]) -> list[str | None]:
        """The `code` that each outcome would have. Nothing is linked or run."""

        def identity(candidate: Candidate) -> str:
            codes = [e.builder.compile(candidate) for e in self.evaluators.values()]
            return _joined([code.identity for code in codes])

        found = self._bench.map(identity, candidates)
        return [None if isinstance(code, Failure) else code for code in found]

    def without_idle_phases(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Each without the phases that, run one at a time, change no program's IR."""

        def trimmed(candidate: Candidate) -> Candidate:
            each = (e.builder.active_places(candidate) for e in self.evaluators.values())
            active = set[int]().union(*each)
            order = candidate.order
            return candidate.with_order(PhaseOrder(order[place] for place in sorted(active)))

        found = zip(candidates, self._bench.map(trimmed, candidates), strict=True)
        return [given if isinstance(made, Failure) else made for given, made in found]

    def prove(self, build: Candidate | Level) -> Proof:
        """Rebuild, check and compare it, on runs that chose nothing. Raises `Failure`."""
        pairs = min(affordable_pairs(e.baselines.sampler) for e in self.evaluators.values())
        parts = {name: self._prove_one(e, build, pairs) for name, e in self.evaluators.items()}
        if len(parts) == 1:
            return parts.popitem()[1]
        outcome = combined({name: part.outcome for name, part in parts.items()})
        confirmations = {}
        for objective in self.objectives:
            if objective is not Objective.SIZE:
                each = [part.confirmations[objective] for part in parts.values()]
                found = Confirmation.timed(*((c.baseline_samples, c.samples) for c in each))
                metrics = {
                    **outcome.metrics,
                    str(objective): self.baseline(objective) / found.speedup,
                }
                outcome = replace(outcome, metrics=metrics)
            else:
                found = Confirmation.exact(self.baseline(objective), outcome.metrics[objective])
            confirmations[objective] = found
        return Proof(outcome, confirmations, parts)

    def replay(self, build: Candidate | Level) -> list[str]:
        return [command for e in self.evaluators.values() for command in e.replay(build)]

    def check_unchanged(self) -> None:
        for evaluator in self.evaluators.values():
            evaluator.check_unchanged()

    def _prove_one(self, evaluator: Evaluator, build: Candidate | Level, pairs: int) -> Proof:
        binary = evaluator.rebuild(build)
        metrics, confirmations = binary.sizes() | evaluator.count(binary), {}
        for objective in self.objectives:
            level = self.best(objective)
            before = evaluator.baselines.outcomes[level].metrics[objective]
            if objective is Objective.SIZE:
                found = Confirmation.exact(before, metrics[objective])
            else:
                found = evaluator.confirm(binary, level, pairs)
                metrics = {str(objective): before / found.speedup, **metrics}
            confirmations[objective] = found
        return Proof(Outcome(Status.OK, metrics, code=binary.code.identity), confirmations, {})

    def _in_turn(
        self,
        candidates: Sequence[Candidate],
        measure: Callable[[Evaluator, Sequence[Candidate]], Iterator[Outcome]],
    ) -> Iterator[Outcome]:
        """Program by program. A candidate that fails on one is not tried on the rest."""
        parts: list[dict[str, Outcome]] = [{} for _ in candidates]

        def sound(part: Mapping[str, Outcome]) -> bool:
            return all(outcome.ok for outcome in part.values())

        for number, (name, evaluator) in enumerate(self.evaluators.items(), 1):
            alive = [c for c, part in zip(candidates, parts, strict=True) if sound(part)]
            outcomes = measure(evaluator, alive)
            for part in parts:
                if sound(part):
                    part[name] = next(outcomes)
                if number == len(self.evaluators):
                    yield part[name] if number == 1 else _combined(part)


def combined(parts: Mapping[str, Outcome]) -> Outcome:
    return _combined(parts) if len(parts) > 1 else next(iter(parts.values()))


def _combined(parts: Mapping[str, Outcome]) -> Outcome:
    outcomes = list(parts.values())
    duplicate = all(outcome.duplicate for outcome in outcomes)
    code = _joined([outcome.code or "" for outcome in outcomes]) if outcomes[-1].code else None
    for name, part in parts.items():
        if not part.ok:
            return Outcome(part.status, {}, f"{name}: {part.message}", code, duplicate, parts=parts)
    keys = [key for key in outcomes[0].metrics if all(key in o.metrics for o in outcomes)]
    metrics = {key: mean_of([outcome.metrics[key] for outcome in outcomes]) for key in keys}
    return Outcome(Status.OK, metrics, "", code, duplicate, parts=parts)


def _joined(codes: Sequence[str]) -> str:
    return codes[0] if len(codes) == 1 else sha256(" ".join(codes).encode()).hexdigest()[:24]
