"""Link-time optimisation with plain tools: join the bitcode, and hide what only it uses."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..host.tools import Command
from ..project.graph import BuildGraph, Module
from .steps import Steps, program_lines, writing
from .toolchain import Toolchain
from .wrappers import WRAPPER, renaming, wrapped_symbols

# The C and C++ libraries call a program's own allocator, if it has one.
_KEPT = "main", "malloc", "calloc", "realloc", "free", "_Zn*", "_Zd*", f"{WRAPPER}*"
_KEPT_ON_14 = "_Znwm", "_Znam", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"  # it reads no patterns
_EXPORTS_ALL = r"^-rdynamic$|^-Wl,(.*,)?(-E|--?export-dynamic)(,|$)"
_KEEP = '"$1" -S -disable-verify "$2" | awk -f "$3" - "$4" >"$5"'


def linking(
    toolchain: Toolchain, graph: BuildGraph, module: Module, parts: Sequence[Steps]
) -> Steps:
    """For a project's own build and for firmware, the list of what stays visible is beside it."""
    linked = parts[0].output.with_name(f"{module.stem}.linked.bc")
    if not graph.command and (wrapped := wrapped_symbols(graph.link)):
        parts = [each.then(renaming(toolchain.opt, each.output, wrapped)) for each in parts]
    link: Command = [toolchain.tool("llvm-link"), *(each.output for each in parts), "-o", linked]
    if not (graph.command or toolchain.bare):
        return Steps([link], linked, parts)
    visible = linked.with_suffix(".visible")
    names = (
        graph.joins[-1 - module.number].visible
        if graph.command
        else ["?", *_kept(toolchain, graph)]
    )
    return Steps([link, writing(visible, names)], linked, parts, [visible])


def hiding(
    toolchain: Toolchain, graph: BuildGraph, linked: Steps
) -> tuple[list[Command], str, str]:
    """Commands to run first, the phase that hides symbols, and the flag that it needs."""
    if linked.beside:
        program, listed = (linked.output.with_suffix(end) for end in (".awk", ".kept"))
        files = linked.output, program, *linked.beside, listed
        keep: Command = ["sh", "-c", _KEEP, "sh", toolchain.opt, *files]
        first = [writing(program, program_lines("kept.awk")), keep]
        return first, "internalize", f"-internalize-public-api-file={listed}"
    exported = any(re.search(_EXPORTS_ALL, flag) for flag in graph.link.libraries)
    flag = f"-internalize-public-api-list={','.join(_kept(toolchain, graph))}"
    return [], "verify" if exported else "internalize", flag


def _kept(toolchain: Toolchain, graph: BuildGraph) -> list[str]:
    names = [*_KEPT, *graph.keep_symbols, *(WRAPPER + name for name in wrapped_symbols(graph.link))]
    return [*names, *_KEPT_ON_14 * (toolchain.major == 14)]


def probing_flags(work: str | Path) -> list[str]:
    """For the link that `probing.sh` reads."""
    words = "--cref", "--no-demangle", f"-Map={work}/map"
    return [each for word in words for each in ("-Xlinker", word)]
