"""The facts that a result depends on, stored beside it."""

import platform
import re
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..evaluator.llvm.toolchain import Toolchain
from ..evaluator.program import Program
from ..evaluator.workbench import available_cores


def source_hashes(program: Program) -> list[str]:
    return [sha256(source.read_bytes()).hexdigest() for source in program.sources]


def machine_facts() -> dict[str, Any]:
    model = re.search(r"^(?:model name|Model)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    return {
        "cpu": model[1] if model else platform.machine(),
        "architecture": platform.machine(),
        "cores": available_cores(),
        "kernel": platform.release(),
    }


def provenance(program: Program, toolchain: Toolchain) -> dict[str, Any]:
    return {
        "version": version("phasewright"),
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "sources": source_hashes(program),
        "llvm": toolchain.to_json(),
        "machine": machine_facts(),
    }
