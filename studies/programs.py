"""Turn the words that name programs into programs."""

import logging
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..evaluator.builder import Builder
from ..evaluator.errors import InputError, suggestion
from ..evaluator.llvm.flags import usable_flags
from ..evaluator.outcome import Failure
from ..evaluator.program import SOURCE_SUFFIXES, Limits, Program, user_path
from ..evaluator.workbench import Workbench
from ..graphs import Level
from ..polybench import bundled_program, find_tree, kernel_names, tree_kernels, tree_program
from .mistakes import about
from .naming import numbered
from .settings import Inputs

log = logging.getLogger(__name__)

SUITE = "polybench"
_CLOCK_MACROS = {"__DATE__": "%b %e %Y", "__TIME__": "%H:%M:%S"}


@dataclass(frozen=True, slots=True)
class Resolved:
    """A program, and the inputs that name it alone."""

    program: Program
    inputs: Inputs
    bundled: bool = False


def resolve(inputs: Inputs) -> list[Resolved]:
    """A program for each kernel and each file. This needs no toolchain; `combine` comes next."""
    cflags = usable_flags(inputs.cflags) + _stopped_clock(inputs)
    inputs = inputs.model_copy(update={"cflags": cflags, "ldflags": usable_flags(inputs.ldflags)})
    found: dict[tuple[Path, ...], Resolved] = {}
    for word in inputs.programs:
        with about("programs"):
            programs = list(_programs(word, inputs))
        for program, bundled in programs:
            own = _naming(inputs, [program.name] if bundled else program.sources)
            found.setdefault(program.sources, Resolved(_configured(program, own), own, bundled))
    for each in found.values():
        each.program.check_files()
    return list(found.values())


def combine(resolved: Sequence[Resolved], bench: Workbench) -> list[Resolved]:
    """Make one program of files among which only one has a `main`, and make all names distinct."""
    files = [each for each in resolved if not each.program.harness]
    mains = [each for each in files if len(files) == 1 or _has_main(each.program, bench)]
    if len(mains) not in (1, len(files)):
        names = ", ".join(each.program.sources[0].name for each in mains) or "none"
        raise InputError(
            "give either the files of one program, or files that are each a whole program "
            f"(those with a main function: {names})"
        )
    if len(mains) < len(files):
        resolved = [*(each for each in resolved if each not in files), _whole(mains[0], files)]
    named: dict[str, Resolved] = {}
    for each in resolved:
        name = next(name for name in numbered(each.program.name) if name not in named)
        named[name] = replace(each, program=replace(each.program, name=name))
    return list(named.values())


def recall(name: str, member: Mapping[str, Any], folder: str) -> Resolved:
    """A program of a stored study. If its `folder` is gone, it is looked for in the current one."""
    here = {"folder": folder if Path(folder).is_dir() else None}
    files = resolve(Inputs.read(member["inputs"] | here))
    whole = _whole(files[0], files) if len(files) > 1 else files[0]
    return replace(whole, program=replace(whole.program, name=name))


def _whole(main: Resolved, files: Sequence[Resolved]) -> Resolved:
    sources = tuple(each.program.sources[0] for each in files)
    return Resolved(replace(main.program, sources=sources), _naming(main.inputs, sources))


def _naming(inputs: Inputs, programs: Sequence[str | Path]) -> Inputs:
    """Paths are kept relative where they can be, so that a study can move with its folder."""
    words = (
        f"./{each.relative_to(inputs.folder)}"
        if isinstance(each, Path) and each.is_relative_to(inputs.folder)
        else str(each)
        for each in programs
    )
    return inputs.model_copy(update={"programs": tuple(words)})


def _programs(word: str, inputs: Inputs) -> Iterator[tuple[Program, bool]]:
    # Not resolved: a link's own folder is where its #include lines look.
    path = user_path(word, inputs.folder)
    if word == SUITE or word in kernel_names():
        if path.is_dir() and find_tree(path):
            log.warning("Using the bundled %s. For the folder of that name, write ./%s", word, word)
        for name in kernel_names() if word == SUITE else [word]:
            yield bundled_program(name, inputs.dataset), True
    elif not word or not path.exists():
        known = [SUITE, *kernel_names(), *_neighbours(word, path)]
        raise InputError(f"{word}: no such file or bundled kernel.{suggestion(word, known)}")
    elif kernels := _in_tree(path.resolve()):
        for root, source in kernels:
            yield tree_program(root, source, inputs.dataset), False
    elif path.is_dir():
        if not (files := sorted(p for p in path.glob("[!.]*.bc") if p.is_file())):
            raise InputError(
                f"{word} is a folder, and holds no .bc files and no kernels of a PolyBench/C tree "
                "(which has utilities/benchmark_list). Name the source files."
            )
        yield from ((Program(file.stem, (file,)), False) for file in files)
    elif path.suffix in SOURCE_SUFFIXES:
        yield Program(path.stem, (path,)), False
    else:
        raise InputError(f"{word}: a program's files must end in {', '.join(SOURCE_SUFFIXES)}")


def _stopped_clock(inputs: Inputs) -> tuple[str, ...]:
    """Flags that fix the time of compiling, if a source uses it, so that two builds can match."""
    paths = (user_path(word, inputs.folder) for word in inputs.programs)
    texts = [
        p.read_bytes() for p in paths if p.suffix == ".c" and p.is_file() and os.access(p, os.R_OK)
    ]
    flags = [
        f'-D{macro}="{time.strftime(layout)}"'
        for macro, layout in _CLOCK_MACROS.items()
        if any(macro.encode() in text for text in texts)
        and not any(flag.startswith(f"-D{macro}") for flag in inputs.cflags)
    ]
    return ("-Wno-builtin-macro-redefined", *flags) if flags else ()


def _neighbours(word: str, path: Path) -> list[str]:
    names = [p.name for p in path.parent.glob("*") if p.suffix in SOURCE_SUFFIXES]
    return [os.fspath(Path(word).parent / name) for name in names]


def _in_tree(path: Path) -> list[tuple[Path, Path]]:
    root = find_tree(path)
    if not root:
        return []
    if path.is_dir():
        return [(root, source) for source in tree_kernels(root) if source.is_relative_to(path)]
    # A kernel that the user added need not be in the tree's list.
    is_kernel = path.suffix == ".c" and b"polybench_start_instruments" in path.read_bytes()
    return [(root, path)] if is_kernel else []


def _configured(program: Program, inputs: Inputs) -> Program:
    if program.harness and (inputs.args or inputs.stdin):
        raise InputError(f"{program.name} is a kernel, and takes no arguments or standard input")
    if program.harness and inputs.printed_metrics:
        raise InputError(f"{program.name} is a kernel, and prints no metrics")
    return replace(
        program,
        cflags=program.cflags + inputs.cflags,
        ldflags=program.ldflags + inputs.ldflags,
        args=inputs.args,
        stdin=user_path(inputs.stdin, inputs.folder) if inputs.stdin else None,
        exit_status=inputs.exit_status,
        strip_optnone=inputs.strip_optnone,
        printed_metrics=inputs.printed_metrics,
        folder=Path(inputs.folder),
    )


def _has_main(program: Program, bench: Workbench) -> bool:
    [code] = bench.map(Builder(bench, program, Limits()).compile_level, [Level.O0])
    if isinstance(code, Failure):
        raise InputError(f"{program.sources[0].name} does not compile:\n{code}")
    return "main" in code.defines
