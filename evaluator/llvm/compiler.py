"""Optimise and emit: in a libLLVM worker where that is faithful, else through opt and llc."""

from contextlib import suppress

from ...graphs import Candidate
from ..host.tools import Caps, Tools
from ..project.graph import Module
from .commands import Commands
from .cutting import hinting
from .knobs import ONLY_FOR_CODE, ONLY_FOR_PHASES, is_heeded
from .workers import Unsupported, Workers


class Compiler:
    """For one module. Both steps raise `Failure`, and give what the commands give.

    Without `workers`, each starts a process.
    """

    def __init__(
        self, commands: Commands, module: Module, tools: Tools, workers: Workers | None
    ) -> None:
        self._commands, self._module = commands, module
        self._tools = tools
        # A worker may be on a node without that file.
        self._embeds = any(map(commands.embeds, module.parts or [module]))
        self._workers = workers
        self._backend = backend = commands.backend(module)
        self._machine = [backend.cpu, backend.features, backend.relocation]

    def optimise(self, candidate: Candidate, bitcode: bytes, caps: Caps) -> bytes:
        if candidate.hints:
            hint = hinting(self._commands.toolchain, candidate.hints, "-", "-")
            bitcode = self._tools.run(hint, stdin=bitcode).stdout
        if not self._embeds and _fits(candidate, self._backend.opt_flags):
            pipeline = self._commands.pipeline(self._module, candidate)
            with suppress(Unsupported):
                return self._call("optimise", candidate, caps, bitcode, pipeline)
        command = self._commands.optimise(self._module, candidate, "-", "-")
        return self._tools.run(command, caps, bitcode).stdout

    def emit(self, candidate: Candidate, bitcode: bytes, caps: Caps) -> bytes:
        candidate = self._commands.for_emitting(self._module, candidate)
        is_text = bool(candidate.touch_ups)
        if not (self._embeds or is_text) and _fits(candidate, self._backend.llc_flags):
            with suppress(Unsupported):
                return self._call("emit", candidate, caps, bitcode, candidate.codegen)
        command = self._commands.emit(self._module, candidate, "-", "-")
        return self._tools.run(command, caps, bitcode).stdout

    def _call(
        self, action: str, candidate: Candidate, caps: Caps, bitcode: bytes, how: str | int
    ) -> bytes:
        if not self._workers:
            raise Unsupported
        return self._workers.call(action, caps, candidate.option_flags, bitcode, self._machine, how)


def emit_settings(candidate: Candidate) -> tuple[object, ...]:
    """All that decides which code a module becomes."""
    options = (item for item in candidate.options.items() if ":" not in item[0])
    return candidate.codegen, *(item for item in options if item[0] not in ONLY_FOR_PHASES)


def optimise_settings(candidate: Candidate) -> tuple[object, ...]:
    """All that decides which IR it becomes."""
    options = (item for item in candidate.options.items() if item[0] not in ONLY_FOR_CODE)
    return candidate.order, candidate.frontend, *options


def _fits(candidate: Candidate, flags: tuple[str, ...]) -> bool:
    """libLLVM silently ignores the options that belong to opt and llc."""
    return not flags and all(is_heeded(*option) for option in candidate.options.items())
