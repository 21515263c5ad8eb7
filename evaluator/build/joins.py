"""Find what LTO may join in each link of a recorded build. `apply` asks the linker the same way."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from ...graphs import Level
from ..host.tools import Command
from ..llvm.joining import probing_flags
from ..llvm.steps import program_lines, writing
from ..llvm.wrappers import wrapped_symbols
from ..outcome import Failure, Status
from ..project.graph import Join, Link, Module
from ..project.linker_scripts import is_placed, script_words
from ..project.recording import Archive, RealLink, compiles_in
from ..project.regions import Assignment
from .builder import Builder
from .relinker import Relinker
from .workbench import Workbench

_START = "set -eu; work=$1 llvm_objcopy=$2 llvm_nm=$3; shift 3"


def find_joins(bench: Workbench, builder: Builder, level: Level) -> tuple[Join, ...]:
    """From its objects at that level. Raises `Failure` if there is none."""
    graph, linker = builder.graph, builder.linker
    assert graph.recording
    assert isinstance(linker, Relinker)
    partial = (link for each in graph.recording.products for link in each.link.inputs.values())
    # A partial link mixes them with other code, so that they could not be taken out again.
    mixed = {n for e in partial if isinstance(e, RealLink) and e.is_partial for n in compiles_in(e)}
    mixed |= {n for each in graph.recording.products for n in _placed_by_name(each.link)}
    objects = list(bench.call(builder.compile, Assignment(level)).objects)

    def shell(work: Path, line: str, *words: str | Path, inside: Path | None = None) -> list[str]:
        script = "\n".join([_START, *program_lines("probing.sh"), line])
        tools = map(bench.toolchain.tool, ("llvm-objcopy", "llvm-nm"))
        command: Command = ["sh", "-c", script, "sh", work, *tools, *words]
        return os.fsdecode(bench.tools.run(command, folder=inside).stdout).split()

    def tag(module: Module) -> None:
        (file := bench.folder() / "part.o").write_bytes(objects[module.number])
        shell(file.parent, 'tag_part "$@"', file, str(module.number))
        objects[module.number] = file.read_bytes()
        file.unlink()

    def join_of(link: RealLink) -> Join:
        _check_joinable(link)
        work = bench.folder()
        builder.maker.run([writing(work / "visible.awk", program_lines("visible.awk"))])
        binary = linker.probe(link, objects, probing_flags(work))
        if not (parts := shell(work, 'tags_in "$1" || true', binary)):
            raise Failure(Status.SKIPPED, "its link has no file that could be joined")
        visible = shell(work, 'visible_in "$@"', binary, *link.words, inside=link.site.folder)
        output = graph.name_of(link.output)
        return Join(output, tuple(dict.fromkeys(map(int, parts))), tuple(visible))

    bench.all(tag, (each for each in graph.tunable if each.number not in mixed))
    found = bench.map(join_of, (each.link for each in graph.recording.measured))
    if not (joins := tuple(each for each in found if isinstance(each, Join))):
        raise next(each for each in found if isinstance(each, Failure))
    return joins


def _placed_by_name(link: RealLink) -> Iterator[int]:
    """The compiles whose objects its script picks out, and would not find in a join."""
    words, folder = script_words(link.words, link.site.folder), link.site.folder
    for path, part in link.inputs.items() if words else ():
        name = os.path.relpath(path, folder)
        members = part.members if isinstance(part, Archive) else [(name, part)]
        for member, each in members:
            if isinstance(each, int) and is_placed(words, member, name):
                yield each


def _check_joinable(link: RealLink) -> None:
    if re.search(r"(^|-)(ld(\.\w+)?|lld|mold)$", Path(link.words[0]).name):
        raise Failure(Status.SKIPPED, "the build starts its linker without a compiler")
    if wrapped_symbols(Link(link.output, link.words)):
        raise Failure(Status.SKIPPED, "its link has --wrap, which joined code would get round")
    named = {Path(piece).name for word in link.words for piece in word.split(",")}
    for name in (path.name for path, part in link.inputs.items() if isinstance(part, Archive)):
        short = name.removeprefix("lib").removesuffix(".a")
        if named.isdisjoint(
            [name, short, f"-l{short}", f"-l:{name}"]
        ):  # apply could not replace it
            raise Failure(Status.SKIPPED, f"its link takes {name} without naming it")
