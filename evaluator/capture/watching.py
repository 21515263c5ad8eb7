"""Find the binaries and the inputs that a workload uses, by watching it run."""

import os
import shutil
import time
from contextlib import closing
from pathlib import Path

from ..project.program import Workload, words_in
from .mirror import copy_tree, walk
from .openings import Openings
from .scratch_build import ScratchBuild, Workshop
from .shell import last_lines, run_shell


def watched(
    shop: Workshop,
    build: ScratchBuild,
    workload: Workload,
    variables: dict[str, str],
    seconds: float,
) -> tuple[set[Path], str]:
    """What it opens in the copy, and the end of what it says. Whether it runs right shows later.

    It may change or delete its inputs, so it runs in a second copy. Absolute paths lead to the
    first, so both are watched.
    """
    top, twin, log = build.mirror.top, build.folder / "twin", build.folder / "run.log"
    copy_tree(top, twin, shop.progress, {build.mirror.root / ".git"})
    folders = [each for tree in (top, twin) for each in walk(tree) if not each.is_symlink()]
    deadline = time.monotonic() + seconds
    log.unlink(missing_ok=True)
    with closing(Openings(filter(Path.is_dir, folders))) as openings, shop.quiet.busy():

        def goes_on() -> bool:
            openings.collect()
            shop.progress.tick()
            return time.monotonic() < deadline

        here = twin / (workload.folder or build.mirror.root).relative_to(top)
        here.mkdir(parents=True, exist_ok=True)
        environment = {**os.environ, "TMPDIR": str(build.folder / "tmp"), **variables}
        streams = workload.stdin or os.devnull, os.devnull
        run_shell(shop.tools, str(workload.command), here, environment, log, goes_on, streams)
        openings.collect()
    shutil.rmtree(twin)
    paths = {top / p.relative_to(twin) if p.is_relative_to(twin) else p for p in openings.paths}
    # Of a file that it creates, the folder must be there.
    return {path if path.exists() else path.parent for path in paths}, last_lines(log)


def named_in(command: str | None, folder: Path) -> set[Path]:
    """The paths that its words may be."""
    words = (word.rpartition("=")[2] for word in words_in(command))
    return {Path(os.path.normpath(folder / word)) for word in words if word}
