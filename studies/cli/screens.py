"""What `tune` and `eval` print for people."""

import shlex
import textwrap
from collections.abc import Mapping, Sequence

from ...evaluator.metrics import (
    FLASH,
    INSTRUCTIONS,
    METRICS,
    TIME,
    Metric,
    Quantity,
    axes_of,
    gain_of,
    metric_named,
)
from ...evaluator.outcome import Outcome, Status
from ...evaluator.project.standards import OWN, Standard
from ...evaluator.targets.target import Device, is_a_board
from ..execution.evaluation import Evaluation
from ..records.names import command_for
from ..records.results import Build, Result, Stop, StudyResult, Unconfirmed
from ..records.turns import hottest
from .bytes_saved import show_breakdown, show_touch_ups
from .deliveries import by_reason, show_held_out
from .output import clock, counted, duration, print_table, wrapped_order

_UNREAL = " These timings say nothing about a real board."
_UNTRIED = (
    "No held-out workload was given, so the gain is known only for the input it was tuned on."
)
_MOST_COMMANDS = 12
_OF_OBJECTS = "size", "text", "executable_size"
_STOPS = {
    Stop.PATIENCE: "It stopped when it no longer improved.\n",
    Stop.EXHAUSTED: "It stopped when the strategy had nothing new to try.\n",
}


def show_result(result: Result) -> None:
    tally = result.tally
    failed = ", ".join(f"{n} {s}" for s, n in tally.statuses.items() if s != "ok")
    binaries = counted(tally.binaries, "distinct binary", "distinct binaries")
    counts = f"{counted(tally.trials, 'trial')}, {binaries}, {clock(tally.seconds)}"
    print(f"{result.program}: {counts}{f' ({failed})' if failed else ''}")
    _show_board(result.board)
    if result.objective.exact and Status.SKIPPED in tally.statuses:
        print("A trial that could not be the result is skipped, and is not run.")
    print(_STOPS.get(tally.stopped, ""))
    if result.build.parts:
        print(f"Each figure is the geometric mean of {len(result.build.parts)} programs.")
    winner = {"winner": Outcome(Status.OK, result.build.metrics)} if result.gain else {}
    _show_builds(result.baselines, result.baseline, winner, result.objective, result.board)
    emulated = result.emulated and (is_a_board(result.board) or not result.objective.exact)
    print(f"\n{_headline(result)}{_verdict(result)}{' Emulated.' * emulated}")
    if result.breakdown:
        show_breakdown(result.breakdown, OWN if result.own else result.baseline)
    if result.gain and result.build.parts:
        _show_parts(result)
    show_held_out(result.build.held_out, OWN if result.own else result.baseline)
    has_gain = result.gain or (result.own and result.own.speedup > 1)
    if has_gain and result.objective.raced and not result.build.held_out:
        print(_UNTRIED)
    if result.shares:
        _show_files(result)
    for footprint in result.build.footprints.values():
        print(f"\nMeasured: {', '.join(footprint.binaries)}")
        for line in by_reason(footprint.untuned):
            print(f"Built as the project builds it, {line}")
    _show_build(result.build, with_phases=bool(result.gain) and not result.by_function)
    if result.front:
        _show_front(result)
    print(flush=True)


def show_study(study: StudyResult, storage: str, programs: int) -> None:
    if len(study.results) > 1:
        _show_summary(study)
    if study.best_so_far:
        _show_unconfirmed(study.best_so_far)
        print(
            f"The boards were emulated.{_UNREAL}\n"
            * (study.emulated and TIME in study.best_so_far.build.metrics),
            end="",
        )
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
        print(f"To carry on: {command_for('resume', study.name, storage)}")
    builds = [each.build for each in (*study.results, study.best_so_far) if each]
    choices = " --program NAME" * (programs > 1 or any(build.parts for build in builds))
    choices += " --pick fastest|smallest|N" * any(result.front for result in study.results)
    if any(result.own for result in study.results):
        recipe = shlex.quote(f"{study.name}.recipe.json")
        print(f"To keep it: {command_for('export', study.name, storage)}{choices} -o {recipe}")
        print(f"To build with it: phasewright apply {recipe} -- YOUR BUILD COMMAND")
        return
    print(f"To get the executable: {command_for('build', study.name, storage)}{choices} -o EXE")
    if any(build.assignment.parts for build in builds) and not study.interrupted:
        export = f"{command_for('export', study.name, storage)}{choices}"
        print(f"For your own build: {export} -o tuned.mk (or .cmake, .sh)")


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


def show_evaluation(evaluation: Evaluation, objective: Metric) -> None:
    outcome = evaluation.outcome
    print(f"{evaluation.program}: {outcome.status}")
    if outcome.message:
        print(textwrap.indent(outcome.message, "  "))
    _show_board(evaluation.board)
    print()
    given = {"given": outcome} if outcome.ok else {}
    _show_builds(evaluation.baselines, evaluation.baseline, given, objective, evaluation.board)
    _show_build(evaluation.build, with_phases=True)


def _show_files(result: Result) -> None:
    build, hot = result.build, hottest(result.shares)
    level = build.assignment.standard.flag
    orders = {name: counted(len(o.order), "phase") for name, o in build.assignment.parts.items()}
    orders |= {name: ", ".join(own) or "no change" for name, own in result.changes.items()}
    hot = list(result.shares) if result.by_function else hot
    rows = [(name, f"{result.shares[name]:.0%}", orders.get(name, level)) for name in hot]
    if (others := 1 - sum(result.shares[name] for name in hot)) > 1e-9:
        rows.append(("others", f"{others:.0%}", level))
    print()
    print_table(("function" if result.by_function else "file", "share", "build"), rows, ["share"])


def _show_board(board: Device | None) -> None:
    if board and is_a_board(board):
        print(f"Measured on: {board}.{_UNREAL * board.emulated}")
    elif board:
        how = "in QEMU" if board.emulated else "by your command"
        print(f"Built for {board.cpu}, and checked {how}.")


def _headline(result: Result) -> str:
    """The gain over the project's own build, and where it came from."""
    if not (own := result.own):
        return ""
    if result.build.assignment.level is OWN and result.front:
        return f"Nothing beat your own build in {result.objective}.\n"
    if result.build.assignment.level is OWN:
        return "Nothing beat your own build, so a recipe changes nothing.\n"
    gain = f"{own.speedup:.3f}x {_better(result.objective)} {OWN.flag}"
    proof = "{:.0%} interval {:.3f} to {:.3f}".format(result.confidence, *own.interval)
    if result.objective.exact:
        gain, proof = (
            f"{1 - 1 / own.speedup:.1%} smaller than {OWN.flag}",
            f"{own.speedup:.3f}x, exact",
        )
    elif result.objective is INSTRUCTIONS and result.emulated and not is_a_board(result.board):
        proof = "exact"
    standard = f"{own.speedup / result.speedup:.3f}x from clang {result.baseline.flag}"
    standard = "nothing from a standard level" if result.baseline is OWN else standard
    search = f"{result.speedup:.3f}x from the search" if result.gain else "nothing from the search"
    return f"{gain} ({proof}):\n  {standard}, and {search}.\nThe search, "


def _better(objective: Metric) -> str:
    if objective is TIME:
        return "as fast as"
    if objective.startswith("1/"):
        return f"the {objective.printed} of"
    return f"{'fewer' if objective.quantity is Quantity.COUNT else 'lower'} {objective} than"


def _verdict(result: Result) -> str:
    level, tried = result.baseline.flag, result.confirmation
    if result.refusal:
        return f"no improvement: keep {level}. The finalist was refused: {result.refusal}"
    if not tried:
        best = "" if result.baseline is OWN else ", the best standard level"
        return f"no improvement: no order was shown to beat {level}{best}."
    if result.objective.exact and not result.gain:
        return f"no improvement: keep {level}. The finalist was no smaller ({tried.speedup:.3f}x)."
    if result.objective.exact:
        saved = 1 - 1 / tried.speedup
        return f"{result.verdict}: {saved:.1%} smaller than {level} ({tried.speedup:.3f}x, exact)."
    low, high = tried.interval
    proof = f"{result.confidence:.0%} interval {low:.3f} to {high:.3f}"
    proof += f", {len(tried.samples)} fresh pairs"
    proof = "exact" if tried.is_exact else proof
    better = _better(result.objective)
    if result.gain:
        return f"improved: {tried.speedup:.3f}x {better} {level} ({proof})."
    return f"no improvement: keep {level}. The finalist measured {tried.speedup:.3f}x ({proof})."


def _show_builds(
    levels: Mapping[Standard, Outcome],
    best: Standard,
    more: Mapping[str, Outcome],
    objective: Metric,
    board: Device | None,
) -> None:
    reference = levels[best].metrics
    metrics = [metric_named(m) for m in dict.fromkeys([*METRICS, *reference]) if m in reference]
    if FLASH in metrics:  # which says more than the other sizes
        metrics = [m for m in metrics if m is objective or m not in _OF_OBJECTS]
    rows = []
    unbuilt = {
        lv.flag: o.message for lv, o in levels.items() if o.status is Status.SKIPPED and not o.code
    }
    shown = {level.flag: each for level, each in levels.items() if level.flag not in unbuilt}
    for label, outcome in (shown | dict(more)).items():
        if outcome.ok:
            cells = [_cell(name, outcome.metrics.get(name)) for name in metrics]
            cells.append(f"{gain_of(reference[objective], outcome.metrics[objective]):.2f}x")
            rows.append(
                [
                    label,
                    *cells,
                    ("baseline" if OWN in levels else "best level") * (label == best.flag),
                ]
            )
        elif outcome.excess:
            cells = [_cell(m, outcome.metrics[m]) if m in outcome.metrics else "" for m in metrics]
            rows.append([label, *cells, "", "over the limit"])
        else:
            rows.append([label, *[""] * (len(metrics) + 1), outcome.status])
    counted_there = INSTRUCTIONS if board and board.emulated else None
    columns = [*(m.heading + " (emulated)" * (m is counted_there) for m in metrics), "gain"]
    print_table(["build", *columns, ""], rows, numeric=columns)
    for line in by_reason(unbuilt):
        print(f"Not built, {line}")


def _cell(metric: Metric, value: float | None) -> str:
    if value is None:
        return "missing"
    if metric.quantity is Quantity.SECONDS:
        return duration(value)
    if metric.quantity is Quantity.NUMBER:
        return f"{value:.5g}"
    return f"{value:,.0f}{' B' * (metric.quantity is Quantity.BYTES)}"


def _show_build(build: Build, with_phases: bool) -> None:
    orders = {f" of {file}": each for file, each in build.assignment.files.items()} or {
        "": build.candidate
    }
    for whose, candidate in orders.items() if with_phases else ():
        print(f"\nPhases{whose} ({len(candidate.order)}):")
        print(wrapped_order(candidate.order.to_json()))
        show_touch_ups(candidate)
    if not build.replay:
        return
    if len(build.replay) > _MOST_COMMANDS or any(" awk " in line for line in build.replay):
        print("\nTo rebuild it without Phasewright, export it, or see replay with --json.")
        return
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
    rows, (size, pace) = [], axes_of(result.objectives)
    for number, point in enumerate(result.front, 1):
        build, time = point.build, point.pace
        what = (
            build.assignment.level.flag
            if build.assignment.level
            else counted(len(build.candidate.order), "phase")
        )
        times = _cell(pace, build.metrics[pace]), f"{time.speedup:.2f}x"
        sizes = (_cell(size, point.bytes), f"{point.confirmations[size].speedup:.2f}x")
        rows.append((number, what, *times, "{:.2f} to {:.2f}".format(*time.interval), *sizes))
    print("\nThe confirmed Pareto front, against the best level in each:\n")
    headings = ("point", "build", pace, "gain", "interval", size, "gain")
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
