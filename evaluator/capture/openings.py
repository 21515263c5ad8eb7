"""Which files a command opens. The kernel tells, so programs and libraries count as data does."""

import ctypes
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from struct import calcsize, unpack_from

from ..errors import MachineError

_LIBC = ctypes.CDLL(None, use_errno=True)
_OPENED, _EVENT = 0x20, "iIII"


class Openings:
    """Of the files in some folders. Call `collect` often, as the kernel's queue is short."""

    def __init__(self, folders: Iterable[Path]) -> None:
        self.paths: set[Path] = set()
        self._handle = _checked(_LIBC.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        self._folders = {
            _checked(_LIBC.inotify_add_watch(self._handle, os.fsencode(each), _OPENED)): each
            for each in list(folders)
        }

    def collect(self) -> None:
        with suppress(BlockingIOError):
            while True:
                self.paths.update(self._named(os.read(self._handle, 2**16)))

    def close(self) -> None:
        os.close(self._handle)

    def _named(self, events: bytes) -> Iterator[Path]:
        at = 0
        while at < len(events):
            watch, _, _, size = unpack_from(_EVENT, events, at)
            at += calcsize(_EVENT) + size
            if watch in self._folders:
                yield self._folders[watch] / os.fsdecode(events[at - size : at].rstrip(b"\0"))


def _checked(result: int) -> int:
    if result < 0:
        raise MachineError(
            f"cannot watch the project's files: {os.strerror(ctypes.get_errno())}. Raise the "
            "sysctls fs.inotify.max_user_watches and max_user_instances."
        )
    return result
