"""The place in a build that one search fills."""

from dataclasses import dataclass

from ...evaluator.measure.suite import Suite
from ...evaluator.project.regions import Assignment, Region
from ...graphs import Candidate
from ...operators import SearchSpace
from .watcher import Watcher


@dataclass(frozen=True, slots=True)
class Slot:
    """The `region` gets orders of the `space`, while the other regions keep those of `others`."""

    suite: Suite
    space: SearchSpace
    region: Region
    others: Assignment
    watcher: Watcher

    def filled(self, candidate: Candidate) -> Assignment:
        return self.others.with_order(self.region, candidate)

    def assigned(self, genome: Candidate) -> Assignment:
        """A `genome` is as the strategy proposed it, with genes by name."""
        return self.filled(self.space.expand(genome))

    def stage(self, activity: str) -> None:
        self.suite.bench.progress.stage(activity)
