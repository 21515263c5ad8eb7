"""Find the firmware image that a build makes, for the workloads that only start it."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from ..files import shown_path
from ..llvm.elf import Elf
from ..llvm.images import chip_of
from ..llvm.objects import image_of, is_linked
from ..project.program import Workload, words_in
from .invocations import read_log
from .mirror import walk
from .scratch_build import ScratchBuild
from .watching import named_in

_PROBES = {"CMakeFiles", "meson-private"}


def probe_free(paths: Iterable[Path]) -> Iterator[Path]:
    """Those that are there, and that a build system did not make to try its compiler."""
    return (path for path in paths if path.exists() and not _PROBES & set(path.parts))


def emulated_images(
    workloads: Sequence[Workload], build: ScratchBuild
) -> tuple[list[Workload], Path | None]:
    """No shell can start firmware, so such a command is left out, and its arguments are kept."""
    root, found, images = build.mirror.root, list[Workload](), dict[Path, None]()
    for each in workloads:
        first, *rest = words = words_in(each.command) or [""]
        path = ((each.folder or root) / first).resolve()
        if not each.command:
            images[_only_image(each, build)] = None
        elif _is_firmware(path):
            if shlex.split(each.command) != words or {*"<>|&;"} & {word[:1] for word in rest}:
                raise InputError(
                    f"{first} is firmware, which no shell can start. Give only its arguments, and "
                    "--stdin for its input. Or give a command that loads it."
                )
            images[path], each = None, replace(each, command=None, args=tuple(rest))
        found.append(each)
    if len(images) > 1:
        raise InputError(f"the workloads start several images: {_listed(images, root)}. Take one.")
    return found, next(iter(images), None)


def _only_image(workload: Workload, build: ScratchBuild) -> Path:
    root = build.mirror.root
    images = [p for p in probe_free(walk(root)) if not p.is_symlink() and _is_firmware(p)]
    linked = {each.path(each.output()) for each in read_log(build.record) if each.links}
    for wanted in (named_in(workload.check, workload.folder or root), linked):
        images = [path for path in images if path in wanted] or images
    if not images:
        raise InputError(
            "the build makes no firmware for Cortex-M or RV32, so give --run a command that "
            'starts what it makes, as in --run "./app data"'
        )
    if len(images) > 1:
        raise InputError(
            f"the build makes several images: {_listed(images, root)}. Name one, as in "
            f"--run {shlex.quote(shown_path(min(images), root))}"
        )
    return images[0]


def _is_firmware(path: Path) -> bool:
    if not is_linked(path):
        return False
    return bool(image_of(data := path.read_bytes()) and chip_of(Elf(data)))


def _listed(paths: Iterable[Path], root: Path) -> str:
    return ", ".join(sorted(shown_path(path, root) for path in paths))
