"""Profile-guided optimisation, by clang's instrumentation of IR.

A profile fits one level, since each simplifies the code in its own way before it is counted. It is
kept packed: as LLVM's text, which later versions read too, compressed and in base 64.
"""

import gzip
import re
from base64 import b64encode
from pathlib import Path

from ..host.tools import Command
from .steps import Steps, writing
from .toolchain import Toolchain

# Static functions are named after their file, and the project may lie anywhere.
_PORTABLE = "-mllvm", "-static-func-full-module-prefix=false"
COUNTING = "-fprofile-generate", *_PORTABLE
STALE = "hash mismatch"  # in clang's warning of a function that has changed
PACKED = r"^[A-Za-z0-9+/]+={0,2}$"
_UNPACK = (
    'base64 -d <"$2" | gzip -d >"$2.txt" && "$1" merge "$2.txt" -o "$3"'  # a pipe reads as empty
)


def packed(text: bytes) -> str:
    return b64encode(gzip.compress(text, mtime=0)).decode()


def unpacking(toolchain: Toolchain, profile: str, folder: Path) -> Steps:
    given, output = folder / "profile.packed", folder / "profile.profdata"
    unpack: Command = ["sh", "-c", _UNPACK, "sh", toolchain.tool("llvm-profdata"), given, output]
    return Steps([writing(given, [profile]), unpack], output)


def stale_in(warnings: str) -> list[str]:
    """The files that clang says have changed since their profile was made."""
    return re.findall(rf"warning: (.*): function control flow .*{STALE}", warnings)


def using(profile: Path) -> list[str]:
    return [f"-fprofile-use={profile}", *_PORTABLE, "-Wbackend-plugin", "-Wno-error=backend-plugin"]
