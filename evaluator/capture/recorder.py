"""From a build command and the workloads, to a program whose graph is the real build's."""

import os
import re
import shlex
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files import shown_path
from ..llvm.elf import MACHINES, Elf
from ..llvm.objects import is_linked, mentions, needed_by
from ..llvm.toolchain import Toolchain
from ..project.program import NO_RUN, Program, Workload
from ..project.recording import Product, Recording, compiles_in
from .exceptions import with_exceptions
from .firmware import emulated_images, probe_free
from .invocations import Invocation, read_log
from .links import Tracer
from .mirror import Mirror, walk
from .scratch_build import ScratchBuild, Workshop
from .watching import named_in, watched

_CONVERTED = (
    ". Only that file is replaced, so have the command make its .bin or .hex, with objcopy."
)


def record(
    shop: Workshop,
    toolchain: Toolchain,
    program: Program,
    variables: Callable[[Workload], dict[str, str]],
    run_seconds: float | None,
) -> Program:
    """Without `run_seconds` its binaries cannot run here, and are known by their names alone."""
    build = ScratchBuild(shop, program.folder, str(program.graph.command))
    root = build.mirror.root
    workloads = [_in_the_copy(each, program.folder, build.mirror) for each in program.workloads]

    def used_by(workload: Workload, image: Path | None) -> tuple[set[Path], str]:
        if not run_seconds:
            return _named(workload, root, root / program.graph.link.output), ""
        own = replace(workload, command=workload.command or workload.check or NO_RUN)
        opened, said = watched(shop, build, own, variables(own), run_seconds)
        return opened | ({image} if image and not workload.command else set()), said

    for again in (False, True):
        build.run("building the project")
        built_at = time.monotonic()
        shop.progress.stage("watching it run" if run_seconds else "looking for its binaries")
        workloads, image = emulated_images(workloads, build)
        seen = [used_by(each, image) for each in workloads]
        shop.progress.stage("reading what the build did")
        tracer = Tracer(list(read_log(build.record)), root, build.record, shop.tools)
        opened = {path for paths, _ in seen for path in paths if path.exists()}
        binaries = sorted(path for path in opened if path.is_relative_to(root) and is_linked(path))
        makers = {path: link for path in binaries if (link := tracer.maker_of(path))}
        if makers or again or not binaries:
            break
        for path in binaries:  # Make takes a target without prerequisites for up to date
            path.unlink()
    tuned = {
        p for w, (paths, _) in zip(workloads, seen, strict=True) if not w.held_out for p in paths
    }
    if not tuned & makers.keys():
        raise _nothing_run(program, build, seen[0][1])
    for binary in () if run_seconds else makers:
        _check_target(binary, toolchain.triple)
    with shop.quiet.busy():
        products = tuple(_products(tracer, makers, tuned, build))
        if not tracer.compiles.steps:
            causes = "".join(f"\n  {name}: {why}" for name, why in tracer.foreign.items())
            raise InputError(f"the build compiles nothing that goes into what is run{causes}")
        others = tuple(sorted(opened - makers.keys()))
        recording = Recording(
            program.folder, build.mirror.top, products, others, tracer.foreign, built_at
        )
        graph = replace(
            program.graph, folder=root, compiles=tuple(tracer.compiles.steps), recording=recording
        )
        if image:
            graph = replace(graph, link=replace(graph.link, output=image.relative_to(root)))
        measured = {n for each in recording.measured for n in compiles_in(each.link)}
        graph = with_exceptions(graph, tracer.groups, measured, toolchain, shop.tools)
    if not run_seconds:
        workloads = [_finding_libraries(each, recording, root) for each in workloads]
    return replace(program, graph=graph, workloads=tuple(workloads))


def _in_the_copy(workload: Workload, home: Path, mirror: Mirror) -> Workload:
    """What it takes from beside the project is copied too."""
    folder = workload.folder or home
    named = named_in(workload.command, Path()) | named_in(workload.check, Path())
    beside = (Path(os.path.normpath(folder / each)) for each in named if each.parts[:1] == ("..",))
    for path in (*beside, *workload.inputs):
        if not mirror.home.is_relative_to(path):
            mirror.bring(path)
    stdin = workload.stdin
    return replace(
        workload,
        command=workload.command and mirror.moved(workload.command),
        check=workload.check and mirror.moved(workload.check),
        folder=mirror.place_of(folder),
        stdin=mirror.place_of(stdin) if stdin and stdin.is_relative_to(home) else stdin,
        inputs=tuple(map(mirror.place_of, workload.inputs)),
        outputs=tuple(map(mirror.place_of, workload.outputs)),
    )


def _named(workload: Workload, root: Path, executable: Path) -> set[Path]:
    """The binaries among its words, and the project's libraries that those need."""
    named = {executable, *named_in(workload.command, workload.folder or root)}
    found = [path.resolve() for path in named if is_linked(path)]
    libraries = {path.name: path.resolve() for path in walk(root) if ".so" in path.name}
    for binary in found:
        found += {libraries[name] for name in needed_by(binary) if name in libraries} - {*found}
    return set(found)


def _check_target(binary: Path, triple: str) -> None:
    if not triple.startswith(MACHINES.get(Elf(binary.read_bytes()).machine, "")):
        raise InputError(
            f"the build makes {binary.name} for another processor than the boards' "
            f"{triple.partition('-')[0]}: give it a cross compiler for those"
        )


def _products(
    tracer: Tracer, makers: Mapping[Path, Invocation], tuned: set[Path], build: ScratchBuild
) -> Iterator[Product]:
    root, top, links = build.mirror.root, build.mirror.top, dict[Invocation, list[Path]]()
    aliases = {path: path.resolve() for path in walk(root) if path.is_symlink()}
    for path, link in makers.items():
        links.setdefault(link, []).append(path)
    # Before any link is repeated, which replaces them.
    own = [Path(shutil.copy(p[0], build.record / f"own-{n}")) for n, p in enumerate(links.values())]
    for (link, paths), file in zip(links.items(), own, strict=True):
        # What is linked again has not been installed, and looks for a library where that was made.
        output = link.path(link.output())
        made = [output] * (output.is_relative_to(root) and ".so" in output.name)
        named = [*paths, *made, *(a for a, path in aliases.items() if path in (*paths, *made))]
        places = tuple(dict.fromkeys(path.relative_to(root) for path in named))
        linked = link.after[link.output()]
        before, after = (mentions(Elf(each.read_bytes()), top) for each in (linked, file))
        yield Product(tracer.link_of(link), places, file, tuned.isdisjoint(paths), before - after)


def _finding_libraries(workload: Workload, recording: Recording, root: Path) -> Workload:
    """On another machine, the folders that the link wrote into a binary are not there."""
    here = workload.folder or root
    found = {shown_path((root / p).parent, here) for p in recording.places if ".so" in p.name}
    path = ":".join(f'"$PWD"/{shlex.quote(folder)}' for folder in sorted(found))
    return replace(
        workload, command=f"export LD_LIBRARY_PATH={path}; " * bool(path) + str(workload.command)
    )


def _nothing_run(program: Program, build: ScratchBuild, said: str) -> InputError:
    links: Sequence[Invocation] = [each for each in read_log(build.record) if each.links]
    root, outputs = build.mirror.root, dict.fromkeys(each.path(each.output()) for each in links)
    kept = list(probe_free(outputs))
    made = [shown_path(path, root) for path in kept if path.is_relative_to(root)]
    if kept and not made:
        return InputError(
            f"the build puts {shown_path(kept[-1], root)} outside the project's folder: give it "
            "a build folder inside, as with cmake -B build"
        )
    if not made:
        return InputError(
            f"the build '{program.graph.command}' linked nothing with GCC or clang. If it has "
            "nothing to do, make it clean first. A compiler is not seen if it is statically "
            "linked, runs in a server or a container (as under sccache), or gets a cleared "
            "environment."
        )
    command = next(each.command for each in program.workloads if not each.held_out)
    return InputError(
        f"the command '{command}' does not run anything that the build links. Start one of these "
        f"by its path from the project's folder: {', '.join(made[:10])}"
        + _CONVERTED * bool(re.search(r"\.(bin|i?hex|srec|uf2)\b", command or ""))
        + f"\nIt said:\n{said}" * bool(said)
    )
