"""Readers of the values of single settings. Each raises ValueError."""

import re
from collections.abc import Mapping
from typing import Any

from ...evaluator.errors import suggestion
from ...evaluator.metrics import METRICS, PRINTED_NAME, Metric, metric_named
from ...evaluator.settings import spelling
from ...evaluator.settings.constraints import Constraint
from ...graphs import OPTIMISING_LEVELS, Level
from .versions import renamed_numbers

# A printed number becomes a column beside these.
RESERVED = (
    *(*METRICS, "program", "number", "batch", "elapsed", "status", "speedup", "length", "phases"),
    *("frontend", "codegen", "options", "code", "duplicate", "message", "note", "board"),
    *("emulated", "file", "study", "strategy", "seed", "level", "verdict", "low", "high"),
    *("objective", "baseline", "trials", "binaries", "seconds", "stopped", "pipeline", "replay"),
    *("parts", "files", "held_out", "point", "time_speedup", "size_speedup"),
)


LABELS = ("toolchain", "target", "dataset_size", "suite")  # in the thesis's results CSV


def read_levels(words: list[str]) -> list[Level]:
    """Any of -O1 to -Oz, with or without the dash, or `all`."""
    known = {level.lower(): [level] for level in OPTIMISING_LEVELS} | {"all": [*OPTIMISING_LEVELS]}
    for word in words:
        if word.lstrip("-").lower() not in known:
            hint = suggestion(word, OPTIMISING_LEVELS, cutoff=0.5)
            raise ValueError(f"takes {', '.join(OPTIMISING_LEVELS)} or all, not '{word}'.{hint}")
    return list(dict.fromkeys(lv for word in words for lv in known[word.lstrip("-").lower()]))


def read_printed_patterns(value: Any) -> dict[str, Any]:
    patterns = {k.lower(): v for k, v in spelling.assignments(value, "energy=Joules:").items()}
    patterns = dict(renamed_numbers(patterns, "printed"))
    for name in patterns:
        if name in RESERVED or not re.fullmatch(PRINTED_NAME, name):
            raise ValueError(f"cannot call a number '{name}': choose a plain word of your own")
    return patterns


def read_objectives(value: Any) -> list[Metric]:
    words = spelling.some_names(value)
    objectives = list(dict.fromkeys(metric_named(word.lower()) for word in words))
    if len(objectives) > 2 or sum(not each.exact for each in objectives) > 1:
        raise ValueError("only a size can go with one other objective; a constraint limits others")
    return objectives


def check_constraints(texts: tuple[str, ...]) -> tuple[str, ...]:
    for text in texts:
        Constraint.parse(text)
    return texts


def read_labels(value: Any) -> dict[str, Any]:
    labels = spelling.assignments(value, "target=AArch64")
    for name in (name for name in labels if name not in LABELS):
        raise ValueError(f"takes {', '.join(LABELS)}, not '{name}'.{suggestion(name, LABELS)}")
    return labels


def read_genes(value: Any) -> dict[str, list[str]]:
    runs = spelling.assignments(value, "tidy=instcombine,simplifycfg", unnamed="g")
    return {name: spelling.names(run) for name, run in runs.items()}


def read_prelude(value: Any) -> list[str]:
    return [word for word in spelling.some_names(value) if word.lower() != "none"]


def read_needs(value: Any) -> dict[str, Any]:
    needs: dict[str, Any] = {}
    for each in [value] if isinstance(value, Mapping) else spelling.several(value):
        for then, firsts in spelling.assignments(each, "loop-versioning=licm").items():
            needs[then] = [*needs.get(then, ()), *spelling.names(firsts)]
    return needs


def read_starts(value: Any) -> list[Level]:
    words = spelling.some_names(value)
    return [] if [word.lower() for word in words] == ["none"] else read_levels(words)


def check_name(name: str) -> str:
    if not re.fullmatch(r"[^/\x00-\x1f\ud800-\udfff]{1,200}", name) or not name.strip():
        raise ValueError("a study's name has 1 to 200 printable characters, and no '/'")
    return name
