"""Does the shipped model put the good changes first, for a program that it has not seen?

    python benchmarks/real/first_changes.py

Nothing is timed: the model holds the measured effect of each single change to each of its real
programs. Each program is left out in turn, and the others order its changes.
"""

from random import Random
from statistics import geometric_mean

from phasewright.search.learning.model import Lesson, Model
from phasewright.search.refine import promise_of
from phasewright.studies.inputs.model_files import load_model

SHARES = 0.05, 0.1, 0.25, 1.0
SHUFFLES = 1000


def best_after(share: float, lesson: Lesson, model: Model | None) -> float:
    """The best speedup among that share of the changes. Ties are shuffled, as in a search."""
    changes = [(kind, each) for kind, speedups in lesson.effects.items() for each in speedups]
    promise, rng, found = promise_of(model), Random(0), []
    for _ in range(SHUFFLES):
        rng.shuffle(changes)
        first = sorted(changes, key=lambda change: -promise[change[0]])
        found.append(max(speedup for _, speedup in first[: round(share * len(changes))]))
    return geometric_mean(found)


def main() -> None:
    model = load_model("time")
    lessons = [each for each in model.lessons if each.effects]
    others = [model.without(programs=[each.program]) for each in lessons]
    print("| Changes tried | In the model's order | In random order | The model is ahead on |")
    print("|---|---|---|---|")
    for share in SHARES:
        guided = [best_after(share, *pair) for pair in zip(lessons, others, strict=True)]
        blind = [best_after(share, each, None) for each in lessons]
        ahead = sum(one > other for one, other in zip(guided, blind, strict=True))
        means = (f"{geometric_mean(each):.3f}x" for each in (guided, blind))
        print(f"| {share:.0%} | {' | '.join(means)} | {ahead} of {len(lessons)} |")


if __name__ == "__main__":
    main()
