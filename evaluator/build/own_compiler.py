"""Ask the user's own compiler which hardening it turns on by itself, as a distribution's may."""

import logging
import os
import shutil

from ..errors import InputError
from ..llvm.hardening import ASK_FOR_DEFAULTS, defaults_in
from ..outcome import Failure
from ..project.program import Program
from .workbench import Workbench

log = logging.getLogger(__name__)


def with_compiler_defaults(program: Program, bench: Workbench) -> Program:
    """That compiler is its build's, or else $CC or cc. A kernel is no program of the user's."""
    graph = program.graph
    if (
        program.is_kernel
        or graph.from_ir
        or (not graph.tunable if graph.command else bench.toolchain.bare)
    ):
        return program
    recorded = (step.compiler for step in program.graph.compiles if step.tunable and step.compiler)
    choices = [next(recorded, "")], os.environ.get("CC", "").split(), ["cc"]
    if not (words := next((each for each in choices if each and shutil.which(each[0])), None)):
        return program
    try:
        said = bench.tools.run([*words, *ASK_FOR_DEFAULTS], folder=program.folder)
    except Failure as failure:
        raise InputError(
            f"cannot ask {words[0]} which hardening it turns on: {failure}. Set CC to a C compiler."
        ) from None
    answer = said.stdout.decode(errors="replace") + said.stderr
    if defaults := defaults_in(answer, bench.toolchain.triple, bench.toolchain.major):
        log.info("Adding what %s turns on by itself: %s", words[0], " ".join(defaults))
    return program.with_graph(compiler_defaults=defaults)
