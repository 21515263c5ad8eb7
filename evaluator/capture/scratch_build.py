"""Run the user's build command in a copy of the project."""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp

from ..errors import InputError
from ..host.cache import cache_folder, entry_path
from ..host.progress import Progress
from ..host.quiet import QuietLock
from ..host.tools import Tools
from ..llvm.toolchain import Toolchain
from .interceptor import intercepting
from .mirror import Mirror
from .shell import last_lines, run_shell

# Two builds must be alike, whenever they are made. And Git may not write in the original.
_STEADY = {"SOURCE_DATE_EPOCH": "1700000000", "GIT_OPTIONAL_LOCKS": "0"}
_NAMED_FOLDER = re.compile(
    r"""(?<!\S)(?:-B ?|-C ?|--build |cd |setup )["']?((?:/|~|\$HOME\b)[^"'&;|]*)"""
)


@dataclass(frozen=True, slots=True)
class Workshop:
    """What it takes to build on this machine."""

    host: Toolchain
    tools: Tools
    scratch: Path
    quiet: QuietLock
    progress: Progress


class ScratchBuild:
    """`folder` holds the copy, and all that is recorded of it."""

    def __init__(self, shop: Workshop, home: Path, command: str) -> None:
        _check_stays_inside(home.resolve(), command)
        self.folder = Path(mkdtemp(dir=shop.scratch)).resolve()
        self.mirror = Mirror(home.resolve(), self.folder / "copy")
        self.record = self.folder / "record"
        self._shop, self._command = shop, command
        for made in (self.record / "kept", self.folder / "tmp"):
            made.mkdir(parents=True)
        (self.record / "log").touch()
        shop.progress.stage("copying the project")
        self.mirror.fill(shop.progress, {shop.scratch.resolve(), cache_folder().resolve()})

    @property
    def environment(self) -> dict[str, str]:
        moved = {name: self.mirror.moved(value) for name, value in os.environ.items()}
        return _STEADY | moved | {"TMPDIR": str(self.folder / "tmp")}

    def run(self, activity: str, more: Mapping[str, str] | None = None) -> None:
        """`more` are variables for the build."""
        shop, mirror, log = self._shop, self.mirror, self.folder / "build.log"
        steering = {
            "PHASEWRIGHT_RECORD": str(self.record),
            "PHASEWRIGHT_KEEP_OUT": str(mirror.home),
        }

        def steps() -> str:
            return "{:,} steps".format((self.record / "log").read_bytes().count(b"\0\0"))

        def goes_on() -> bool:
            shop.progress.tick(steps)
            return True

        shop.progress.stage(activity)
        given, command = (
            {**self.environment, **steering, **(more or {})},
            mirror.moved(self._command),
        )
        with shop.quiet.busy(), intercepting(shop.host, given) as environment:
            status = run_shell(shop.tools, command, mirror.root, environment, log, goes_on)
        if status:
            said, kept = last_lines(log).replace(str(mirror.top), ""), self._put_aside()
            raise InputError(
                f"the build '{self._command}' failed with status {status}. Its last lines:\n"
                f"{said or '  (it printed nothing)'}\n"
                f"It ran in a copy of {mirror.home} alone. Look in {kept}, which has that copy and "
                "build.log."
            )

    def _put_aside(self) -> Path:
        """In the cache, where the project's next failure replaces it."""
        kept = entry_path(f"failed-build-{sha256(bytes(self.mirror.home)).hexdigest()[:8]}")
        shutil.rmtree(kept, ignore_errors=True)
        kept.mkdir(mode=0o700)
        shutil.move(self.mirror.root, kept / "project")
        shutil.move(self.folder / "build.log", kept)
        return kept


def _check_stays_inside(home: Path, command: str) -> None:
    """Only the project's folder is copied, so the build would write in any other."""
    cache = home / "CMakeCache.txt"
    text = os.fsdecode(cache.read_bytes()) if cache.is_file() else ""
    found = re.search(r"^CMAKE_HOME_DIRECTORY:\w+=(.*)", text, re.MULTILINE)
    if found and not (sources := Path(found[1]).resolve()).is_relative_to(home):
        raise InputError(
            f"{home} is a build folder of {sources}. Start in that folder, with a command such as "
            "cmake --build FOLDER."
        )
    for named in _NAMED_FOLDER.findall(command):
        path = str(Path(os.path.expandvars(named.replace("\\ ", " "))).expanduser().resolve())
        if not re.match(rf"{re.escape(str(home))}(/|\s|$)", path) and not _is_for_tools(
            named, command
        ):
            raise InputError(
                f"the build would work in {named.split()[0]}, which is outside the project and is "
                "not copied: give it a build folder inside, as with cmake -B build"
            )


def _is_for_tools(named: str, command: str) -> bool:
    """To a compiler, -B names a folder of tools, and to CMake -C names a file."""
    first = named.split()[0]
    return Path(first).is_file() or (f"-B{first}" in command and "cmake" not in command)
