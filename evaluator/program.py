"""What to build and how to run it, and the caps on both."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from .errors import InputError

IR_SUFFIXES = (".ll", ".bc")
SOURCE_SUFFIXES = (".c", *IR_SUFFIXES)
MEGABYTE = 2**20


def user_path(text: str, folder: str = "") -> Path:
    """The absolute path for what a user typed. Unlike pathlib, it lets an unknown ~name be."""
    return Path(folder, os.path.expanduser(text)).absolute()  # noqa: PTH111


@dataclass(frozen=True, slots=True)
class Program:
    """`sources` are tuned. `harness` files are built once, at -O2, and linked with them.

    A program with a harness times its own kernel; any other is timed from start to exit.
    Compilers and the program run in `folder`, so flags and arguments may hold relative paths.
    With `printed_metrics`, standard output has its counters, and standard error its results.
    """

    name: str
    sources: tuple[Path, ...]
    harness: tuple[Path, ...] = ()
    cflags: tuple[str, ...] = ()
    ldflags: tuple[str, ...] = ()
    links_maths: bool = True
    args: tuple[str, ...] = ()
    stdin: Path | None = None
    exit_status: int = 0
    strip_optnone: bool = False
    printed_metrics: bool = False
    folder: Path = field(default_factory=Path.cwd)

    def check_files(self) -> None:
        if not self.folder.is_dir():
            raise InputError(f"{self.folder}: no such folder")
        for path in (*self.sources, *self.harness, *filter(None, [self.stdin])):
            if not path.is_file():
                cause = "not a regular file" if path.exists() else "no such file"
                raise InputError(f"{path}: {cause}")
            try:
                path.open("rb").close()
            except OSError as error:
                raise InputError(f"{path}: {error.strerror}") from None


@dataclass(frozen=True, slots=True)
class Limits:
    """Caps in seconds and megabytes. One left at None follows from what the levels needed."""

    compile_timeout: float | None = None
    compile_memory: int | None = None
    run_timeout: float | None = None
    run_memory: int = 4096
    output: int = 256
