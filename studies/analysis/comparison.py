"""From contenders' confirmed results to who is better."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import combinations
from math import log
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from ...evaluator.errors import InputError
from ...evaluator.measure.confirmation import LEAST_GAIN
from ...evaluator.outcome import SOUND
from ...evaluator.settings.spelling import several
from ..execution.contest import Contest
from ..records.defaults import DEFAULT_STORAGE, DEFAULT_TARGET
from ..records.settings import check_target
from ..storage import Storage
from . import statistics
from .contenders import Contender, contenders_of
from .curves import trials_to_reach
from .facts import caveats, listed, obstacles, shared_facts
from .searches import StoredSearch, read_studies
from .standings import Comparison, Pair, Standing

_EXACT = 1e-9  # the margin for sizes, against rounding


def compare_studies(
    names: str | Sequence[str],
    *,
    target_speedup: float = DEFAULT_TARGET,
    storage: str | Path = DEFAULT_STORAGE,
) -> Comparison:
    """Of stored studies, sweeps or comparisons."""
    names, location = list(several(names)), str(storage)
    contenders = contenders_of(read_studies(names, location), names)
    if len(contenders) < 2:
        raise InputError(
            f"there is nothing to compare '{names[0]}' with. Name more studies, or to run "
            "strategies on programs, add --strategies."
        )
    return judge(names, contenders, target_speedup, unstarted(names, contenders, location))


def unstarted(names: Sequence[str], contenders: Sequence[Contender], location: str) -> list[str]:
    """A caveat for each comparison among `names` that lacks some of its studies."""
    present = {study.name for each in contenders for study in each.studies}
    with closing(Storage(location)) as storage:
        plans = {name: plan for name in names if (plan := storage.comparison(name))}
    return [
        f"The comparison '{name}' is not finished."
        for name, plan in plans.items()
        if not present.issuperset(Contest.from_json(name, plan).studies())
    ]


def judge(
    names: Sequence[str], contenders: Sequence[Contender], target: float, notes: Sequence[str] = ()
) -> Comparison:
    check_target(target)
    studies = [study for each in contenders for study in each.studies]
    programs, left_out = _common_programs(contenders)
    runs = [[each.finished[program] for program in programs] for each in contenders]
    logs = [[np.log([_speedup(run) for run in repeats]) for repeats in own] for own in runs]
    exact = all(study.first.settings.objectives[0].exact for study in studies)
    margin = _EXACT if exact else log(LEAST_GAIN)
    resamples = statistics.resampled(logs)
    ranks = statistics.mean_ranks(np.array([statistics.scores(each) for each in logs]), margin)
    standings = [
        _standing(*each, programs, target)
        for each in zip(contenders, runs, logs, resamples, ranks, strict=True)
    ]
    order = sorted(range(len(standings)), key=lambda place: -standings[place].speedup)
    pairs = _pairs([(contenders[n].name, logs[n], resamples[n]) for n in order], margin)
    flagged, notes = obstacles(studies), [*notes, *caveats(studies)]
    if left_out:
        flagged.append(f"Left out, since not all have a result for them: {listed(left_out)}.")
    if programs[1:] and any(study.first.settings.same_seed for study in studies):
        notes.append(
            "With same_seed, programs share their luck, so the tests overstate the evidence."
        )
    found = programs, target, [standings[place] for place in order], pairs, shared_facts(studies)
    return Comparison(", ".join(names), *found, flagged, notes)


def _common_programs(contenders: Sequence[Contender]) -> tuple[list[str], list[str]]:
    for each in (each for each in contenders if not each.finished):
        raise InputError(
            f"{each.name} has no confirmed result, and only those are ranked: it is unfinished, or "
            "was imported. To set its best trials against another's, use: phasewright summary A B"
        )
    planned = (p for each in contenders for s in each.studies for p in s.programs)
    shared = {p: all(p in each.finished for each in contenders) for p in planned}
    if not any(shared.values()):
        raise InputError("these studies cannot be compared: no program has a result in all")
    return [p for p in shared if shared[p]], [p for p in shared if not shared[p]]


def _speedup(run: StoredSearch) -> float:
    assert run.result
    return run.result.speedup


def _standing(
    contender: Contender,
    runs: Sequence[Sequence[StoredSearch]],
    logs: statistics.Logs,
    resamples: np.ndarray,
    rank: float,
    programs: Sequence[str],
    target: float,
) -> Standing:
    scores, flat = statistics.scores(logs), [run for repeats in runs for run in repeats]
    trials = pd.concat([run.trials[["status", "duplicate"]] for run in flat])
    tallies = [run.result.tally for run in flat if run.result]
    needed = (trials_to_reach(run, run.entry.settings.objectives[0], target) for run in flat)
    reached = [count for count in needed if count]
    return Standing(
        name=contender.name,
        speedup=float(np.exp(scores.mean())),
        interval=statistics.interval(resamples.mean(axis=1), scores.mean()),
        median=float(np.exp(np.median(scores))),
        median_interval=statistics.interval(np.median(resamples, axis=1), float(np.median(scores))),
        mean_rank=float(rank),
        runs=len(flat),
        improved=sum(_speedup(run) > 1 for run in flat),
        reached_target=len(reached),
        trials_to_target=median(reached) if reached else None,
        invalid_share=int((~trials["status"].isin(SOUND)).sum()) / max(len(trials), 1),
        duplicate_share=int(trials["duplicate"].sum()) / max(len(trials), 1),
        trials=float(np.mean([tally.trials for tally in tallies])),
        binaries=float(np.mean([tally.binaries for tally in tallies])),
        seconds=float(np.mean([tally.seconds for tally in tallies])),
        speedups={p: list(map(_speedup, own)) for p, own in zip(programs, runs, strict=True)},
        settings=dict(contender.studies[0].first.header.strategy.settings),
        studies=[study.name for study in contender.studies],
    )


def _pairs(ranked: Sequence[tuple[str, statistics.Logs, np.ndarray]], margin: float) -> list[Pair]:
    """The one with the higher mean comes first in each."""
    found, tests = [], []
    for (first, a, a_again), (second, b, b_again) in combinations(ranked, 2):
        gaps = statistics.scores(a) - statistics.scores(b)
        by_program = statistics.beyond(gaps, margin)
        by_run = statistics.beyond(statistics.paired_runs(a, b), margin)
        tests.append((statistics.signed_ranks(by_run), statistics.signed_ranks(by_program)))
        found.append(
            Pair(
                first,
                second,
                ratio=float(np.exp(gaps.mean())),
                interval=statistics.interval((a_again - b_again).mean(axis=1), gaps.mean()),
                wins=int((by_program > 0).sum()),
                ties=int((by_program == 0).sum()),
                losses=int((by_program < 0).sum()),
                pairs=len(by_run),
                effect=tests[-1][0].effect,
                a12=statistics.a12(a, b),
            )
        )
    adjusted = (statistics.holm([each[side].p for each in tests]) for side in (0, 1))
    return [replace(each, p=p, p_programs=q) for each, p, q in zip(found, *adjusted, strict=True)]
