"""Which of a model's programs are nearest to a new one in features."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from .model import Model

_FARTHEST = 3.0  # standard deviations: one odd feature must not decide alone


def nearest(model: Model, features: Mapping[str, float]) -> list[str]:
    """The nearest first. Features count as standardised logarithms, and each family the same."""
    lessons = [lesson for lesson in model.lessons if lesson.features]
    shared = [place for place, name in enumerate(model.features) if name in features]
    if not (lessons and shared):
        return []
    names = [model.features[place] for place in shared]
    known = np.log1p(np.array([lesson.features for lesson in lessons])[:, shared])
    spread = known.std(axis=0)
    gaps = np.abs(known - np.log1p([features[name] for name in names]))
    gaps = np.minimum(gaps / np.where(spread > 1e-9, spread, np.inf), _FARTHEST)
    families = [name.partition(".")[0] for name in names]
    sizes = Counter(families)
    distances = gaps**2 @ np.array([1 / sizes[family] for family in families])
    return [lessons[place].program for place in np.argsort(distances, kind="stable")]
