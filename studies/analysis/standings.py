"""The outcome of a comparison, in figures, tables and words."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import geometric_mean
from typing import Any

from ..tables import CHANCE, COUNT, RATIO, SHARE, TEXT, Table

SIGNIFICANCE = 0.05
_NO_DIFFERENCE = "cannot tell apart"


@dataclass(frozen=True, slots=True)
class Standing:
    """One contender. `trials`, `binaries` and `seconds` are those of an average run."""

    name: str
    speedup: float
    interval: tuple[float, float]
    median: float
    median_interval: tuple[float, float]
    mean_rank: float
    runs: int
    improved: int
    reached_target: int
    trials_to_target: float | None
    invalid_share: float
    duplicate_share: float
    trials: float
    binaries: float
    seconds: float
    speedups: Mapping[str, Sequence[float]]
    settings: Mapping[str, Any]
    studies: Sequence[str]


@dataclass(frozen=True, slots=True)
class Pair:
    """`first` has the higher mean. `p` is over paired runs, and `p_programs` over programs."""

    first: str
    second: str
    ratio: float
    interval: tuple[float, float]
    wins: int
    ties: int
    losses: int
    pairs: int
    effect: float
    a12: float
    p: float = 1.0
    p_programs: float = 1.0

    @property
    def significant(self) -> bool:
        """Not if one has the higher mean and the other wins more of the runs."""
        return self.p < SIGNIFICANCE and self.effect > 0 and self.ratio > 1

    @property
    def verdict(self) -> str:
        if not self.significant:
            return _NO_DIFFERENCE
        return "better" if self.p_programs < SIGNIFICANCE else "better on these programs"


@dataclass(frozen=True, slots=True)
class Comparison:
    """`strategies` runs from the best down. With `obstacles`, its studies are not comparable."""

    name: str
    programs: Sequence[str]
    target: float
    strategies: Sequence[Standing]
    pairs: Sequence[Pair]
    settings: Mapping[str, str]
    obstacles: Sequence[str]
    caveats: Sequence[str]

    def sentences(self) -> list[str]:
        best = self.strategies[0]
        own = [pair for pair in self.pairs if pair.first == best.name]
        said = [
            f"{best.name} has the highest geometric mean: {best.speedup:.3f}x over the best level."
        ]
        if all(each.speedup == best.speedup for each in self.strategies):
            said = [f"All have the same geometric mean: {best.speedup:.3f}x over the best level."]
        if beaten := [f"{p.second} (by {p.ratio:.3f}x)" for p in own if p.significant]:
            said.append(f"On these programs, it is better than {', '.join(beaten)}.")
        if equals := [pair.second for pair in own if not pair.significant]:
            said.append(f"The data cannot tell {best.name} apart from {', '.join(equals)}.")
        # The least p of n pairs is 2 / 2^n, and Holm multiplies it by the number of tests.
        most = max(pair.pairs for pair in self.pairs)
        if len(self.pairs) * 2.0 ** (1 - most) >= SIGNIFICANCE:
            said.append("So few runs can show no difference at all: add repeats or programs.")
        return said

    def tables(self) -> list[Table]:
        return [self._ranking(), self._pairs(), self._programs(), self._effort()]

    def to_json(self) -> dict[str, Any]:
        return {
            "comparison": self.name,
            "programs": list(self.programs),
            "target_speedup": self.target,
            "strategies": [asdict(each) for each in self.strategies],
            "pairs": [
                asdict(pair) | {"significant": pair.significant, "verdict": pair.verdict}
                for pair in self.pairs
            ],
            "settings": dict(self.settings),
            "comparable": not self.obstacles,
            "warnings": [*self.obstacles, *self.caveats],
            "conclusion": " ".join(self.sentences()),
        }

    def _ranking(self) -> Table:
        ratios = "geometric mean", "low", "high", "median", "median low", "median high"
        columns = {"strategy": TEXT, **dict.fromkeys(ratios, RATIO), "mean rank": "{:.2f}"}
        columns |= {"improved": COUNT, "runs": COUNT}
        rows = [
            (
                s.name,
                s.speedup,
                *s.interval,
                s.median,
                *s.median_interval,
                s.mean_rank,
                s.improved,
                s.runs,
            )
            for s in self.strategies
        ]
        note = "Low and high bound 95% bootstrap intervals, over programs and repeats."
        return Table("ranking", "Confirmed speedups over the best level", columns, rows, note)

    def _pairs(self) -> Table:
        columns = {"first": TEXT, "second": TEXT, **dict.fromkeys(("ratio", "low", "high"), RATIO)}
        columns |= dict.fromkeys(("wins", "ties", "losses"), COUNT)
        columns |= {"p, runs": CHANCE, "p, programs": CHANCE, "effect": "{:.2f}", "A12": "{:.2f}"}
        rows = [
            (
                *(p.first, p.second, p.ratio, *p.interval, p.wins, p.ties, p.losses),
                *(p.p, p.p_programs, p.effect, p.a12, p.verdict),
            )
            for p in self.pairs
        ]
        note = (
            "Wins, ties and losses count programs. Each p is Wilcoxon's with Holm's correction. "
            "The effect is the rank-biserial correlation of the paired runs."
        )
        return Table("pairs", "Each pair", columns | {"verdict": TEXT}, rows, note)

    def _programs(self) -> Table:
        # A space keeps a contender of this very name from taking the first column.
        first = "program" + " " * any(each.name == "program" for each in self.strategies)
        columns = {first: TEXT} | {each.name: RATIO for each in self.strategies}
        rows = [
            (program, *(geometric_mean(each.speedups[program]) for each in self.strategies))
            for program in self.programs
        ]
        return Table(
            "programs", "Each program, by the geometric mean of its repeats", columns, rows
        )

    def _effort(self) -> Table:
        columns = {"strategy": TEXT, "trials": COUNT, "binaries": COUNT, "seconds": "{:.1f}"}
        columns |= {"invalid": SHARE, "duplicate": SHARE}
        columns |= {f"runs at {self.target:g}x": COUNT, "trials to it": COUNT}
        rows = [
            (
                *(s.name, s.trials, s.binaries, s.seconds, s.invalid_share, s.duplicate_share),
                *(s.reached_target, s.trials_to_target),
            )
            for s in self.strategies
        ]
        note = "Trials to the target are the median of the runs whose confirmed result reached it."
        return Table("effort", "An average run", columns, rows, note)
