"""Keep the linker's `--wrap` working when llvm-link joins the files first.

The linker redirects only calls that are still undefined. So a wrapped symbol's definition is
renamed to `__real_NAME` before the join, which leaves other files' calls undefined.
"""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from ..errors import InputError
from ..host.tools import Command
from ..project.graph import BuildGraph, Link

WRAPPER = "__wrap_"
_RENAME = (
    'opt=$1 part=$2; shift 2; for name; do "$opt" -S "$part"'
    ' | grep -E "^(define .*@$name[(]|@$name = )"'
    ' | grep -Ev " (available_externally|external|extern_weak) " >/dev/null || continue;'
    ' printf "%s: {source: $name, target: __real_$name}\\n" function "global variable"'
    ' | "$opt" -passes=rewrite-symbols -rewrite-map-file=/dev/stdin "$part" -o "$part" || exit;'
    " done"
)


def wrapped_symbols(link: Link) -> list[str]:
    """However the flags pass `--wrap` on: with -Wl or -Xlinker, and with or without `=`."""
    words = ",".join(flag.removeprefix("-Wl,") for flag in link.words if flag != "-Xlinker")
    return list(dict.fromkeys(re.findall(r"(?:^|,)--?wrap[=,](\w+)", words)))


def check_wrappers(graph: BuildGraph, defined: Collection[str]) -> None:
    """A compile_commands.json says nothing of the link, and may hide a wrapper's purpose."""
    names = {each.removeprefix(WRAPPER) for each in defined if each.startswith(WRAPPER)}
    name = min(names.difference(wrapped_symbols(graph.link)), default=None)
    if name and any(step.compiler for step in graph.compiles):
        raise InputError(
            f"{graph.name} defines {WRAPPER}{name}, which nothing would call. Put your link's "
            f"-Wl,--wrap={name} in ldflags, or exclude that file."
        )


def renaming(opt: Path, part: Path, symbols: Sequence[str]) -> Command:
    """Changes the bitcode of one file in place."""
    return ["sh", "-c", _RENAME, "sh", opt, part, *symbols]
