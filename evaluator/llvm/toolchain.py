"""Find a complete LLVM: clang, opt and llc of one supported version."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

from ..errors import InputError, MachineError
from ..files import user_path
from ..host.cache import cache_folder, lock_file
from ..host.tools import Caps, Tools
from ..outcome import Failure
from .installer import install, installed_bindir, keep_installed

SUPPORTED = range(14, 23)
DEFAULT_VERSION = 22
_TOOLS = ("clang", "opt", "llc")
_RANGE = f"{SUPPORTED[0]} to {SUPPORTED[-1]}"

Llvm = str | int | Path | None
"""A version, or a folder. None takes what there is."""


@dataclass(frozen=True, slots=True)
class BareMetal:
    """A GCC for a microcontroller, which links, and whose headers clang takes.

    `flags` choose the processor, and `library` the C library. `start_up` is our source for the
    emulator, with its linker script beside it, and `layout` says where that has memory.
    """

    compiler: Path
    flags: tuple[str, ...]
    library: tuple[str, ...]
    start_up: Path
    layout: str


@dataclass(frozen=True, slots=True)
class Toolchain:
    """`library` is the matching libLLVM, if there is one. `triple` is clang's default target,
    or the one that `flags` and `link_flags` turn it to, or that of its `bare` metal.
    """

    clang: Path
    opt: Path
    llc: Path
    version: str
    triple: str
    library: Path | None
    flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    bare: BareMetal | None = None

    @property
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def bindir(self) -> Path:
        return self.opt.parent

    def tool(self, name: str) -> Path:
        """Another of its tools, such as llvm-link. Only LTO, PGO and cuts need any."""
        return self.opt.with_name(self.opt.name.replace("opt", name, 1))

    def to_json(self) -> dict[str, str | None]:
        return {
            "version": self.version,
            "bindir": str(self.bindir),
            "triple": self.triple,
            "library": str(self.library) if self.library else None,
        }


class Unusable(Exception):
    """Why a folder holds no complete toolchain."""


def find_toolchain(choice: Llvm = None) -> Toolchain:
    """The LLVM that `choice` names (a version or a folder), or else the newest on PATH.

    A version that is not there is installed from conda-forge into the user's cache.
    """
    toolchain = survey(choice)[0] or _installed(choice)
    with suppress(OSError, MachineError):  # then a study must be given its folder again
        lock_file(_sign_of(toolchain.bindir)).close()
    return toolchain


def was_used(bindir: Path) -> bool:
    """Whether this user has run that LLVM before. Any other may be anybody's program."""
    return (cache_folder() / "locks" / _sign_of(bindir)).exists() and (bindir / "clang").exists()


def _sign_of(bindir: Path) -> str:
    return f"{sha256(os.fsencode(bindir)).hexdigest()[:24]}.known"


def _installed(choice: Llvm) -> Toolchain:
    exact = re.fullmatch(r"\d+\.\d+\.\d+", str(choice))  # as a stored study names it
    bindir = install(_major(str(choice)) or DEFAULT_VERSION, exact[0] if exact else None)
    try:
        return inspect(bindir)
    except Unusable as reason:
        raise MachineError(f"{reason}. Delete {bindir.parent} to install it again.") from None


def survey(choice: Llvm = None) -> tuple[Toolchain | None, list[str]]:
    """What `find_toolchain` finds without installing, and why others were passed over."""
    choice = None if choice is None else str(choice)
    major = _major(choice)
    if choice and not major:
        return _in_folder(user_path(choice)), []
    found, passed_over = [], []
    for bindir, suffix in _on_path(major):
        try:
            found.append(inspect(bindir, suffix))
        except Unusable as reason:
            passed_over.append(str(reason))
    found = [toolchain for toolchain in found if major in (None, toolchain.major)]
    if not found and (cached := installed_bindir(major or DEFAULT_VERSION)):
        try:
            found.append(inspect(cached))
        except Unusable as reason:
            passed_over.append(str(reason))
    return max(found, key=lambda toolchain: toolchain.major, default=None), passed_over


def inspect(bindir: Path, suffix: str = "") -> Toolchain:
    """The toolchain whose tools in `bindir` have names that end in `suffix`."""
    paths = {tool: bindir / f"{tool}{suffix}" for tool in _TOOLS}
    if missing := [path.name for path in paths.values() if not _executable(path)]:
        raise Unusable(f"{bindir} has no {' or '.join(missing)}")
    # Debian's /usr/bin/opt-19 leads to a folder that holds them all under their plain names.
    home = paths["opt"].resolve().parent
    if home != bindir and all(_same_file(home / tool, paths[tool]) for tool in _TOOLS):
        paths = {tool: home / tool for tool in _TOOLS}
    keep_installed(home)
    banners = {tool: _banner(path) for tool, path in paths.items()}
    versions = {tool: _version(paths[tool], banner) for tool, banner in banners.items()}
    if len({version.rpartition(".")[0] for version in versions.values()}) > 1:
        listed = ", ".join(f"{tool} {version}" for tool, version in versions.items())
        raise Unusable(f"{bindir} mixes versions: {listed}")
    version = versions["opt"]
    major = int(version.partition(".")[0])
    if major not in SUPPORTED:
        raise Unusable(f"{bindir} has LLVM {version}, and {_RANGE} are supported")
    triple = re.search(r"^Target: (\S+)", banners["clang"], re.MULTILINE)
    if not triple:
        raise Unusable(f"{paths['clang']} does not name its target")
    library = _library(home.parent, major)
    return Toolchain(paths["clang"], paths["opt"], paths["llc"], version, triple[1], library)


def _major(choice: str | None) -> int | None:
    if not choice or not re.fullmatch(r"\d+(\.\d+)*", choice):
        return None
    major = int(choice.partition(".")[0])
    if major not in SUPPORTED:
        raise InputError(f"LLVM {choice} is not supported: choose from {_RANGE}")
    return major


def _in_folder(folder: Path) -> Toolchain:
    if not folder.is_dir():
        raise InputError(f"--llvm takes a version ({_RANGE}) or a folder, and {folder} is neither")
    try:
        return inspect(folder / "bin" if (folder / "bin").is_dir() else folder)
    except Unusable as reason:
        raise InputError(f"{reason}. --llvm needs clang, opt and llc of one version.") from None


def _on_path(major: int | None) -> Iterator[tuple[Path, str]]:
    suffixes = ["", *(f"-{version}" for version in ([major] if major else SUPPORTED))]
    seen = set()
    for folder in filter(None, os.get_exec_path()):
        for suffix in suffixes:
            tools = (Path(folder, f"{tool}{suffix}") for tool in _TOOLS)
            present = frozenset(path.resolve() for path in tools if _executable(path))
            if present and present not in seen:
                seen.add(present)
                yield Path(folder).absolute(), suffix


def _executable(path: Path) -> bool:
    return os.access(path, os.X_OK) and path.is_file()


def _same_file(a: Path, b: Path) -> bool:
    return a.exists() and a.samefile(b)


def _banner(tool: Path) -> str:
    status = tool.stat()
    return _banner_of(tool, status.st_ino, status.st_ctime_ns)


@cache  # a sweep plans thousands of studies
def _banner_of(tool: Path, *_: int) -> str:
    try:
        return Tools().run([tool, "--version"], Caps(10)).stdout.decode(errors="replace")
    except (Failure, MachineError) as error:
        raise Unusable(f"{tool} does not run: {error}") from None


def _version(tool: Path, banner: str) -> str:
    match = re.search(r"(?:LLVM|clang) version (\d+\.\d+\.\d+)", banner)
    if not match:
        raise Unusable(f"{tool} does not say its version")
    return match[1]


def _library(prefix: Path, major: int) -> Path | None:
    patterns = (f"libLLVM-{major}.so*", f"libLLVM.so.{major}*")
    found = (p for pattern in patterns for p in sorted(prefix.glob(f"lib*/{pattern}")))
    return next((path.resolve() for path in found if path.is_file()), None)
