"""Where installed toolchains and built runners are kept, up to a size.

An entry is a file or folder with a lock of its name, which each process that uses it shares. So
nothing in use is deleted, and nothing that others put there.
"""

import fcntl
import logging
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from math import inf, nan
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, NamedTuple

import platformdirs

from ..errors import InputError, MachineError

log = logging.getLogger(__name__)

GIGABYTE = 2**30
DOWNLOADS = ".packages"  # follows an entry's name while it is being installed
_DEFAULT_GIGABYTES = 10
_IN_USE = ".use"
_held: dict[Path, IO[bytes]] = {}


class CacheEntry(NamedTuple):
    name: str
    size: int
    used: datetime


def cache_folder() -> Path:
    """The user's cache, or `PHASEWRIGHT_CACHE`. It may not exist yet."""
    chosen = os.environ.get("PHASEWRIGHT_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("phasewright")


def cache_limit() -> float:
    """In bytes."""
    text, gigabytes = os.environ.get("PHASEWRIGHT_CACHE_GB") or _DEFAULT_GIGABYTES, nan
    with suppress(ValueError):
        gigabytes = float(text)
    if not 0 <= gigabytes < inf:
        raise InputError(f"PHASEWRIGHT_CACHE_GB is a number of gigabytes, not '{text}'")
    return gigabytes * GIGABYTE


def writable_cache(*parts: str) -> Path:
    """A folder in the cache, made if need be."""
    folder = cache_folder().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from None
    return folder


def lock_file(name: str) -> IO[bytes]:
    path = writable_cache("locks") / name
    try:
        return open_for_locking(path)
    except OSError as error:
        raise _unwritable(path, error) from None


def open_for_locking(path: Path) -> IO[bytes]:
    """NFS locks only a file that is open for writing. Elsewhere, another user's will do."""
    may_write = os.access(path, os.W_OK) or not path.exists()
    return path.open("a+b" if may_write else "rb")


def entry_path(name: str) -> Path:
    """Where that entry is, or is to be made. It is kept for as long as this process runs."""
    path = cache_folder() / name
    if path not in _held:
        fcntl.flock(lock := _held.setdefault(path, lock_file(name + _IN_USE)), fcntl.LOCK_SH)
        with suppress(PermissionError):
            os.utime(lock.fileno())
    return path


def built_entry(name: str, build: Callable[[Path], object]) -> Path:
    """A file that `build` writes if it is not there yet. After a kill, no half of it is."""
    if not (path := entry_path(name)).exists():
        with TemporaryDirectory(dir=path.parent) as folder:
            build(draft := Path(folder, "built"))
            draft.replace(path)
        trim()
    return path


def entries() -> list[CacheEntry]:
    """The least recently used first."""
    found = []
    for lock in cache_folder().glob(f"locks/*{_IN_USE}"):
        if paths := _paths(lock.stem):
            used = datetime.fromtimestamp(lock.stat().st_mtime).astimezone()
            found.append(CacheEntry(lock.stem, sum(map(_size, paths)), used))
    return sorted(found, key=lambda entry: entry.used)


def trim() -> None:
    """Delete the entries that were used longest ago, until the rest fit the limit."""
    present = entries()
    excess = sum(entry.size for entry in present) - cache_limit()
    for entry in present:
        if excess > 0 and remove(entry.name):
            log.info("Deleted %s, to keep the cache within its limit", entry.name)
            excess -= entry.size


def remove(name: str) -> bool:
    """False if it is in use."""
    with lock_file(name + _IN_USE) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        # Renamed first, so that after a kill no half of it counts as installed.
        whole, doomed = (cache_folder() / f"{name}{suffix}" for suffix in ("", DOWNLOADS))
        if whole.is_dir():
            shutil.rmtree(doomed, ignore_errors=True)
            whole.rename(doomed)
        whole.unlink(missing_ok=True)
        if doomed.exists():
            shutil.rmtree(doomed)
    return True


def _paths(name: str) -> list[Path]:
    paths = (cache_folder() / f"{name}{suffix}" for suffix in ("", DOWNLOADS))
    return [path for path in paths if path.exists()]


def _size(path: Path) -> int:
    size, inner = 0, (Path(top, name) for top, _, names in os.walk(path) for name in names)
    for file in inner if path.is_dir() else [path]:
        with suppress(FileNotFoundError):  # another run may be installing
            size += file.lstat().st_size
    return size


def _unwritable(path: Path, error: OSError) -> MachineError:
    return MachineError(
        f"cannot make {path} in the cache: {error.strerror}. "
        "Set PHASEWRIGHT_CACHE to a folder that you can write."
    )
