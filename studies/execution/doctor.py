"""Try each part that tuning needs, and say what to do about any that fails."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ...evaluator.build.workbench import Workbench
from ...evaluator.errors import MachineError, PhasewrightError
from ...evaluator.host.cache import cache_folder, writable_cache
from ...evaluator.host.checks import Check, usable
from ...evaluator.llvm.catalogue import load_catalogue
from ...evaluator.llvm.toolchain import Toolchain, find_toolchain, survey
from ...evaluator.measure.evaluator import Evaluator
from ...evaluator.metrics import SIZE
from ...evaluator.project.regions import Assignment
from ...evaluator.targets.emulator.outfits import outfits
from ...graphs import Level
from ...polybench import Dataset, bundled_program
from .provenance import machine_facts

_ENOUGH_SCRATCH = 500 * 2**20


@dataclass(frozen=True, slots=True)
class Diagnosis:
    toolchain: Toolchain | None
    checks: list[Check]

    @property
    def ok(self) -> bool:
        return usable(self.checks)

    def to_json(self) -> dict[str, Any]:
        return {
            "ok": self.ok,
            "llvm": self.toolchain.to_json() if self.toolchain else None,
            "cache": str(cache_folder()),
            "machine": machine_facts(),
            "checks": [asdict(check) for check in self.checks],
        }


def diagnose(llvm: str | None = None, install: bool = True) -> Diagnosis:
    toolchain, passed_over = survey(llvm)
    checks = [Check("PATH", "ok", f"passed over: {reason}") for reason in passed_over]
    checks += _folders()
    advice = "Run phasewright doctor to install it from conda-forge (1.3 GB), or give --llvm."
    try:
        if not toolchain and install:
            toolchain = find_toolchain(llvm)
    except MachineError as error:
        advice = str(error)
    if not toolchain:
        return Diagnosis(None, [*checks, Check("LLVM", "missing", "none is complete", advice)])
    checks.append(Check("LLVM", "ok", f"{toolchain.version} in {toolchain.bindir}"))
    try:
        checks.extend(_exercise(toolchain))
    except PhasewrightError as error:
        checks.append(Check("build and run", "missing", str(error), "Or try another --llvm."))
    return Diagnosis(toolchain, [*checks, *(each.check() for each in outfits())])


def _folders() -> Iterator[Check]:
    try:
        writable = os.access(writable_cache(), os.W_OK)
    except MachineError:
        writable = False
    advice = "" if writable else "Set PHASEWRIGHT_CACHE to a folder that you can write."
    yield Check("cache", "ok" if writable else "missing", str(cache_folder()), advice)
    scratch = Path(tempfile.gettempdir())
    free = shutil.disk_usage(scratch).free
    found = f"{scratch}, {free / 2**30:.1f} GB free"
    if free < _ENOUGH_SCRATCH:
        yield Check("scratch", "warning", found, "Free some space, or set TMPDIR.")
    else:
        yield Check("scratch", "ok", found)


def _exercise(toolchain: Toolchain) -> Iterator[Check]:
    catalogue = load_catalogue(toolchain)
    counts = f"{len(catalogue.standard)} from the levels and {len(catalogue.extras())} more"
    yield Check("phases", "ok", counts)
    with Workbench(toolchain) as bench:
        if cause := bench.call(bench.workers.probe):
            advice = "opt and llc are used, which is slower. Install this version's libLLVM."
            yield Check("libLLVM", "warning", cause, advice)
        else:
            yield Check("libLLVM", "ok", str(toolchain.library))
        evaluator = Evaluator(bench, bundled_program("gemm", Dataset.MINI), [SIZE])
        [outcome] = evaluator.evaluate([Assignment.everywhere(catalogue.genome(Level.O2))])
    if not outcome.ok:
        raise MachineError(f"-O2's own phases gave {outcome.status}: {outcome.message}")
    yield Check("build and run", "ok", "a kernel compiles, links and prints the right output")
