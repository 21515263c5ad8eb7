"""Install LLVM from conda-forge into the user's cache, without root."""

import logging
import shutil
from pathlib import Path

from ..cache import cache_folder, writable_cache

log = logging.getLogger(__name__)

_COMPLETE = "phasewright-complete"


def installed_bindir(major: int) -> Path | None:
    prefix = cache_folder() / f"llvm-{major}"
    return prefix / "bin" if (prefix / _COMPLETE).exists() else None


def install(major: int) -> Path:
    """Install LLVM `major` unless it is there, and return the folder of its tools.

    Packages record their prefix, so the folder cannot be renamed into place. Instead it counts
    only once it holds a marker, and the next run starts again if it finds none.
    """
    from filelock import FileLock, Timeout

    from .conda import fetch_llvm

    prefix = writable_cache() / f"llvm-{major}"
    lock = FileLock(f"{prefix}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another run to finish installing LLVM %d", major)
        lock.acquire()
    try:
        if not installed_bindir(major):
            log.info("Installing LLVM %d from conda-forge into %s", major, prefix)
            shutil.rmtree(prefix, ignore_errors=True)
            packages = Path(f"{prefix}.packages")  # kept after an interruption, to carry on
            fetch_llvm(major, prefix, packages)
            (prefix / _COMPLETE).touch()
            shutil.rmtree(packages, ignore_errors=True)
    finally:
        lock.release()
    return prefix / "bin"
