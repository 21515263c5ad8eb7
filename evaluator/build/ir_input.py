"""Check a .ll or .bc file that the user supplies, before it is tuned."""

import logging
import re

from ..errors import InputError
from ..host.tools import Tools
from ..llvm.commands import Commands
from ..outcome import Failure
from ..project.graph import Module

log = logging.getLogger(__name__)


def check_ir(module: Module, commands: Commands, tools: Tools) -> None:
    toolchain, backend, source = commands.toolchain, commands.backend(module), module.step.source
    try:
        text = tools.run([toolchain.opt, "-S", source, "-o", "-"]).stdout.decode(errors="replace")
    except Failure as failure:
        raise InputError(
            f"LLVM {toolchain.major} cannot read {source} (is it from a newer LLVM?):\n{failure}"
        ) from None
    triple = re.search(r'^target triple = "([^"-]+)', text, re.MULTILINE)
    if triple and triple[1] != backend.triple.partition("-")[0]:
        raise InputError(f"{source} is for {triple[1]}, and the target is {backend.triple}")
    cpus = set(re.findall(r'"target-cpu"="([^"]*)"', text)) - {backend.cpu}
    if cpus and any(flag.startswith(("-march=", "-mcpu=")) for flag in module.step.added):
        log.warning(
            "%s was emitted for the processor %s, which overrides the flags. Emit it with them.",
            *(source.name, min(cpus)),
        )
    if not commands.graph.strip_optnone and (effect := _hindrance(text)):
        log.warning(
            "%s seems to come from -O0: %s. Add --strip-optnone, or emit it with "
            "clang -O2 -Xclang -disable-llvm-passes -emit-llvm.",
            source.name,
            effect,
        )


def _hindrance(text: str) -> str:
    groups = dict(re.findall(r"^attributes (#\d+) = (.*)", text, re.MULTILINE))
    functions = [
        " ".join(groups.get(group, "") for group in re.findall(r"#\d+", line)).split()
        for line in re.findall(r"^define .*", text, re.MULTILINE)
    ]
    if any("optnone" in attributes for attributes in functions):
        return "it has functions marked optnone, which every phase skips"
    if functions and all("noinline" in attributes for attributes in functions):
        return "its functions are marked noinline, so nothing can be inlined"
    return ""
