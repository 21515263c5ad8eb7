"""What a study's figures depend on, in words; and what of it differs between studies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from hashlib import sha256
from typing import Any, NamedTuple

from ...evaluator.settings.measurement import Method
from ...evaluator.targets.target import is_a_board
from ..records.codec import encode
from ..records.settings import Budget, Inputs
from ..storage import Entry
from .searches import StoredStudy

# Studies that differ in these measure different things.
_DECISIVE = ("target", "toolchain", "objective")
_METHOD = [key for key in Method.declared() if key not in ("counters", "full_links")]
_NO_OUTPUT = sha256(sha256(b"").hexdigest().encode()).hexdigest()  # a hash of each workload's
_MOST_NAMED = 6


class Fact(NamedTuple):
    """`detail` tells apart facts that read the same."""

    text: str
    detail: Any = None


def facts_of(entry: Entry) -> dict[str, Fact]:
    header, settings = entry.header, entry.settings
    objective = {"objective": Fact(", ".join([*settings.objectives, *settings.constraint]))}
    if labels := entry.header.imported:
        return objective | {key: Fact(labels[key] or "unknown") for key in labels if key != "rows"}
    inputs = {key: getattr(settings, key) for key in ("dataset", "cflags", "ldflags", "args")}
    inputs |= {"run": settings.run, "scope": settings.scope}
    return {
        "target": Fact(header.target),
        "toolchain": Fact(f"LLVM {header.llvm.version}"),
        **objective,
        "budget": Fact(budget_text(settings.budget)),
        "inputs": Fact(spelt(inputs)),
        "method": Fact(spelt({key: getattr(settings, key) for key in _METHOD}) or "the default"),
        **_space_facts(entry),
    }


def machine_of(entry: Entry) -> dict[str, str]:
    header = entry.header
    if entry.header.imported:
        return {}
    board = {
        f"board {key}": value
        for key, value in (encode(header.board) if header.board else {}).items()
    }
    tools = {"llvm": header.llvm.version, "triple": header.llvm.triple}
    found = {**header.machine, **board, **tools, "phasewright": header.version}
    return {key: str(value) for key, value in (found | {"started": header.started}).items()}


def shared_facts(studies: Sequence[StoredStudy]) -> dict[str, str]:
    """Each fact. One that differs has all its values."""
    return {key: " | ".join(_texts(found)) for key, found in _gathered(studies).items()}


def obstacles(studies: Sequence[StoredStudy]) -> list[str]:
    """Why their figures cannot be set against each other."""
    found = [_difference(k, v) for k, v in _gathered(studies).items() if k in _DECISIVE and v[1:]]
    versions: dict[str, list[Any]] = {}
    for study in studies:
        for program, version in _versions(study.first):
            if version not in versions.setdefault(program, []):
                versions[program].append(version)
    if changed := [program for program, each in versions.items() if each[1:]]:
        found.append(f"The source, data set, flags or input differ for {listed(changed)}.")
    return found


def caveats(studies: Sequence[StoredStudy]) -> list[str]:
    """What a reader should know of their figures."""
    found = [
        _difference(k, v) for k, v in _gathered(studies).items() if k not in _DECISIVE and v[1:]
    ]
    own = [study for study in studies if not study.first.header.imported]
    emulated = [study.first.header.board for study in studies if study.first.header.emulated]
    if any(map(is_a_board, emulated)):
        found.append("The boards were emulated. These timings say nothing about a real board.")
    if not all(map(is_a_board, emulated)):
        found.append("It ran in an emulator. A count of instructions is exact, and is not a time.")
    if len(own) < len(studies):
        found.append("Imported results were neither checked for correct output nor confirmed.")
    lax = (study for study in own if study.first.settings.check in (None, "true"))
    references = (run.entry.header.references for study in lax for run in study.runs)
    if silent := {name: None for each in references for name in each if each[name] == _NO_OUTPUT}:
        found.append(f"No output was checked for {listed(list(silent))}.")
    if unfinished := [study.name for study in own if study.unfinished]:
        found.append(f"Not finished: {listed(unfinished, '; ')}.")
    return found


def budget_text(budget: Budget) -> str:
    units = {"trials": "trials", "binaries": "distinct binaries", "time": "seconds"}
    parts = (
        f"{limit:,.10g} {units.get(key, 'trials without improvement')}"
        for key, limit in vars(budget).items()
        if limit
    )
    return " or ".join(parts) or "the whole list"


def spelt(settings: Mapping[str, Any]) -> str:
    """Those that are set."""
    words = {
        k: " ".join(map(str, v)) if isinstance(v, list | tuple) else v for k, v in settings.items()
    }
    return ", ".join(
        key if value is True else f"{key}={f'{value:.6g}' if isinstance(value, float) else value}"
        for key, value in words.items()
        if value or (key == "core" and value is not None)
    )


def listed(names: Sequence[str], separator: str = ", ") -> str:
    more = len(names) - _MOST_NAMED
    return separator.join(names[:_MOST_NAMED]) + f" and {more} more" * (more > 0)


def _space_facts(entry: Entry) -> dict[str, Fact]:
    space, settings = entry.space, entry.settings
    assert space
    graph, rules = space.graph, asdict(space.rules)
    lengths = f"{rules.pop('min_length')} to {rules.pop('max_length')}"
    starts = ", ".join(level.flag for level in settings.start) or "none"
    pool = f"{len(graph.phases)} {'genes' if space.genes else 'phases'}"
    rules |= {key: [">".join(pair) for pair in rules[key]] for key in ("avoid", "needs")}
    return {
        "phase pool": Fact(pool, [space.variants, space.genes]),
        "graph": Fact(f"{settings.graph}, {len(graph.counts)} edges", graph.counts),
        "length": Fact(lengths),
        "other rules": Fact(spelt(rules | {"no knobs": not settings.knobs}) or "none"),
        "starting orders": Fact(starts + ", tried first" * settings.try_starts),
    }


def _versions(entry: Entry) -> Iterator[tuple[str, Any]]:
    for program, member in entry.header.members.items():
        kept = (key for key in Inputs.declared() if key not in ("programs", "folder", "stdin"))
        version = [member.inputs.get(key) or None for key in kept], member.files
        yield program, [entry.header.imported["dataset size"]] if entry.header.imported else version


def _gathered(studies: Sequence[StoredStudy]) -> dict[str, list[Fact]]:
    found: dict[str, list[Fact]] = {}
    for study in studies:
        for key, fact in facts_of(study.first).items():
            if fact not in found.setdefault(key, []):
                found[key].append(fact)
    return {key: facts for key, facts in found.items() if not (facts[1:] and key == "experiment")}


def _texts(facts: Sequence[Fact]) -> list[str]:
    return list(dict.fromkeys(fact.text for fact in facts))


def _difference(key: str, facts: Sequence[Fact]) -> str:
    texts = _texts(facts)
    how = f": {listed(texts, '; ')}" if texts[1:] else ""
    return f"The studies differ in {key}{how}."
