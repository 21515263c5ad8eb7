"""ghopper's configuration, in YAML or JSON, as the settings of a study."""

import json
from typing import Any

import yaml

from ...evaluator.errors import InputError, suggestion

SUFFIXES = (".yaml", ".yml", ".json")

_SECTIONS = {
    "config": {
        "benchmark_suite_path": "programs",
        "phase_orders_path": "orders",
        "benchmark_timeout_in_s": "run_timeout",
        "output_path": "append_csv",
    },
    "metadata": {
        "benchmark_suite_name": "suite",
        "target": "target",
        "toolchain": "toolchain",
        "dataset_size": "dataset_size",
    },
}
_NEEDED = ("benchmark_suite_path", "phase_orders_path")
_DEFAULTS = {"printed_metrics": True, "run_timeout": 300, "append_csv": "out.csv"}


def read_config(text: str, shown: str) -> dict[str, Any]:
    document = _mapping(_parsed(text, shown), _SECTIONS, shown)
    config, labels = (
        _mapping(document.get(name, {}), keys, f"{shown}: {name}")
        for name, keys in _SECTIONS.items()
    )
    for key in (key for key in _NEEDED if key not in config):
        raise InputError(f"{shown}: config needs {key}")
    for key, value in (config | labels).items():
        if not isinstance(value, str | int | float):
            raise InputError(f"{shown}: {key} takes one value, not {value!r}")
    settings = {_SECTIONS["config"][key]: str(value) for key, value in config.items()}
    named = {_SECTIONS["metadata"][key]: str(value) for key, value in labels.items()}
    # With ./ a folder called polybench is not the bundled suite.
    folder = settings["programs"]
    folder = folder if folder.startswith((".", "/", "~")) else f"./{folder}"
    return _DEFAULTS | settings | {"programs": folder, "labels": named}


def _parsed(text: str, shown: str) -> Any:
    try:
        # JSON may have tabs, which YAML forbids. The base loader keeps 12.10 and "no" as text.
        return (
            json.loads(text) if text.lstrip().startswith("{") else yaml.load(text, yaml.BaseLoader)
        )
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>", ', "at ").split())
        raise InputError(f"{shown}: not YAML or JSON: {cause}") from None


def _mapping(value: Any, known: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict) and value:
        raise InputError(f"{place}: this should hold {', '.join(known)}")
    found = {
        key.strip().lower(): each
        for key, each in dict(value or {}).items()
        if each not in (None, "")
    }
    for key in (key for key in found if key not in known):
        hint = suggestion(key, known) or f" ghopper's are: {', '.join(known)}."
        raise InputError(f"{place}: no such key as '{key}'.{hint}")
    return found
