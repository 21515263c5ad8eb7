"""Find and read the user's own files."""

import json
import os
import re
from fnmatch import fnmatch
from pathlib import Path

from .errors import InputError

SETTINGS_MEGABYTES, DATA_MEGABYTES = 4, 512


def read_text(path: Path, most_megabytes: int = DATA_MEGABYTES) -> str:
    return decoded(read_bytes(path, most_megabytes), str(path))


def read_bytes(path: Path, most_megabytes: int = DATA_MEGABYTES) -> bytes:
    most = most_megabytes * 2**20
    try:
        with path.open("rb") as file:
            # A pipe or a device has no size, and may have no end.
            if path.stat().st_size <= most and len(data := file.read(most + 1)) <= most:
                return data
    except OSError as error:
        raise InputError(f"{path}: {str(error.strerror).lower()}") from None
    raise InputError(f"{path} is larger than {most_megabytes} MB, the limit for its kind")


def decoded(data: bytes, shown: str) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark, and with any line ends."""
    try:
        return data.decode(json.detect_encoding(data)).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{shown}:{line}: this is not UTF-8 text") from None


MEGABYTE = 2**20


def user_path(text: str, folder: str = "") -> Path:
    """The absolute path for what a user typed. Unlike pathlib, it lets an unknown ~name be."""
    return Path(folder, os.path.expanduser(text)).absolute()  # noqa: PTH111


def shown_path(path: Path, folder: Path) -> str:
    """Relative to `folder`, so that what is stored can move with it."""
    return os.path.relpath(path, folder)


def is_storage(path: Path) -> bool:
    """One of Optuna's databases, so perhaps the study's own, which grows while it runs."""
    if os.path.lexists(re.sub("(-wal|-shm)?$", "-wal", os.path.realpath(path), count=1)):
        return True  # it is open, and closing it after a look would drop this process's locks
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        return file.read(6) == b"SQLite" and b"study_directions" in file.read(MEGABYTE)


def among(pattern: str, path: Path, folder: Path) -> bool:
    """Whether a pattern that starts at `folder` matches the path, or a folder above it."""
    plain, name = (
        os.path.normpath(pattern).replace("**/", "*"),
        shown_path(path.resolve(), folder.resolve()),
    )
    is_same = plain in (name, shown_path(path, folder))
    return is_same or fnmatch(name, plain) or fnmatch(name, f"{plain}/*")
