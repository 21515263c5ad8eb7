"""The programs that one order must serve, judged as one: by the geometric mean of their metrics."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from statistics import fmean

from ...graphs import Candidate, Level
from ..errors import InputError
from ..llvm.steps import shell
from ..metrics import Metric
from ..outcome import Failure, Outcome, Status
from ..project.regions import Assignment
from ..project.standards import ByClang, Own, Standard, enhanced, has_lto
from .confirmation import Confirmation, affordable_pairs, mean_of
from .evaluator import Evaluator, Outcomes
from .levels import best_level, ranked_levels
from .proof import Proof, prove


class Suite:
    """Most suites have one program, and then all passes through as it is."""

    def __init__(self, name: str, evaluators: Sequence[Evaluator]) -> None:
        self.name = name
        self.evaluators = {evaluator.program.name: evaluator for evaluator in evaluators}
        first = evaluators[0]
        self.objectives = first.objectives
        self.catalogue = first.builder.commands.catalogue
        self.builders = [evaluator.builder for evaluator in evaluators]
        self.forbidden = {name for each in self.builders for name in each.commands.forbidden}
        self.bench = first.bench
        if not any(outcome.ok for outcome in self.levels.values()):
            raise InputError("no standard level builds all of these programs correctly")

    @property
    def exact(self) -> bool:
        """Whether one measurement settles which of two builds is wanted."""
        limited = (metric for e in self.evaluators.values() for metric in e.baselines.limits)
        return all(metric.exact for metric in (self.objectives[0], *limited))

    @property
    def levels(self) -> dict[Standard, Outcome]:
        each = self.evaluators.items()
        tables = [evaluator.baselines.outcomes for _, evaluator in each]
        shared = (lv for lv in tables[0] if all(lv in table for table in tables))
        return {
            lv: _combined({name: e.baselines.outcomes[lv] for name, e in each}) for lv in shared
        }

    def best(self, objective: Metric | None = None) -> Standard:
        """The one level that is best for all together; by default, in the first objective."""
        return best_level(self.levels, objective or self.objectives[0])

    def best_by_clang(self, lto: bool | None = None) -> ByClang:
        """Of those with LTO, or without, if that is said."""
        ranked = (
            e for e in ranked_levels(self.levels, self.objectives[0]) if not isinstance(e, Own)
        )
        fitting = (each for each in ranked if lto in (None, has_lto(each)))
        return next(fitting, enhanced(Level.O2, bool(lto), pgo=False))

    def baseline(self, objective: Metric) -> float:
        return self.levels[self.best(objective)].metrics[objective]

    def remember(self, outcomes: Sequence[Outcome]) -> None:
        for name, evaluator in self.evaluators.items():
            parts = (outcome.parts.get(name) if outcome.parts else outcome for outcome in outcomes)
            evaluator.remember(filter(None, parts))

    def evaluate(self, assignments: Sequence[Assignment]) -> list[Outcome]:
        return list(filter(None, self.stream(assignments)))

    def stream(self, assignments: Sequence[Assignment]) -> Outcomes:
        """As `Evaluator.stream`."""
        return self._in_turn(assignments, Evaluator.stream)

    @property
    def runs_are_dear(self) -> bool:
        return any(each.runs_are_dear for each in self.evaluators.values())

    def profile(self, candidate: Candidate) -> Outcome:
        """The features after this order. Of several programs, their means."""
        parts = {name: each.profiler.profile(candidate) for name, each in self.evaluators.items()}
        first, *others = each = list(parts.values())
        if not (others and all(part.features for part in each)):
            return next((part for part in each if not part.features), first)
        means = {name: fmean(part.features[name] for part in each) for name in first.features}
        code, duplicate = _joined([p.code or "" for p in each]), all(p.duplicate for p in each)
        return Outcome(first.status, code=code, duplicate=duplicate, parts=parts, features=means)

    def abandon(self) -> None:
        for evaluator in self.evaluators.values():
            evaluator.abandon()

    def remeasure(self, assignments: Sequence[Assignment]) -> list[Outcome]:
        """Time these at length, and the levels with them: `best` may change."""
        return list(filter(None, self._in_turn(assignments, Evaluator.remeasure)))

    def side_by_side(self, assignments: Sequence[Assignment]) -> list[Outcome]:
        """Measured well enough to compare them with each other."""
        return self.evaluate(assignments) if self.exact else self.remeasure(assignments)

    def codes(self, assignments: Sequence[Assignment]) -> list[str | None]:
        """The `code` that each outcome would have. Nothing is linked or run."""

        def identity(assignment: Assignment) -> str:
            return _joined([builder.compile(assignment).identity for builder in self.builders])

        found = self.bench.map(identity, assignments)
        return [None if isinstance(code, Failure) else code for code in found]

    def prove(self, assignment: Assignment, against: Standard | None = None) -> Proof:
        """Rebuild, check and compare it, on runs that chose nothing. Raises `Failure`.

        By default, it is compared with the best standard build.
        """
        pairs: int | None = min(
            affordable_pairs(e.baselines.sampler, e.confirming_seconds)
            for e in self.evaluators.values()
        )
        pairs = pairs if len(self.evaluators) > 1 else None
        levels = {each: against or self.best(each) for each in self.objectives}
        parts = {name: prove(e, assignment, levels, pairs) for name, e in self.evaluators.items()}
        if len(parts) == 1:
            return parts.popitem()[1]
        outcome, confirmations = _combined({n: part.outcome for n, part in parts.items()}), {}
        for objective, level in levels.items():
            before = self.levels[level].metrics[objective]
            if all(part.confirmations[objective].is_exact for part in parts.values()):
                found = Confirmation.exact(before, outcome.metrics[objective])
            else:
                each = [part.confirmations[objective] for part in parts.values()]
                sides = ((c.baseline_samples, c.samples) for c in each)
                found = Confirmation.timed(*sides, clocked=objective.clocked)
                outcome = outcome.with_metrics({objective: before / found.speedup})
            confirmations[objective] = found
        held_out = {f"{n}: {w}": c for n, part in parts.items() for w, c in part.held_out.items()}
        return Proof(outcome, confirmations, held_out, parts)

    def replay(self, assignment: Assignment) -> list[str]:
        """Shell commands that rebuild it in each program's folder. A real build has none."""
        imitated = (each for each in self.builders if not each.graph.recording)
        return [line for each in imitated for line in shell(each.commands.replay(assignment))]

    def check_unchanged(self) -> None:
        for evaluator in self.evaluators.values():
            evaluator.check_unchanged()

    def _in_turn(
        self,
        assignments: Sequence[Assignment],
        measure: Callable[[Evaluator, Sequence[Assignment]], Iterable[Outcome | None]],
    ) -> Outcomes:
        """Program by program. An assignment that fails on one is not tried on the rest."""
        parts: list[dict[str, Outcome]] = [{} for _ in assignments]

        def sound(part: Mapping[str, Outcome]) -> bool:
            return all(outcome.ok for outcome in part.values())

        for number, (name, evaluator) in enumerate(self.evaluators.items(), 1):
            alive = [each for each, part in zip(assignments, parts, strict=True) if sound(part)]
            outcomes = iter(measure(evaluator, alive))
            for part in parts:
                if sound(part):
                    while not (outcome := next(outcomes)):
                        yield None
                    part[name] = outcome
                if number == len(self.evaluators):
                    yield part[name] if number == 1 else _together(part)


def _combined(parts: Mapping[str, Outcome]) -> Outcome:
    return _together(parts) if len(parts) > 1 else next(iter(parts.values()))


def _together(parts: Mapping[str, Outcome]) -> Outcome:
    outcomes = list(parts.values())
    duplicate = all(outcome.duplicate for outcome in outcomes)
    code = _joined([outcome.code or "" for outcome in outcomes]) if outcomes[-1].code else None
    for name, part in parts.items():
        if not part.ok:
            failed = Outcome(part.status, {}, f"{name}: {part.message}", code, duplicate)
            return replace(failed, parts=parts, excess=part.excess)
    keys = [key for key in outcomes[0].metrics if all(key in o.metrics for o in outcomes)]
    metrics = {key: mean_of([outcome.metrics[key] for outcome in outcomes]) for key in keys}
    return Outcome(Status.OK, metrics, "", code, duplicate, parts=parts)


def _joined(codes: Sequence[str]) -> str:
    return codes[0] if len(codes) == 1 else sha256(" ".join(codes).encode()).hexdigest()[:24]
