"""The paper's results: each program in turn is predicted by a model that has never seen it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from random import Random

import numpy as np

from .heuristics import HEURISTICS, Need, Path
from .model import Lesson, Model, Tree
from .regression import KINDS, Kind, Predict, fitted

RANDOM = "random"
SHARES = (0.01, 0.05, 0.15, 0.5)
GOAL = 0.8
_SHUFFLES = 200
_LEAST_GAIN = 1.01  # a program that gains less has no gain to take a share of


@dataclass(frozen=True, slots=True)
class Score:
    """One way to order the space. Speedups are geometric means over the programs.

    `curve` has the mean share of the best gain after each further order. `repeats` is the best
    found among as many orders as have no repeat, over the best of those. `profiles` counts the
    instrumented runs before the first guess.
    """

    method: str
    over_empty: float
    over_level: float
    curve: Sequence[float]
    repeats: float
    profiles: float
    first_guesses: dict[str, float]

    def gain_at(self, share: float) -> float:
        return self.curve[max(round(share * len(self.curve)), 1) - 1]

    @property
    def share_for_goal(self) -> float:
        reached = (n for n, gain in enumerate(self.curve, 1) if gain >= GOAL)
        return next(reached, len(self.curve)) / len(self.curve)


@dataclass(frozen=True, slots=True)
class BestOrder:
    """Of one program's whole space. `repeats` is its speedup over the best order without any."""

    program: str
    order: str
    without_repeats: str
    over_empty: float
    over_level: float
    repeats: float


@dataclass(frozen=True, slots=True)
class Assessment:
    scores: Sequence[Score]
    bests: Sequence[BestOrder]


def assess(model: Model, whole_family: bool, programs: Sequence[str] = ()) -> Assessment:
    """Of `programs`, or of all. Raises ValueError if one leaves nothing to learn from."""
    tested = [e for e in model.lessons if e.tree and (not programs or e.program in programs)]
    trees = {each.program: each.tree for each in tested if each.tree}

    @cache
    def predictor(kind: Kind, name: str) -> Predict:
        rest = model.without(families=[name]) if whole_family else model.without(programs=[name])
        if not rest.has("trees"):
            raise ValueError(f"without {name}, no program is left to learn from")
        return fitted(rest, kind)

    def ranked(lesson: Lesson, kind: Kind, heuristic: str) -> tuple[list[list[str]], int]:
        predict = predictor(kind, lesson.family if whole_family else lesson.program)
        return _ranked(trees[lesson.program], list(model.genes), predict, heuristic)

    scores = [
        _score(f"{heuristic}, {kind}", trees, [ranked(each, kind, heuristic) for each in tested])
        for kind in KINDS
        for heuristic in HEURISTICS
    ]
    rng = Random(0)
    spaces = (list(tree.speedups) for tree in trees.values())
    shuffled = [([rng.sample(own, len(own)) for _ in range(_SHUFFLES)], 0) for own in spaces]
    bests = [_best(program, tree) for program, tree in trees.items()]
    return Assessment([*scores, _score(RANDOM, trees, shuffled)], bests)


def _ranked(
    tree: Tree, genes: Sequence[str], predict: Predict, heuristic: str
) -> tuple[list[list[str]], int]:
    predicted = predict(np.array(tree.features))
    gains: dict[Path, dict[str, float]] = {}
    orders, states = list[str](), set[int | None]()
    for step in HEURISTICS[heuristic](partial(_children, tree, genes), gains):
        if not isinstance(step, Need):
            orders.append(" ".join(step))
            continue
        for path in step.paths:
            state = tree.states.get(" ".join(path))
            own = np.ones(len(genes)) if state is None else predicted[state]
            gains[path] = dict(zip(genes, own, strict=True))
            states.update([] if orders else [state])
    return [orders], len(states)


def _children(tree: Tree, genes: Sequence[str], path: Path) -> list[str]:
    return [gene for gene in genes if " ".join([*path, gene]) in tree.speedups]


def _score(
    method: str, trees: dict[str, Tree], rankings: Sequence[tuple[list[list[str]], int]]
) -> Score:
    """A failed order counts as the empty one. Several rankings of a program are averaged."""
    firsts, curves, repeats = {}, [], []
    points = max(len(orders[0]) for orders, _ in rankings)
    for (program, tree), (orders, _) in zip(trees.items(), rankings, strict=True):
        gains = _over_empty(tree)
        tried = np.array([[gains[order] for order in own] for own in orders])
        so_far, plain = np.maximum.accumulate(tried, axis=1), _without_repeats(gains)
        firsts[program] = _mean(tried[:, 0])
        repeats.append(_mean(so_far[:, len(plain) - 1]) / max(plain.values()))
        if (best := tried.max()) >= _LEAST_GAIN:
            curve = (np.maximum(so_far - 1, 0) / (best - 1)).mean(axis=0)
            curves.append(np.pad(curve, (0, points - len(curve)), "edge"))
    over_empty = _mean(list(firsts.values()))
    return Score(
        method,
        over_empty,
        over_empty * _mean([tree.speedups[""] or 1 for tree in trees.values()]),
        np.mean(curves or [np.ones(points)], axis=0).tolist(),
        _mean(repeats),
        float(np.mean([profiles for _, profiles in rankings])),
        firsts,
    )


def _best(program: str, tree: Tree) -> BestOrder:
    gains = _over_empty(tree)
    best, plain = (max(own, key=gains.__getitem__) for own in (gains, _without_repeats(gains)))
    over_level = gains[best] * (tree.speedups[""] or 1)
    return BestOrder(program, best, plain, gains[best], over_level, gains[best] / gains[plain])


def _over_empty(tree: Tree) -> dict[str, float]:
    empty = tree.speedups[""] or 1
    return {order: (speedup or empty) / empty for order, speedup in tree.speedups.items()}


def _without_repeats(gains: dict[str, float]) -> dict[str, float]:
    return {o: gain for o, gain in gains.items() if len(set(o.split())) == len(o.split())}


def _mean(ratios: Sequence[float] | np.ndarray) -> float:
    return float(np.exp(np.log(ratios).mean()))
