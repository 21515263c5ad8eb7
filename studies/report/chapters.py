"""What a report says, section by section."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...evaluator.metrics import Metric
from ...graphs import OPTIMISING_LEVELS, Level
from ...graphs.formats import graph_to_dot
from ...graphs.picture import draw
from ..analysis.comparison import judge
from ..analysis.curves import Axis
from ..analysis.facts import caveats, machine_of, obstacles, shared_facts, spelt
from ..analysis.failures import failures_of
from ..analysis.searches import StoredSearch
from ..analysis.summary import means_of_orders, summary_of
from ..tables import COUNT, RATIO, TEXT, Table
from . import progress
from .blocks import Block, Chapter, Chart, Fold, Listing, Report, Text
from .ratios import Bar, bars, boxes
from .subject import Subject
from .winners import Champion, contribution_figure, contribution_table, graph_of

_MEAN = "geometric mean"
_LONG_TABLE, _MOST_FAILURES, _MOST_PANELS, _LONGEST_MESSAGE = 15, 100, 60, 2000


def compose(names: Sequence[str], subject: Subject, target: float, notes: Sequence[str]) -> Report:
    if subject.ranked:
        comparison = judge(names, subject.contenders, target, notes)
        headline, tables = comparison.sentences(), comparison.tables()
        flagged, notes = comparison.obstacles, comparison.caveats
        subject.runs = {each.name: subject.runs[each.name] for each in comparison.strategies}
    else:
        summaries = [summary_of(study, None, subject.metric) for study in subject.studies]
        flagged, notes = obstacles(subject.studies), [*notes, *caveats(subject.studies)]
        headline, tables = summaries[0].sentences(), [summaries[0].table()]
        if summaries[1:]:
            headline = [f"{each.study.name}: {each.sentences()[0]}" for each in summaries]
            tables = [
                replace(each.table(), name=f"summary-{number}", title=each.study.name)
                for number, each in enumerate(summaries, 1)
            ]
    sections = {
        "Results": [tables[0], *map(_folded, tables[1:])],
        "Convergence": _convergence(subject),
        "Time and size": _time_and_size(subject),
        "Standard levels": _levels(subject),
        "Pareto front": _fronts(subject),
        "Winners": _winners(subject),
        "Phase graph": _graph(subject),
        "Failures": _failures(subject),
        "Settings and machine": _settings(subject),
    }
    warnings = [*(f"Not comparable: {each}" for each in flagged), *notes]
    parts = [Chapter(title, list(blocks)) for title, blocks in sections.items()]
    return Report(", ".join(names), headline, warnings, parts)


def _folded(table: Table) -> Block:
    return Fold(table.title, [table]) if len(table.rows) > _LONG_TABLE else table


def _convergence(subject: Subject) -> Iterator[Block]:
    metric, axis = subject.metric, Axis.of(subject.studies[0].first.settings.budget)
    repeated = any(runs[1:] for own in subject.runs.values() for runs in own.values())
    band = " A band runs from the lowest repeat to the highest." if repeated else ""
    several = len(subject.programs) > 1
    overall = band or " A band holds the middle half of the programs." * several
    caption = (
        f"The best so far{', by the geometric mean over the programs' * several}. A run's curve is "
        f"capped at its result, so a lucky sample does not count.{overall}"
    )
    yield Chart("convergence", caption, partial(progress.convergence, subject.runs, metric, axis))
    if several:
        runs = {name: _some(own) for name, own in subject.runs.items()}
        drawn = partial(progress.convergence_by_program, runs, metric, axis)
        yield Chart("convergence-by-program", f"The same for {_each(subject)}.{band}", drawn)


def _time_and_size(subject: Subject) -> Iterator[Block]:
    several, labels = len(subject.programs) > 1, _labels(subject, "the best level")
    panels = {
        label: {
            name: _with_mean([_delivered(runs, subject.metric, metric) for runs in own.values()])
            for name, own in subject.runs.items()
        }
        for metric, label in labels.items()
    }
    caption = (
        f"What the searches for {subject.metric} delivered, against the best level in each metric. "
        "A line spans the repeats, or for a single run its interval."
    )
    yield Chart("winners", caption, partial(bars, [*subject.programs, *[_MEAN] * several], panels))

    names = list(subject.programs)
    spreads = {
        label: [_of_binaries(runs, metric) for runs in subject.pooled.values()]
        for metric, label in labels.items()
    }
    if several and len(subject.studies) == 1:
        runs = [run for [run] in subject.pooled.values()]
        means = {m: means_of_orders({run: run.speedups(m) for run in runs}) for m in labels}
        if any(len(each) for each in means.values()):
            names.append("mean of each order")
            for metric, label in labels.items():
                spreads[label].append(means[metric].to_numpy())
    caption = "All distinct binaries, by the search's own samples: quartiles, worst and best."
    yield Chart("trials", caption, partial(boxes, names, spreads))
    if len(subject.runs) > 1:
        each = [[run for runs in own.values() for run in runs] for own in subject.runs.values()]
        spreads = {label: [_of_binaries(runs, m) for runs in each] for m, label in labels.items()}
        drawn = partial(boxes, list(subject.runs), spreads)
        yield Chart("trials-by-strategy", "The same for each strategy.", drawn)


def _levels(subject: Subject) -> Iterator[Block]:
    def gain(runs: Sequence[StoredSearch], metric: Metric, level: Level) -> Bar:
        pairs = ((r.level_value(metric, Level.O0), r.level_value(metric, level)) for r in runs)
        return Bar(_mean([plain / own for plain, own in pairs if plain and own]))

    programs = subject.pooled.values()
    gains = {
        metric: {
            level.flag: _with_mean([gain(runs, metric, level) for runs in programs])
            for level in OPTIMISING_LEVELS
        }
        for metric in subject.shown
    }
    if not any(np.isfinite(bar.value) for own in gains[subject.shown[0]].values() for bar in own):
        yield Text("-O0 was not measured, so there is nothing to set the levels against.")
        return
    names = [*subject.programs, *[_MEAN] * (len(programs) > 1)]
    panels = {label: gains[metric] for metric, label in _labels(subject, "-O0").items()}
    yield Chart("levels", "The standard levels against -O0.", partial(bars, names, panels))
    cells = {f"{flag[1:]} {m}": own for m, each in gains.items() for flag, own in each.items()}
    rows = [
        (name, *(None if np.isnan(own[row].value) else own[row].value for own in cells.values()))
        for row, name in enumerate(names)
    ]
    columns = {"program": TEXT} | dict.fromkeys(cells, RATIO)
    yield _folded(Table("levels", "The gain of each level over -O0", columns, rows))


def _fronts(subject: Subject) -> Iterator[Block]:
    if len(subject.shown) < 2:
        yield Text(f"Only {subject.shown[0]} was measured. For a front, tune for time and size.")
        return
    caption = (
        f"For {_each(subject)}; lower left is better. The axes reach to three times the best "
        "level, or as far as the front does."
    )
    yield Chart("front", caption, partial(progress.fronts, _some(subject.pooled), *subject.shown))
    rows = [
        (
            *(run.program, run.entry.header.study, number, point.build.assignment.level or "tuned"),
            *(point.pace.speedup, *point.pace.interval, point.bytes),
        )
        for runs in subject.pooled.values()
        for run in runs
        for number, point in enumerate(run.result.front if run.result else (), 1)
    ]
    columns = {"program": TEXT, "study": TEXT, "point": COUNT, "build": TEXT}
    columns |= dict.fromkeys(("speedup", "low", "high"), RATIO) | {"bytes": COUNT}
    if rows:
        yield _folded(Table("front", "The confirmed fronts", columns, rows))


def _winners(subject: Subject) -> Iterator[Block]:
    if not subject.winners:
        yield Text("No order beat the best standard level.")
    for number, winner in enumerate(subject.winners):
        by = f", by {winner.contender}" * (len(subject.runs) > 1)
        unproven = " (unconfirmed)" * (not winner.best.interval)
        title = f"{winner.run.program}: {winner.best.speedup:.3f}x{unproven}{by}"
        blocks = _winner(winner, subject.metric, drawn=number < _MOST_PANELS)
        yield Fold(title, list(blocks), open=not number)
    if (table := contribution_table(subject.winners)).rows:
        yield Fold(table.title, [table])


def _winner(winner: Champion, metric: Metric, drawn: bool) -> Iterator[Block]:
    result = winner.run.result
    for whose, candidate in winner.best.orders.items():
        settings = {"frontend": candidate.frontend, "codegen": str(candidate.codegen)}
        said = spelt(settings | dict(candidate.options))
        yield Text(f"{len(candidate.order)} phases{whose}, with {said}:")
        yield Listing(str(candidate.order))
        if steps := [f"{', '.join(t.functions) or 'all'}: {t}" for t in candidate.touch_ups]:
            yield Fold(
                "Its touch-ups, after the functions that get each", [Listing("\n".join(steps))]
            )
    if winner.contributions and drawn:
        noise = " Each is one short measurement, so a few percent may be noise." * (
            not metric.exact
        )
        caption = f"The winning path of {winner.run.program}, and what each phase is worth.{noise}"
        figure = partial(contribution_figure, winner, graph_of(winner.study), metric)
        yield Chart(f"contributions-{winner.run.program}", caption, figure)
    elif not winner.contributions:
        yield Text("It was not measured without each of its phases.")
    if result and result.build.parts:
        rows = [(name, p.speedup, *(p.interval or ())) for name, p in result.build.parts.items()]
        columns = {"program": TEXT} | dict.fromkeys(("speedup", "low", "high"), RATIO)
        yield Table("parts", "The shared order on each program", columns, rows)
    if result and result.build.replay:
        yield Fold("To rebuild it without Phasewright", [Listing("\n".join(result.build.replay))])


def _graph(subject: Subject) -> Iterator[Block]:
    winner = next(iter(subject.winners), None)
    graph = graph_of(winner.study if winner else subject.studies[0])
    path = winner.candidate.order.names if winner else ()
    if not graph.phases:
        yield Text("These trials have no phases.")
        return
    title = f"The winning path of {winner.run.program}" if winner else "No order won"
    more = ", which gained the most. For another's, use --program" * (len(subject.winners) > 1)
    dot = graph_to_dot(graph, path, title)
    yield Chart("graph", f"{title}{more}.", partial(draw, graph, path), dot)


def _failures(subject: Subject) -> Iterator[Block]:
    failures = failures_of(run for study in subject.studies for run in study.runs)
    if not failures:
        yield Text("No order failed.")
        return
    total, shown = sum(each.count for each in failures), failures[:_MOST_FAILURES]
    more = f" The {len(shown)} commonest causes are listed." * (len(shown) < len(failures))
    yield Text(
        f"{total:,} trials failed.{more} A command replays the shortest order with that cause, in "
        "the study's folder."
    )
    for each in shown:
        codes = map(Listing, filter(None, [each.message[:_LONGEST_MESSAGE], each.replay]))
        yield Fold(
            f"{each.program}: {each.count:,} \u00d7 {each.status}", list(codes), len(shown) < 4
        )
    columns = {"program": TEXT, "status": TEXT, "trials": COUNT, "message": TEXT, "replay": TEXT}
    rows = [(f.program, f.status, f.count, f.message[:_LONGEST_MESSAGE], f.replay) for f in shown]
    yield Fold("As a table", [Table("failures", "Failures", columns, rows)])


def _settings(subject: Subject) -> Iterator[Block]:
    facts = shared_facts(subject.studies)
    yield Table(
        "settings", "What the searches share", {"setting": TEXT, "value": TEXT}, list(facts.items())
    )
    rows = []
    for each in subject.contenders:
        strategy = each.studies[0].first.header.strategy
        seeds = (str(s.first.settings.seed) for s in each.studies if not s.first.header.imported)
        rows.append((each.name, strategy.name, ", ".join(seeds), spelt(strategy.settings)))
    columns = dict.fromkeys(("name", "strategy", "seeds", "its settings"), TEXT)
    yield Table("strategies", "The strategies", columns, rows)
    machines: dict[str, dict[str, None]] = {}
    for run in (run for study in subject.studies for run in study.runs):
        for key, value in machine_of(run.entry).items():
            machines.setdefault(key, {})[value] = None
    found = [(k, min(v) if k == "started" else " | ".join(v)) for k, v in machines.items()]
    if found:
        yield Table("machine", "The machine", {"fact": TEXT, "value": TEXT}, found)


def _labels(subject: Subject, over: str) -> dict[Metric, str]:
    return {metric: f"gain in {metric} over {over} (more is better)" for metric in subject.shown}


def _delivered(runs: Sequence[StoredSearch], objective: Metric, metric: Metric) -> Bar:
    found = [(best, run.level_value(metric)) for run in runs if (best := run.best(objective))]
    if metric == objective and len(found) == 1 and (only := found[0][0]).speedup:
        return Bar(only.speedup, *(only.interval or ()))
    gains = [level / b.metrics[metric] for b, level in found if level and b.metrics.get(metric)]
    return Bar(_mean(gains), min(gains, default=np.nan), max(gains, default=np.nan))


def _of_binaries(runs: Sequence[StoredSearch], metric: Metric) -> np.ndarray:
    firsts = (run.trials["code"].isna() | ~run.trials["code"].duplicated() for run in runs)
    return np.concatenate([r.speedups(metric)[own] for r, own in zip(runs, firsts, strict=True)])


def _with_mean(values: Sequence[Bar]) -> list[Bar]:
    """A program that lacks its figure leaves the mean empty, so all means cover the same ones."""
    return [*values, *[Bar(_mean([bar.value for bar in values]))] * (len(values) > 1)]


def _mean(values: Sequence[float]) -> float:
    return float(np.exp(np.mean(np.log(values)))) if values else np.nan


def _some(runs: Mapping[str, Sequence[StoredSearch]]) -> dict[str, Sequence[StoredSearch]]:
    return dict(list(runs.items())[:_MOST_PANELS])


def _each(subject: Subject) -> str:
    return (
        f"the first {_MOST_PANELS} programs" if subject.programs[_MOST_PANELS:] else "each program"
    )
