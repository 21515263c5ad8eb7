"""Loose sources for a microcontroller: clang compiles them, and its GCC links them for QEMU."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..errors import InputError
from ..host.tools import Command, Tools
from ..project.arguments import Role, read_arguments, without_levels, words_of
from ..project.graph import BuildGraph, Compile
from ..project.linker_scripts import names_a_script
from .bare_metal import deciding, likeness
from .toolchain import BareMetal

_DROPPABLE = "-ffunction-sections", "-fdata-sections"


def for_the_chip(graph: BuildGraph, bare: BareMetal) -> BuildGraph:
    """With flags that give each step the processor, the ABI and the headers of the link."""
    if graph.harness:
        raise InputError(f"{graph.name} is a kernel, whose harness needs Linux: take a Cortex-A")
    if names_a_script(graph.link.words):
        raise InputError(
            "loose sources get start-up code and a linker script for the emulator. To keep your "
            f'own, give the whole command, as in --build "{bare.compiler.name} ... -T SCRIPT"'
        )

    def settled(step: Compile) -> Compile:
        own = _for_clang(graph, bare, step.flags(), step.is_cxx)
        # What the user says comes last, and counts.
        return replace(step, added=(*own, *_DROPPABLE, *step.added))

    return graph.with_steps(settled)


def for_start_up(graph: BuildGraph, bare: BareMetal) -> tuple[str, ...]:
    like_gcc = _for_clang(graph, bare, [*graph.compiles[0].recorded, *graph.link.flags], False)
    return *like_gcc, *_machine_flags(graph), *_DROPPABLE, "-Os", "-fno-builtin", "-w"


def linking(graph: BuildGraph, bare: BareMetal, objects: Sequence[Path], output: Path) -> Command:
    link, driver = graph.link, _for_cxx(bare.compiler) if graph.has_cxx else bare.compiler
    script = str(bare.start_up.with_suffix(".ld"))
    ours = "-nostartfiles", "-Wl,--gc-sections", bare.layout, "-T", script
    libraries = words_of(a for a in read_arguments(link.libraries) if a.role is not Role.SPECS)
    maths = ["-lm"] * (link.maths and "-nolibc" not in bare.library)
    start: Command = [driver, *_for_gcc(graph, bare), *_machine_flags(graph), *ours]
    return [*start, *objects, *without_levels(libraries), *maths, "-o", output]


def has_file(compiler: Path, name: str, flags: Sequence[str] = ()) -> bool:
    """Whether that GCC finds it among its libraries. If not, it repeats the bare name."""
    return Tools().run([compiler, *flags, f"-print-file-name={name}"]).stdout.startswith(b"/")


def _machine_flags(graph: BuildGraph) -> list[str]:
    given = deciding([*graph.compiles[0].recorded, *graph.link.flags])
    return [flag for flag in given if flag.startswith("-m")]


@cache
def _for_cxx(compiler: Path) -> Path:
    """Many toolchains come without a C++ library, and much firmware needs none."""
    has_library = has_file(compiler, "libstdc++.a")
    return compiler.with_name(compiler.name.replace("gcc", "g++")) if has_library else compiler


def _for_gcc(graph: BuildGraph, bare: BareMetal) -> tuple[str, ...]:
    """The user may choose another C library."""
    given = read_arguments([*graph.compiles[0].recorded, *graph.link.words])
    specs = words_of(dict.fromkeys(each for each in given if each.role is Role.SPECS))
    return *bare.flags, *(specs or bare.library)


def _for_clang(
    graph: BuildGraph, bare: BareMetal, flags: Sequence[str], is_cxx: bool
) -> tuple[str, ...]:
    given = (word for word in deciding(flags) if "specs" not in word)
    asked = deciding([*_for_gcc(graph, bare), *given])
    return *bare.flags, *likeness(str(bare.compiler), asked, is_cxx, graph.folder).flags
