"""What compilers made in earlier studies, by a hash of all that went into it."""

import os
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile

from .cache import cache_limit, entry_path

_SHARE_OF_THE_CACHE = 0.2
_CHECK = sha256().digest_size


def fetch(key: str) -> bytes | None:
    with suppress(OSError):
        data = (path := _shelf() / key).read_bytes()
        os.utime(path)
        if sha256(data[_CHECK:]).digest() == data[:_CHECK]:  # a power cut may leave half
            return data[_CHECK:]
    return None


def keep(key: str, data: bytes) -> None:
    """If there is room, and the folder can be written."""
    with suppress(OSError), NamedTemporaryFile(dir=_shelf()) as draft:
        draft.write(sha256(data).digest() + data)
        draft.flush()
        (_shelf() / key).unlink(missing_ok=True)  # it was damaged
        os.link(draft.name, _shelf() / key)


def _shelf() -> Path:
    return _trimmed(entry_path("compiled"))


@cache
def _trimmed(folder: Path) -> Path:
    """It holds the user's code, and so is private. What was used longest ago goes first."""
    folder.mkdir(mode=0o700, exist_ok=True)
    room = cache_limit() * _SHARE_OF_THE_CACHE
    with suppress(FileNotFoundError):  # another run is trimming it
        for file in sorted(os.scandir(folder), key=lambda each: -each.stat().st_mtime):
            if (room := room - file.stat().st_size) < 0:
                Path(file).unlink()
    return folder
