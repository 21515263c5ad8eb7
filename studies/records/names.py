"""Names for studies and their entries."""

import shlex
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

from .defaults import DEFAULT_STORAGE
from .settings import Inputs

OF_COMPARISON = ",strategy="  # follows its name in those of its studies
_MOST_JOINED = 3


def numbered(wanted: str) -> Iterator[str]:
    yield wanted
    yield from (f"{wanted}-{number}" for number in count(2))


def default_name(programs: Sequence[str], inputs: Inputs) -> str:
    if len(programs) == 1:
        return programs[0]
    if len(inputs.programs) == 1:
        return Path(inputs.folder, inputs.programs[0]).resolve().name
    return f"{programs[0]}-and-{len(programs) - 1}-more"


def group_name(programs: Sequence[str]) -> str:
    """Of the programs that share one search."""
    few = len(programs) <= _MOST_JOINED
    return "+".join(programs) if few else f"{programs[0]}+{len(programs) - 1}-more"


def command_for(verb: str, name: str, storage: str) -> str:
    """The command line that does `verb` to a study."""
    elsewhere = ["--storage", storage] * (storage != DEFAULT_STORAGE)
    return shlex.join(["phasewright", *verb.split(), name, *elsewhere])
