"""Look at child processes, any of which may end between being listed and being asked."""

from contextlib import suppress

import psutil


def commands_below(pid=None, recursive=False):
    found = {}
    for child in psutil.Process(pid).children(recursive):
        with suppress(psutil.Error):
            found[child] = child.cmdline()
    return found
