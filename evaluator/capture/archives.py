"""The members of a static library."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_WHOLE, _THIN = b"!<arch>\n", b"!<thin>\n"
_HEADER, _NAMES, _INDEXES = 60, b"//", (b"/", b"/SYM64/")


class ArchiveMember(NamedTuple):
    """`path` is that of the file which a thin archive only names."""

    name: str
    data: bytes
    path: Path | None


def is_archive(data: bytes) -> bool:
    return data.startswith((_WHOLE, _THIN))


def members_in(data: bytes, folder: Path) -> Iterator[ArchiveMember]:
    """Of an archive in that folder."""
    at, names = len(_WHOLE), b""
    while at + _HEADER <= len(data):
        name, size = data[at : at + 16].rstrip(), int(data[at + 48 : at + 58])
        is_inside = data.startswith(_WHOLE) or name in (_NAMES, *_INDEXES)
        body = data[at + _HEADER : at + _HEADER + size * is_inside]
        at += _HEADER + len(body) + len(body) % 2
        if name == _NAMES:
            names = body
        elif name not in _INDEXES:
            if name.startswith(b"/"):
                start = int(name[1:].split()[0])
                name = names[start : names.index(b"\n", start)]
            text = os.fsdecode(name.removesuffix(b"/"))
            path = None if is_inside else (folder / text).resolve()
            yield ArchiveMember(Path(text).name, path.read_bytes() if path else body, path)
