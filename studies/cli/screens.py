"""What `tune` and `eval` print for people."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

from ...evaluator.outcome import COUNTERS, Objective, Outcome, Status, sampled
from ...evaluator.running.confirm import CONFIDENCE
from ...graphs import Level
from ..benches import kind_of
from ..naming import command
from ..results import Build, Result, Stop, StudyResult, Unconfirmed
from ..single import Evaluation
from .output import clock, counted, duration, print_table, wrapped_order

_METRICS = {"time": "time", "size": "size", "text": ".text", "executable_size": "executable"}
_UNREAL = " These timings say nothing about a real board."
_STOPS = {
    Stop.PATIENCE: "It stopped when it no longer improved.\n",
    Stop.EXHAUSTED: "It stopped when the strategy had nothing new to try.\n",
}


def show_result(result: Result) -> None:
    tally = result.tally
    named = {str(Status.SKIPPED): "for features"}
    failed = ", ".join(f"{n} {named.get(s, s)}" for s, n in tally.statuses.items() if s != "ok")
    binaries = counted(tally.binaries, "distinct binary", "distinct binaries")
    counts = f"{counted(tally.trials, 'trial')}, {binaries}, {clock(tally.seconds)}"
    print(f"{result.program}: {counts}{f' ({failed})' if failed else ''}")
    _show_board(result.board)
    print(_STOPS.get(tally.stopped, ""))
    if result.build.parts:
        print(f"Each figure is the geometric mean of {len(result.build.parts)} programs.")
    winner = {"winner": Outcome(Status.OK, result.build.metrics)} if result.gain else {}
    _show_builds(result.baselines, result.baseline, winner, result.objective)
    print(f"\n{_verdict(result)}{' Emulated.' * result.emulated}")
    if result.gain and result.build.parts:
        _show_parts(result)
    _show_build(result.build, with_phases=bool(result.gain))
    if result.front:
        _show_front(result)
    print(flush=True)


def show_study(study: StudyResult, storage: str, programs: int) -> None:
    if len(study.results) > 1:
        _show_summary(study)
    if study.best_so_far:
        _show_unconfirmed(study.best_so_far)
        print(f"The boards were emulated.{_UNREAL}\n" * study.emulated, end="")
    if study.name is None:
        print("Interrupted before the first trial. Nothing was stored.")
        return
    pace = f" in {clock(study.seconds)} ({study.new_trials / study.seconds:.1f}/s)"
    if study.new_trials < study.trials:
        pace = (
            f", {study.new_trials} of them now{pace}" if study.new_trials else ", none of them now"
        )
    done = f"{'Interrupted after ' * study.interrupted}{counted(study.trials, 'trial')}{pace}"
    print(f"{done}, stored as '{study.name}' in {storage}.")
    if study.interrupted:
        print(f"To carry on: {command('resume', study.name, storage)}")
    builds = [each.build for each in (*study.results, study.best_so_far) if each]
    choices = " --program NAME" * (programs > 1 or any(build.parts for build in builds))
    choices += " --pick fastest|smallest|N" * any(result.front for result in study.results)
    print(f"To get the executable: {command('build', study.name, storage)}{choices} -o EXE")


def show_sweep(studies: Sequence[StudyResult]) -> None:
    rows = [
        (
            *(study.name, study.trials, sum(bool(result.gain) for result in study.results)),
            "" if study.interrupted else f"{study.averages()['geometric_mean']:.3f}x",
        )
        for study in studies
        if study.name
    ]
    emulated = " (emulated)" * any(study.emulated for study in studies)
    headings = ("study", "trials", "improved", f"gain{emulated}")
    print()
    print_table(headings, rows, numeric=headings[1:])


def show_evaluation(evaluation: Evaluation, objective: Objective) -> None:
    outcome = evaluation.outcome
    print(f"{evaluation.program}: {outcome.status}")
    if outcome.message:
        print(textwrap.indent(outcome.message, "  "))
    _show_board(evaluation.board)
    print()
    given = {"given": outcome} if outcome.ok else {}
    _show_builds(evaluation.baselines, evaluation.baseline, given, objective)
    _show_build(evaluation.build, with_phases=True)


def _show_board(board: Mapping[str, Any] | None) -> None:
    if board:
        unreal = _UNREAL * board["emulated"]
        print(f"Measured on: {kind_of(board)}.{unreal}")


def _verdict(result: Result) -> str:
    level, tried = result.baseline.flag, result.confirmation
    if not tried:
        return f"no improvement: no order was shown to beat {level}, the best standard level."
    if result.objective is Objective.SIZE:
        saved = 1 - 1 / tried.speedup
        return f"{result.verdict}: {saved:.1%} smaller than {level} ({tried.speedup:.3f}x, exact)."
    low, high = tried.interval
    proof = f"{CONFIDENCE:.0%} interval {low:.3f} to {high:.3f}, {len(tried.samples)} fresh pairs"
    better = (
        "as fast as" if result.objective is Objective.TIME else f"fewer {result.objective} than"
    )
    if result.gain:
        return f"improved: {tried.speedup:.3f}x {better} {level} ({proof})."
    return f"no improvement: keep {level}. The finalist measured {tried.speedup:.3f}x ({proof})."


def _show_builds(
    levels: Mapping[Level, Outcome], best: Level, more: Mapping[str, Outcome], objective: Objective
) -> None:
    reference = levels[best].metrics
    metrics = [name for name in (*_METRICS, *COUNTERS) if name in reference]
    rows = []
    for label, outcome in ({level.flag: o for level, o in levels.items()} | dict(more)).items():
        if outcome.ok:
            cells = [_cell(name, outcome.metrics.get(name)) for name in metrics]
            cells.append(f"{reference[objective] / outcome.metrics[objective]:.2f}x")
            rows.append([label, *cells, "best level" * (label == best.flag)])
        else:
            rows.append([label, *[""] * (len(metrics) + 1), outcome.status])
    columns = [*(_METRICS.get(name, name) for name in metrics), "gain"]
    print_table(["build", *columns, ""], rows, numeric=columns)


def _cell(metric: str, value: float | None) -> str:
    if value is None:
        return "missing"
    return duration(value) if metric == "time" else f"{value:,.0f}{' B' * (metric in _METRICS)}"


def _show_build(build: Build, with_phases: bool) -> None:
    if with_phases:
        order = build.candidate.order
        print(f"\nPhases ({len(order)}):")
        print(wrapped_order(order.to_json()))
    print("\nTo rebuild it without Phasewright:")
    print(textwrap.indent("\n".join(build.replay), "  "))


def _show_parts(result: Result) -> None:
    rows = [
        (program, f"{part.speedup:.2f}x", "{:.2f} to {:.2f}".format(*part.interval or ()))
        for program, part in result.build.parts.items()
    ]
    headings = ("program", f"gain over {result.baseline.flag}", "interval")
    print()
    print_table(headings, rows, numeric=headings[1:])


def _show_front(result: Result) -> None:
    rows, pace = [], sampled(result.objectives) or Objective.TIME
    for number, point in enumerate(result.front, 1):
        build, time = point.build, point.pace
        what = build.level.flag if build.level else counted(len(build.candidate.order), "phase")
        times = _cell(pace, build.metrics[pace]), f"{time.speedup:.2f}x"
        sizes = (
            _cell("size", build.metrics["size"]),
            f"{point.confirmations[Objective.SIZE].speedup:.2f}x",
        )
        rows.append((number, what, *times, "{:.2f} to {:.2f}".format(*time.interval), *sizes))
    print("\nThe confirmed Pareto front, against the fastest and the smallest level:\n")
    headings = ("point", "build", pace, "gain", "interval", "size", "gain")
    print_table(headings, rows, numeric=headings[2:])


def _show_unconfirmed(best: Unconfirmed) -> None:
    # The commands come first: an order that was not shrunk fills the screen.
    _show_build(best.build, with_phases=False)
    level = best.baseline.flag
    if best.estimate > 1:
        print(
            f"\n{best.program}: best so far about {best.estimate:.2f}x over {level}, unconfirmed."
        )
    else:
        print(f"\n{best.program}: best so far is {level}, the best standard level.")


def _show_summary(study: StudyResult) -> None:
    rows = [
        (
            *(result.program, result.baseline.flag, result.verdict, f"{result.speedup:.2f}x"),
            "{:.2f} to {:.2f}".format(*result.interval) if result.gain else "",
            len(result.build.candidate.order) if result.gain else "",
        )
        for result in study.results
    ]
    headings = ("program", "best level", "verdict", "gain", "interval", "phases")
    print_table(headings, rows, numeric=headings[3:])
    emulated = " (emulated)" * study.emulated
    averages = "geometric mean {geometric_mean:.3f}x, median {median:.3f}x"
    print(f"\nOver the best standard level: {averages.format(**study.averages())}{emulated}.")
