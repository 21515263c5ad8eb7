"""Make the profile for PGO: run the workloads with code that counts what it does."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from ...graphs import Level
from ..build.builder import Builder
from ..build.code import delete_binary
from ..build.workbench import Workbench
from ..host.tools import Command
from ..llvm.pgo import packed
from ..metrics import TIME
from ..outcome import Failure, Status
from ..project.graph import Module
from ..project.regions import Assignment
from .sampler import Sampler

_WRITER = Path(__file__).with_name("counts.c")


def check_can_count(bench: Workbench, builder: Builder) -> Path:
    """The library that counting needs. Raises `Failure` if it or a tool is missing."""
    library, tool = builder.commands.profile_runtime(), bench.toolchain.tool("llvm-profdata")
    for path in (path for path in (library, tool) if not path.exists()):
        raise Failure(Status.SKIPPED, f"this LLVM lacks {path.name}")
    return library


def counting_compiles(builder: Builder, level: Level) -> list[Callable[[], object]]:
    files = (each for each in builder.graph.files if each.step.tunable)
    return builder.maker.compiles_in(partial(builder.commands.counting, m, level) for m in files)


def profile_at(bench: Workbench, builder: Builder, sampler: Sampler, level: Level) -> str:
    """Packed. Held-out workloads have no part in it. Raises `Failure`."""

    def object_of(module: Module) -> bytes:
        if module.step.tunable:
            return builder.maker.made(partial(builder.commands.counting, module, level))
        return builder.object_of(module, module.build_in(Assignment(level)))[0]

    def linked() -> Path:
        objects = list(map(object_of, builder.graph.files))
        return builder.linker.link_with(objects, _WRITER, check_can_count(bench, builder))

    path, untimed = bench.call(linked), replace(sampler, metric=TIME, calls=1)
    try:
        sample = untimed.on(bench.target, lambda own: own.noted(path), timed=False)
    finally:
        delete_binary(path)
    if sample.fault:
        raise Failure(sample.fault.status, f"while counting for the profile: {sample.fault}")
    (raw := bench.folder() / "counts").write_bytes(b"".join(sample.notes))
    merge: Command = [bench.toolchain.tool("llvm-profdata"), "merge", "--text", raw, "-o", "-"]
    text = bench.call(bench.tools.run, merge).stdout if raw.stat().st_size else b""
    if b"Counter Values" not in text:
        raise Failure(
            Status.SKIPPED, "the program ends without calling exit, and leaves no profile"
        )
    return packed(text)
