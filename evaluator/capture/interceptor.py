"""Put interceptor.c into every process of a build."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path

from ..errors import MachineError
from ..host.cache import built_entry
from ..host.tools import Tools
from ..llvm.toolchain import Toolchain
from ..outcome import Failure

_SOURCE = Path(__file__).with_name("interceptor.c")
# A cache would answer without a compiler, and must not learn a tuned object as the compiler's.
_COMPILE_HERE = {"CCACHE_DISABLE": "1", "DISTCC_HOSTS": "localhost", "ICECC": "disable"}


@contextmanager
def intercepting(host: Toolchain, environment: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """`environment`, with the interceptor preloaded. It must have the variables that steer that."""

    def before(name: str, value: str) -> dict[str, str]:
        return {name: ":".join(filter(None, (value, environment.get(name))))}

    with _library(host).open("rb") as library:
        # LD_PRELOAD cannot hold a path with a space or a colon, as the cache's may be.
        preload = before("LD_PRELOAD", f"/proc/{os.getpid()}/fd/{library.fileno()}")
        sanitizer = before("ASAN_OPTIONS", "verify_asan_link_order=0")
        yield {**environment, **_COMPILE_HERE, **preload, **sanitizer}


def _library(host: Toolchain) -> Path:
    key = sha256(_SOURCE.read_bytes() + os.fsencode(host.clang)).hexdigest()[:16]
    return built_entry(f"interceptor-{key}", partial(_compile, host))


def _compile(host: Toolchain, output: Path) -> None:
    try:
        Tools(output.parent).run([host.clang, "-O2", "-shared", "-fPIC", _SOURCE, "-o", output])
    except Failure as failure:
        raise MachineError(f"{host.clang} cannot build a C library:\n{failure}") from None
