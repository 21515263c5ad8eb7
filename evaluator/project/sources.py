"""Which words of a compiler's command are sources, and the flags that clang gets for one."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .arguments import WITHOUT_PCH, Argument, Role, without_levels, words_of
from .graph import SOURCE_SUFFIXES

HEADER_SUFFIXES = ".h", ".hh", ".hpp", ".hxx", ".H"
_LINKED = re.compile(r"\.([oa]|so(\..*)?)$")
_COMPILED = *SOURCE_SUFFIXES, *HEADER_SUFFIXES, ".i", ".ii"


class NamedSource(NamedTuple):
    """`language` is what `-x` would say, if the suffix does not."""

    word: str
    language: str | None

    @property
    def is_header(self) -> bool:
        return (
            self.language.endswith("-header")
            if self.language
            else self.word.endswith(HEADER_SUFFIXES)
        )


def sources_in(compiler: str, arguments: Sequence[Argument]) -> list[NamedSource]:
    """The last -x before a source says. Without one, a driver for C++ takes C for C++."""
    is_cxx = "++" in Path(compiler).name or "--driver-mode=g++" in words_of(arguments)
    found, chosen = [], "none"
    for each in arguments:
        if each.role is Role.LANGUAGE:
            chosen = each.value
        elif each.role is Role.INPUT and chosen != "none":
            found.append(NamedSource(each.value, chosen))
        elif each.role is Role.INPUT and (suffix := Path(each.value).suffix) in _COMPILED:
            found.append(NamedSource(each.value, "c++" if is_cxx and suffix == ".c" else None))
    return found


def flags_in(arguments: Sequence[Argument]) -> tuple[str, ...]:
    """Without the level, the files, and what is the build's own business.

    Any other word stays, since it may be the value of a flag that is not in the table.
    """
    sources = {source.word for source in sources_in("", arguments)}
    files = (a for a in arguments if a.value in sources or _LINKED.search(a.value))
    dropped = {each for each in files if each.role is Role.INPUT}
    kept = (each for each in arguments if not (each.rule.dropped or each in dropped))
    return without_levels([word for each in kept for word in _without_pch(each)])


def _without_pch(argument: Argument) -> tuple[str, ...]:
    flag, *rest = argument.words
    if argument.words == ("-Xclang", "-include-pch"):
        return flag, *WITHOUT_PCH["-include-pch"]
    return *WITHOUT_PCH.get(flag, (flag,)), *rest
