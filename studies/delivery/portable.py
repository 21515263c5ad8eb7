"""A program's settings for a recipe, which must lead to the sources of whichever copy it is in."""

import os
from pathlib import Path
from typing import Any

from ...evaluator.files import shown_path, user_path
from ...evaluator.project.arguments import absolute_flags
from ...evaluator.project.moves import FolderMove
from ..inputs.programs import Resolved

_PATHS = "stdin", "working_folder", "inputs", "outputs"


def portable(resolved: Resolved) -> dict[str, Any]:
    """Its paths start at its project file's folder, or else at the one that it was tuned in."""
    inputs, home = resolved.inputs.to_json(), resolved.program.folder
    here = Path(inputs["folder"])

    def moved(text: str) -> str:
        path = Path(os.path.normpath(user_path(text, str(here))))
        travels = path.is_relative_to(home) or (home != here and not text.startswith(("/", "~")))
        return shown_path(path, home) if travels else text

    for key in (key for key in _PATHS if inputs[key]):
        given = inputs[key]
        inputs[key] = moved(given) if isinstance(given, str) else list(map(moved, given))
    if resolved.program.is_project:
        inputs["programs"] = [os.path.join(".", moved(word)) for word in inputs["programs"]]  # noqa: PTH118
    for key in ("cflags", "ldflags"):
        flags = inputs[key] if home == here else absolute_flags(inputs[key], here)
        inputs[key] = [
            f if f.startswith("-D") else FolderMove(home, Path()).applied(f) for f in flags
        ]
    return inputs | {"folder": str(home)}
