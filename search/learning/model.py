"""What earlier programs taught, as plain data.

A model holds each program's measurements, and is fitted when it is used. So any program can be
taken out of it without a trace.
"""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from ...graphs import Candidate, Level, Phase, PhaseOrder

FORMAT = 1
PROBE = Candidate(PhaseOrder(["sroa", "early-cse", "instcombine", "simplifycfg"]))
"""Programs are compared by their features after this order."""

Part = Literal["winners", "effects", "trees"]
_FIELDS = {
    "winners": ("winners", "features", "failing"),
    "effects": ("effects",),
    "trees": ("tree",),
}
Pair = tuple[str, str]
_Phases = list[Annotated[str, AfterValidator(lambda text: str(Phase.parse(text)))]]
_Features = list[Annotated[float, Field(ge=0, le=1e30)]]
_Ratio = Annotated[float, Field(ge=1e-9, le=1e9)]


class _Data(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Anatomy(_Data):
    """What measuring a winner without its parts showed. Figures are logarithms of ratios.

    `worth` is the cost of leaving out each phase. For each adjacent pair, `synergy` is how much
    more the two gain together than apart, and `swapped` is the cost of swapping them. In a pair of
    `enables`, the second phase changes nothing without the first.
    """

    worth: list[float]
    synergy: list[float]
    swapped: list[float]
    enables: list[Pair]


class Winner(_Data):
    """`speedups` are over the best level of each program that it works on.

    `taught_by` are the other families that had a part in finding it.
    """

    phases: _Phases
    frontend: Level
    codegen: Annotated[int, Field(ge=0, le=3)]
    options: dict[str, str]
    shrunk: bool
    taught_by: list[str] = []
    speedups: dict[str, _Ratio] = {}
    anatomy: Anatomy | None = None

    @property
    def candidate(self) -> Candidate:
        return Candidate(PhaseOrder(self.phases), self.frontend, self.codegen, self.options)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        pairs, own = max(len(self.phases) - 1, 0), self.anatomy
        wanted = len(self.phases), pairs, pairs
        if own and (len(own.worth), len(own.synergy), len(own.swapped)) != wanted:
            raise ValueError("its anatomy is of an order of another length")
        return self


class Tree(_Data):
    """The orders of the model's genes, each written as their names with spaces between.

    `speedups` are over the best level, and None for a failure. `states` gives the place in
    `features` for each order that can grow.
    """

    speedups: dict[str, _Ratio | None]
    states: dict[str, Annotated[int, Field(ge=0)]]
    features: list[_Features]

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if not (self.speedups.get("") and "" in self.states):
            raise ValueError("it lacks the empty order")
        if max(self.states.values()) >= len(self.features):
            raise ValueError("a state has no features")
        return self


class Lesson(_Data):
    """One program's. `features` are those after `PROBE`. `failing` pairs went with failures.

    `effects` has the speedups that each small change gave to its hot functions.
    """

    program: str
    family: str
    features: _Features | None = None
    winners: list[Winner] = []
    failing: list[Pair] = []
    tree: Tree | None = None
    effects: dict[str, list[_Ratio]] = {}


class Model(_Data):
    """`features` names the numbers in each list of features."""

    format: int = FORMAT
    objective: str
    llvm: str
    target: str
    features: list[str]
    genes: dict[str, _Phases] = {}
    prelude: _Phases = []
    max_length: Annotated[int, Field(ge=0, le=100)] = 0
    lessons: list[Lesson]

    @property
    def families(self) -> set[str]:
        """All that had a part in it."""
        winners = (winner for lesson in self.lessons for winner in lesson.winners)
        return {each.family for each in self.lessons}.union(*(w.taught_by for w in winners))

    def has(self, part: Part) -> bool:
        return any(getattr(each, _FIELDS[part][0]) for each in self.lessons)

    def only(self, part: Part) -> "Model":
        """With the programs that may have that part."""

        def cut_down(lesson: Lesson) -> Lesson:
            own = {name: getattr(lesson, name) for name in _FIELDS[part]}
            return Lesson(program=lesson.program, family=lesson.family, **own)

        kept = (
            each
            for each in self.lessons
            if getattr(each, _FIELDS[part][0]) or (part == "winners" and not each.effects)
        )
        return self.model_copy(update={"lessons": list(map(cut_down, kept))})

    def without(self, families: Collection[str] = (), programs: Collection[str] = ()) -> "Model":
        """As if these had never been measured. Orders that they helped to find go too."""
        kept = [e for e in self.lessons if e.family not in families and e.program not in programs]
        gone = {*families, *(each.family for each in self.lessons if each.program in programs)}
        names = {each.program for each in kept}

        def cleaned(lesson: Lesson) -> Lesson:
            winners = [
                w.model_copy(
                    update={"speedups": {p: s for p, s in w.speedups.items() if p in names}}
                )
                for w in lesson.winners
                if gone.isdisjoint(w.taught_by)
            ]
            return lesson.model_copy(update={"winners": winners})

        return self.model_copy(update={"lessons": list(map(cleaned, kept))})

    @model_validator(mode="after")
    def _fits(self) -> Self:
        trees = [each.tree for each in self.lessons if each.tree]
        rows = [each.features for each in self.lessons if each.features is not None]
        if any(len(r) != len(self.features) for r in rows + [r for t in trees for r in t.features]):
            raise ValueError("a list of features does not match their names")
        if trees and not (self.genes and self.max_length and self.features):
            raise ValueError("it has trees, but no genes, length or features")
        if len({each.program for each in self.lessons}) < len(self.lessons):
            raise ValueError("it has a program twice")
        return self
