"""What to try when a user's program does not build."""

import re

from ..project.graph import BuildGraph, Scope

_CAUSES = {
    r"implicit-function-declaration|implicit-int|int-conversion|incompatible-(function-)?pointer": (
        "If this is old C, give it the flag -std=gnu89."
    ),
    r"(multiple definition of|duplicate symbol:|multiply defined) .?main\b|named 'main'": (
        "Several files have a main function: exclude those of the other programs."
    ),
    r"multiple definition of|duplicate symbol|multiply defined": (
        "If your build puts one of these files into an archive or another program, give --build, "
        "which repeats its real link. If this is old C that defines variables in headers, give it "
        "the flag -fcommon."
    ),
    r"'(iostream|vector|string|cstdio|cstdint|algorithm|memory|map)' file not found": (
        "Install the C++ library's headers (on Debian: g++)."
    ),
    r"undefined (reference to|symbol:) .?main\b": "No source has a main function: add a driver.",
    r"undefined (reference to|symbol:) .?__real_": (
        "This is for the linker's --wrap: put your link's -Wl,--wrap=NAME in ldflags."
    ),
    r"undefined (reference|symbol)": "A source or a library is missing.",
}


def advice_on(message: str, graph: BuildGraph) -> str:
    """With a line break before it, or nothing."""
    advice = next((text for cause, text in _CAUSES.items() if re.search(cause, message)), "")
    if "is missing" in advice and (twice := [s.source.name for s in graph.compiles if s.twice]):
        advice = f"{twice[0]} is compiled in several ways, and only --build keeps them all."
    if graph.scope is Scope.WHOLE and "is missing" in advice:
        advice += " If a library or an assembly file calls into the program, set keep_symbols."
    return f"\n{advice}" if advice else ""
