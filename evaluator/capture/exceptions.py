"""Which compiles stay as the project has them, and what clang needs to take over the others."""

import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from ..chips import is_bare_triple
from ..errors import InputError
from ..files import among
from ..host.tools import Tools
from ..llvm.bare_metal import deciding, likeness, older_architecture, with_integers_of
from ..llvm.clang import Clang
from ..llvm.hardening import in_place_of
from ..llvm.toolchain import Toolchain
from ..outcome import Failure
from ..project.arguments import Role, read_arguments
from ..project.graph import C_SUFFIXES, BuildGraph, Compile
from ..project.linker_scripts import picked_sections, script_words, symbol_sections

_RANKS = {"": 0, "-O0": 0, "-Og": 1, "-O": 1, "-O1": 1, "-Oz": 2, "-Os": 2, "-O2": 3}
_HIGHEST, _BARELY_OPTIMISED = 4, 1
_OWN_LEVEL = re.compile(rb'^\s*#\s*pragma\s+GCC\s+optimize.*"-?(O?[01g]"|f?no-)', re.MULTILINE)
_USES_FAST_INTEGERS = re.compile(rb"int_fast(8|16)_t\b(?!;)")
# The project's own compiler has accepted the code, and clang makes errors of some warnings.
_NO_WARNINGS = "-Wno-everything"


def with_exceptions(
    graph: BuildGraph,
    groups: Sequence[Sequence[int]],
    measured: Collection[int],
    toolchain: Toolchain,
    tools: Tools,
) -> BuildGraph:
    """Each of `groups` has the compiles of one link or archive."""
    steps, clang = graph.compiles, Clang(toolchain, graph, tools)
    lower = set(_at_a_lower_level(steps, groups))
    uses = Counter(flag for step in steps for flag in set(step.recorded))
    written = Counter((step.source, step.origin.output) for step in steps if step.origin)
    lacking = clang.lacking(step.recorded for step in steps)
    links = (each.link for each in graph.recording.products) if graph.recording else ()
    picked = [p for e in links for p in symbol_sections(script_words(e.words, e.site.folder))]
    asked = cache(lambda compiler, flag: os.fsdecode(tools.run([compiler, flag]).stdout).strip())

    @cache
    def refusal(flags: tuple[str, ...]) -> str:
        try:
            clang.backend(Path(os.devnull), [*(f for f in flags if f not in lacking), "-xc"])
            for flag in lacking.intersection(flags):
                in_place_of(flag)
        except InputError as error:
            return str(error).partition(". ")[0]
        return ""

    def reasons(number: int, step: Compile) -> Iterator[str]:
        assert step.origin
        yield step.left
        if step.language not in ("c", "c++") and (
            step.language or step.source.suffix not in C_SUFFIXES
        ):
            yield "it is not C or C++"
        if any(among(pattern, step.source, graph.folder) for pattern in graph.excluded):
            yield "the project file excludes it"
        if written[step.source, step.origin.output] > 1:
            yield "it is compiled in several ways to one file, which apply could not tell apart"
        if re.search("[\ud800-\udfff\n]", f"{step.source}{step.origin.output}"):
            yield "a recipe cannot hold its name, which is not plain UTF-8"
        if step.source.is_file() and _OWN_LEVEL.search(step.source.read_bytes()):
            yield "it turns optimisation down with #pragma GCC optimize, which clang ignores"
        if number not in measured:
            yield "only held-out workloads run it"
        if number in lower:
            yield f"the project builds it with {step.origin.level or 'no -O'}, unlike the others"
        for each in (
            each for each in read_arguments(step.recorded) if each.role is Role.INSTRUMENT
        ):
            yield f"it has {each.words[0]}"
        for flag in (
            f for f in sorted(lacking.intersection(step.recorded)) if 2 * uses[f] <= len(steps)
        ):
            yield f"the project gives it {flag}, which clang does not have"
        for section in picked_sections(picked, _own_assembly(step, tools)) if picked else ():
            yield f"the linker script picks out {section}, which clang might inline or merge"
        ours = (flag for flag in step.added if flag.startswith(("--target", "-march=rv")))
        yield refusal((*step.machine_flags(), *ours))

    def settled(number: int, step: Compile) -> Compile:
        step, ask = step.with_flags([_NO_WARNINGS]), partial(asked, step.compiler)
        if is_bare_triple(step.named_target or ask("-dumpmachine")):
            step = step.with_flags(_for_bare_metal(step, tools))
            step = step.with_flags(older_architecture(step.flags(), toolchain.major))
        elif not step.named_target:
            step = step.with_flags(_for_its_target(str(step.compiler), ask, toolchain))
        return replace(step, left=next(filter(None, reasons(number, step)), ""))

    return replace(graph, compiles=tuple(map(settled, range(len(steps)), steps)))


def _at_a_lower_level(steps: Sequence[Compile], groups: Sequence[Sequence[int]]) -> Iterator[int]:
    """A project does that to get round a bug. Whole libraries often differ in -O2 and -O3."""
    ranks = [_RANKS.get(step.origin.level, _HIGHEST) if step.origin else 0 for step in steps]
    highest = max(ranks, default=0)
    for group in filter(None, groups):
        counts = Counter(ranks[number] for number in group)
        usual = max(counts, key=lambda rank: (counts[rank], rank))
        least = max(usual, min(highest, _BARELY_OPTIMISED + 1))
        yield from (number for number in group if ranks[number] < least)


def _own_assembly(step: Compile, tools: Tools) -> str:
    assert step.origin
    assert step.compiler
    words = [step.compiler, *step.recorded, "-O0", "-fno-lto", "-S", "-o-", step.origin.word]
    with suppress(Failure):  # its source is gone
        return os.fsdecode(tools.run(step.origin.site.running(words)).stdout)
    return ""


def _for_bare_metal(step: Compile, tools: Tools) -> tuple[str, ...]:
    assert step.origin
    assert step.compiler
    site = step.origin.site
    flags, integers = likeness(step.compiler, deciding(step.recorded), step.is_cxx, site.folder)
    with suppress(Failure):  # its source is gone, or is none
        command = site.running([step.compiler, *step.recorded, "-E", "-P", step.origin.word])
        if integers and _USES_FAST_INTEGERS.search(tools.run(command).stdout):
            flags += with_integers_of(integers)
    return flags


def _for_its_target(
    compiler: str, asked: Callable[[str], str], toolchain: Toolchain
) -> tuple[str, ...]:
    """For a cross compiler, the flags that give clang the same target and the same headers."""
    triple = asked("-dumpmachine")
    if triple.partition("-")[0] == os.uname().machine:
        return ()
    flags = ["--no-default-config"] * (toolchain.major >= 16) + [f"--target={triple}"]
    if "clang" not in Path(compiler).resolve().name:
        prefix = Path(asked("-print-libgcc-file-name")).resolve().parents[4]
        sysroot = os.path.normpath(asked("-print-sysroot") or "/")
        flags += f"--sysroot={sysroot}", f"--gcc-toolchain={prefix}"
    return tuple(flags)
