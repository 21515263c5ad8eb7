"""Install LLVM and other tools from conda-forge into the user's cache, without root."""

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
    """Install LLVM `major` unless it is there, and return the folder of its tools."""
    from .conda import LLVM_ADVICE, llvm_specs

    return (
        install_packages(f"llvm-{major}", f"LLVM {major}", llvm_specs(major), LLVM_ADVICE) / "bin"
    )


def install_packages(name: str, title: str, specs: list[str], advice: str = "") -> Path:
    """Install them in the cache's folder `name` unless they are there, and return that.

    Packages record their prefix, so the folder cannot be renamed into place. Instead it counts
    only once it holds a marker, and the next run starts again if it finds none.
    """
    prefix = writable_cache() / name
    if (prefix / _COMPLETE).exists():
        return prefix
    from filelock import FileLock, Timeout

    from .conda import fetch

    lock = FileLock(f"{prefix}.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another run to finish installing %s", title)
        lock.acquire()
    try:
        if not (prefix / _COMPLETE).exists():
            log.info("Installing %s from conda-forge into %s", title, prefix)
            shutil.rmtree(prefix, ignore_errors=True)
            packages = Path(f"{prefix}.packages")  # kept after an interruption, to carry on
            fetch(title, specs, prefix, packages, advice)
            (prefix / _COMPLETE).touch()
            shutil.rmtree(packages, ignore_errors=True)
    finally:
        lock.release()
    return prefix
