"""Let conda-forge's clang see this machine's headers and libraries, as its own compiler does."""

import platform
from functools import cache
from pathlib import Path

from .toolchain import Toolchain


def system_flags(toolchain: Toolchain) -> tuple[str, ...]:
    """Left alone, it sees only its own C library: no C++, and nothing that the user installed."""
    crossing = any(flag.startswith("--target=") for flag in toolchain.flags)
    if "conda" not in toolchain.triple or crossing or not _has_compiler():
        return ()
    own_config = ["--no-default-config"] * (toolchain.major >= 16)
    # Found through the link /lib, its headers get paths that CMake takes for missing files.
    gcc = "--gcc-toolchain=/usr"
    return *own_config, f"--target={platform.machine()}-linux-gnu", "--sysroot=/", gcc


@cache
def _has_compiler() -> bool:
    start_up = Path("/usr").glob(f"lib*/gcc/{platform.machine()}-*/*/crtbegin.o")
    return Path("/usr/include/stdio.h").exists() and any(start_up)
