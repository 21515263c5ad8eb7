"""Install LLVM and other tools from conda-forge into the user's cache, without root."""

import fcntl
import logging
import shutil
from pathlib import Path

from ..host.cache import DOWNLOADS, cache_folder, cache_limit, entry_path, lock_file, trim

log = logging.getLogger(__name__)

_COMPLETE = "phasewright-complete"


def installed_bindir(major: int) -> Path | None:
    prefix = cache_folder() / f"llvm-{major}"
    return prefix / "bin" if (prefix / _COMPLETE).exists() else None


def keep_installed(bindir: Path) -> None:
    """If these tools are in the cache, they stay there while this process runs."""
    prefix = bindir.resolve().parent
    if prefix.parent == cache_folder().resolve() and (prefix / _COMPLETE).exists():
        entry_path(prefix.name)


def install(major: int, exact: str | None = None) -> Path:
    """Install LLVM `major` unless it is there, and return the folder of its tools.

    It is the newest of that version, unless an `exact` one such as 22.1.0 is named.
    """
    from .conda import LLVM_ADVICE, llvm_specs

    wanted = exact or major
    specs = llvm_specs(wanted)
    return install_packages(f"llvm-{major}", f"LLVM {wanted}", specs, LLVM_ADVICE) / "bin"


def install_packages(name: str, title: str, specs: list[str], advice: str = "") -> Path:
    """Install them in the cache's folder `name` unless they are there, and return that.

    Packages record their prefix, so the folder cannot be renamed into place. Instead it counts
    only once it holds a marker, and the next run starts again if it finds none.
    """
    prefix = entry_path(name)
    if (prefix / _COMPLETE).exists():
        return prefix
    from .conda import fetch

    cache_limit()  # a mistake in it shows before the download
    with lock_file(f"{name}.install") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            log.info("Waiting for another run to finish installing %s", title)
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / _COMPLETE).exists():
            log.info("Installing %s from conda-forge into %s", title, prefix)
            shutil.rmtree(prefix, ignore_errors=True)
            packages = Path(f"{prefix}{DOWNLOADS}")  # kept after an interruption, to carry on
            fetch(title, specs, prefix, packages, advice)
            (prefix / _COMPLETE).touch()
            shutil.rmtree(packages, ignore_errors=True)
    trim()
    return prefix
