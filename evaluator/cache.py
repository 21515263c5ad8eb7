"""Where installed toolchains and built runners are kept."""

import os
from pathlib import Path

import platformdirs

from .errors import MachineError


def cache_folder() -> Path:
    """The user's cache, or `PHASEWRIGHT_CACHE`. It may not exist yet."""
    chosen = os.environ.get("PHASEWRIGHT_CACHE")
    return Path(chosen).absolute() if chosen else platformdirs.user_cache_path("phasewright")


def writable_cache(*parts: str) -> Path:
    """A folder in the cache, made if need be."""
    folder = cache_folder().joinpath(*parts)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise MachineError(
            f"cannot make the cache folder {folder}: {error.strerror}. "
            "Set PHASEWRIGHT_CACHE to a folder that you can write."
        ) from None
    return folder
