"""From a program's features in some state, the immediate speedup of each gene."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np

from .model import Model, Tree

Kind = Literal["linear", "forest"]
KINDS: tuple[Kind, ...] = ("linear", "forest")
Predict = Callable[[np.ndarray], np.ndarray]
"""From a row of features for each state, to a row of speedups with a column for each gene."""

_COMPONENTS, _RIDGE, _COLLINEAR = 10, 1e-8, 1.5
_FAILED = 0.5  # the speedup that a failure counts as


class Fit(NamedTuple):
    """Attributes that were not selected have the coefficient 0."""

    coefficients: np.ndarray
    intercept: float


def fitted(model: Model, kind: Kind) -> Predict:
    return Linear(model) if kind == "linear" else _forest(model)


class Linear:
    """The paper's: ten principal components of the dynamic features, and a line for each gene."""

    def __init__(self, model: Model) -> None:
        from sklearn.decomposition import PCA
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        self._dynamic = [not name.startswith("static.") for name in model.features]
        features, speedups = _samples(model)
        logs = np.log1p(features[:, self._dynamic])
        components = PCA(min(_COMPONENTS, *logs.shape), svd_solver="full")
        self._reduction = make_pipeline(StandardScaler(), components)
        with np.errstate(all="ignore"):  # states that are all alike have no variance to explain
            reduced = self._reduction.fit_transform(logs)
        self.lines = [m5_regression(reduced, own) for own in speedups.T]

    def __call__(self, features: np.ndarray) -> np.ndarray:
        reduced = self._reduction.transform(np.log1p(features[:, self._dynamic]))
        return np.array([reduced @ line.coefficients + line.intercept for line in self.lines]).T


def m5_regression(attributes: np.ndarray, target: np.ndarray) -> Fit:
    """Least squares on the attributes that Akaike's criterion keeps, dropped weakest first."""
    rows, spread, scale = len(target), attributes.std(axis=0), target.std() or 1
    usable = spread > 1e-9
    standard = (attributes - attributes.mean(axis=0)) / np.where(usable, spread, 1)
    centred = (target - target.mean()) / scale

    def fit(kept: Sequence[int]) -> tuple[np.ndarray, float]:
        own = standard[:, kept]
        found = np.linalg.solve(own.T @ own + _RIDGE * np.eye(len(kept)), own.T @ centred)
        return found, float(np.sum((own @ found - centred) ** 2))

    kept = [int(place) for place in np.flatnonzero(usable)]
    while np.abs((best := fit(kept))[0]).max(initial=0) > _COLLINEAR:
        del kept[int(np.abs(best[0]).argmax())]
    freedom, full_error = rows - len(kept) - 1, max(best[1], 1e-12)
    criterion = freedom + 2.0 * (len(kept) + 1)
    while kept:
        weakest = kept[int(np.abs(best[0]).argmin())]
        fewer = [place for place in kept if place != weakest]
        smaller = fit(fewer)
        if (own := smaller[1] / full_error * freedom + 2 * (len(fewer) + 1)) >= criterion:
            break
        kept, best, criterion = fewer, smaller, own
    coefficients = np.zeros(len(spread))
    coefficients[kept] = best[0] * scale / spread[kept]
    return Fit(coefficients, float(target.mean() - attributes.mean(axis=0) @ coefficients))


def _forest(model: Model) -> Predict:
    """Randomised trees on all features. Each distinct state counts once, and ratios as logs."""
    from sklearn.ensemble import ExtraTreesRegressor

    features, speedups = _samples(model)
    features, places = np.unique(features, axis=0, return_index=True)
    logs = np.log(speedups[places])
    forest = ExtraTreesRegressor(100, min_samples_leaf=2, max_features=0.3, random_state=0)
    forest.fit(features, logs if logs.shape[1] > 1 else logs.ravel())
    return lambda rows: np.exp(forest.predict(rows)).reshape(len(rows), -1)


def _samples(model: Model) -> tuple[np.ndarray, np.ndarray]:
    trees = (lesson.tree for lesson in model.lessons if lesson.tree)
    features, speedups = zip(
        *(row for t in trees for row in _rows(t, list(model.genes))), strict=True
    )
    return np.array(features), np.array(speedups)


def _rows(tree: Tree, genes: Sequence[str]) -> Iterator[tuple[Sequence[float], list[float]]]:
    """A gene that the rules did not allow there counts as doing nothing."""
    for order, state in tree.states.items():
        if before := tree.speedups.get(order):
            after = (tree.speedups.get(f"{order} {gene}".lstrip(), before) for gene in genes)
            yield tree.features[state], [each / before if each else _FAILED for each in after]
