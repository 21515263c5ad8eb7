"""What `model show` and `model evaluate` say, as tables and as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from math import exp
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from ...evaluator.errors import InputError, suggestion
from ...evaluator.settings import spelling
from ...evaluator.settings.mistakes import SettingError, about
from ...graphs import PhaseGraph
from ...polybench import kernel_table
from ...search.learning import advice
from ...search.learning.assessment import GOAL, SHARES, Assessment, assess
from ...search.learning.model import Model
from ...search.refine import promise_of
from ..inputs.model_files import load_model
from ..inputs.programs import SUITE
from ..tables import COUNT, RATIO, SHARE, TEXT, Table

_ORDERS_SHOWN, _EDGES_SHOWN = 10, 15
_EMPTY = "(empty)"
_MEANS, _NOTABLE = ("over_empty", "over_level", "repeats"), 1.01


@dataclass(frozen=True)
class Description:
    model: Model

    @property
    def graph(self) -> PhaseGraph:
        return advice.learned_graph(self.model, advice.equal_weights(self.model))

    def facts(self) -> dict[str, str]:
        model, lessons = self.model, self.model.lessons
        found = {
            "objective": model.objective,
            "measured on": f"{model.target}, with LLVM {model.llvm}",
            "programs": " ".join(lesson.program for lesson in lessons),
            "families": " ".join(sorted(model.families)),
            "winners": str(sum(len(lesson.winners) for lesson in lessons)),
        }
        if effects := sum(len(own) for lesson in lessons for own in lesson.effects.values()):
            found["effects"] = f"{effects:,}, of single changes to hot functions"
        if trees := [lesson.tree for lesson in lessons if lesson.tree]:
            orders, states = (
                sum(len(t.speedups) for t in trees),
                sum(len(t.features) for t in trees),
            )
            found["collected"] = f"{orders:,} orders, and features of {states:,} distinct states"
            found["prelude"] = " ".join(model.prelude) or "none"
            found |= {f"gene {name}": " ".join(run) for name, run in model.genes.items()}
        return found

    def tables(self) -> list[Table]:
        return [*self._of_winners(), *self._of_effects()]

    def _of_effects(self) -> Iterator[Table]:
        ranked = sorted(promise_of(self.model).items(), key=lambda pair: -pair[1])[:_EDGES_SHOWN]
        if rows := [(kind, exp(gain)) for kind, gain in ranked]:
            note = "Promise: its mean gain, where a loss counts as none."
            columns = {"change": TEXT, "promise": RATIO}
            yield Table("effects", "The changes that are tried first", columns, rows, note)

    def _of_winners(self) -> list[Table]:
        if not self.model.has("winners"):
            return []
        columns = {"from": TEXT, "phases": COUNT, "covered": RATIO}
        rows = [(e["from"], len(e["phases"]), e["covered"]) for e in self._portfolio()]
        note = "Covered: the geometric mean of the best so far, over the model's own programs."
        graph = self.graph
        edges = sorted(graph.counts, key=lambda pair: -graph.counts[pair])[:_EDGES_SHOWN]
        heaviest = [(a, b, graph.weight(a, b)) for a, b in edges]
        pair = {"first": TEXT, "then": TEXT}
        needs, avoid = advice.dependencies(self.model), advice.pairs_to_avoid(self.model)
        tables = (
            Table("portfolio", "The portfolio", columns, rows, note),
            Table("edges", "The heaviest edges", pair | {"weight": SHARE}, heaviest),
            Table("needs", "The second does nothing without the first", pair, needs),
            Table("avoid", "Pairs to avoid", pair, avoid),
        )
        return [table for table in tables if table.rows]

    def to_json(self) -> dict[str, Any]:
        model, graph = self.model, self.graph
        return {
            **model.model_dump(exclude={"lessons"}),
            "programs": {lesson.program: lesson.family for lesson in model.lessons},
            "portfolio": list(self._portfolio()),
            "edges": [
                {"source": a, "target": b, "weight": graph.weight(a, b)} for a, b in graph.counts
            ],
            "needs": advice.dependencies(model),
            "avoid": advice.pairs_to_avoid(model),
        }

    def _portfolio(self) -> Iterator[dict[str, Any]]:
        best = {lesson.program: 1.0 for lesson in self.model.only("winners").lessons}
        orders = advice.portfolio(self.model, advice.equal_weights(self.model))
        for lesson, winner in islice(orders, _ORDERS_SHOWN):
            best = {name: max(own, winner.speedups.get(name, 1)) for name, own in best.items()}
            head = {"from": lesson.program, "covered": geometric_mean(best.values())}
            yield head | winner.candidate.to_json()


@dataclass(frozen=True)
class Appraisal:
    assessment: Assessment
    leave_out: str

    def tables(self) -> list[Table]:
        return [self._bests(), self._scores()]

    def sentences(self) -> list[str]:
        bests = self.assessment.bests
        mean = {k: geometric_mean(getattr(b, k) for b in bests) for k in _MEANS}
        gainers = sum(each.repeats > _NOTABLE for each in bests)
        return [
            f"Each of {len(bests)} programs was predicted without its own {self.leave_out}.",
            f"Their best orders are {mean['over_empty']:.3f}x over the empty one, and "
            f"{mean['over_level']:.3f}x over the best level.",
            f"Allowing repeats adds {mean['repeats']:.3f}x, and over 1% for {gainers} programs.",
        ]

    def to_json(self) -> dict[str, Any]:
        scores = self.assessment.scores
        return {
            "leave_out": self.leave_out,
            "methods": [asdict(each) | {"share_for_80": each.share_for_goal} for each in scores],
            "programs": [asdict(each) for each in self.assessment.bests],
        }

    def _scores(self) -> Table:
        columns = {"method": TEXT, "first over empty": RATIO, "over best level": RATIO}
        columns |= {f"gain at {share:.0%}": "{:.0%}" for share in SHARES}
        columns |= {f"space for {GOAL:.0%}": SHARE, "repeats": RATIO, "profiles": "{:.1f}"}
        rows = [
            (
                *(each.method, each.over_empty, each.over_level, *map(each.gain_at, SHARES)),
                *(each.share_for_goal, each.repeats, each.profiles),
            )
            for each in self.assessment.scores
        ]
        note = (
            "Gain: the share of the best gain over the empty order, after that share of the space. "
            "Repeats: the best of as many orders as have no repeat, over the best of those. "
            "Profiles: the instrumented runs before the first guess."
        )
        return Table("methods", "The first guess, and those after it", columns, rows, note)

    def _bests(self) -> Table:
        columns = {"program": TEXT, "best": TEXT, "over empty": RATIO, "over best level": RATIO}
        columns |= {"best without repeats": TEXT, "repeats add": RATIO}
        rows = [
            (
                *(each.program, each.order or _EMPTY, each.over_empty, each.over_level),
                *(each.without_repeats or _EMPTY, each.repeats),
            )
            for each in self.assessment.bests
        ]
        note = "Times are the collection's own samples, so the best of many is partly luck."
        return Table("bests", "The best of each program's space", columns, rows, note)


def describe_model(model: str | Path = "time", *, without: str | Sequence[str] = ()) -> Description:
    """`model` is a file, `time` or `size`. `without` names programs and families."""
    loaded = load_model(model)
    programs, families = {lesson.program for lesson in loaded.lessons}, loaded.families
    words = _known(without, {*programs, *families}, "without")
    return Description(loaded.without(families.intersection(words), programs.intersection(words)))


def evaluate_model(
    model: str | Path = "time", *, leave_out: str = "family", programs: str | Sequence[str] = ()
) -> Appraisal:
    """How well its predictors rank the orders of each program that they have not seen."""
    loaded = load_model(model)
    if (leave_out := leave_out.lower()) not in ("family", "program"):
        raise SettingError(["leave_out"], f"takes family or program, not '{leave_out}'")
    if not (known := [lesson.program for lesson in loaded.lessons if lesson.tree]):
        raise InputError("this model has no predictor: train it on a study of model collect")
    words = _known(programs, {*known, SUITE}, "program")
    kernels = [name for name in known if name in kernel_table()]
    chosen = [name for word in words for name in (kernels if word == SUITE else [word])]
    with about("leave_out"):
        return Appraisal(assess(loaded, leave_out == "family", chosen), leave_out)


def _known(typed: str | Sequence[str], known: set[str], key: str) -> list[str]:
    given = spelling.several(typed)
    words = [word for each in given for word in ([each] if each in known else spelling.names(each))]
    for word in (word for word in words if word not in known):
        raise SettingError([key], f"the model has no '{word}'.{suggestion(word, known)}")
    return words
