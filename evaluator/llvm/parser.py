"""Read what a user types for `--passes`: names, a nested pipeline, legacy flags or a level."""

import logging
import re
from collections.abc import Collection

from ...graphs import Candidate, Level, Phase, PhaseOrder
from ...graphs.phase import MOST_PHASES
from ..errors import InputError, suggestion
from .catalogue import Catalogue
from .legacy import ANALYSES, REMOVED, RENAMED
from .passes import Unit
from .renderer import END_LOOP, END_WALK, UNVERIFIED
from .syntax import Node, read_tree

log = logging.getLogger(__name__)

_MOST_CHARACTERS = 1_000_000

_ADAPTORS = ("module", "cgscc", "devirt", "function", "loop", "loop-mssa", "repeat")
_LEVEL = re.compile(r"(?:default<)?(o[0-3sz])>?", re.IGNORECASE)
# What `opt` adds to write its output, and so prints at the end of a pipeline.
_WRITER = re.compile(r"(ThinLTO)?BitcodeWriterPass|print")
_PREFIX = re.compile(r"^\s*(?:--?passes[= ]|Pass Arguments:)")


def parse_candidate(
    text: str, catalogue: Catalogue, dropped: dict[str, None] | None = None
) -> Candidate:
    """A level named in `text` brings its phases, and its settings too.

    Legacy flags that have no phase are reported, or added to `dropped`.
    """
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"an order may have at most {_MOST_CHARACTERS:,} characters")
    reader = _Reader(catalogue)
    text = re.sub(r"#.*|['\"\ufeff]", "", text)
    reader.read(read_tree(_PREFIX.sub("", text)), inside=None)
    if dropped is None:
        report_dropped(reader.dropped, catalogue)
    else:
        dropped |= reader.dropped
    return reader.settings.with_order(PhaseOrder(reader.phases))


def report_dropped(names: Collection[str], catalogue: Catalogue) -> None:
    if analyses := [name for name in names if name in ANALYSES]:
        log.info("Dropped analyses, which LLVM runs by itself: %s", " ".join(analyses))
    if gone := [name for name in names if name not in ANALYSES]:
        major = catalogue.toolchain.major
        log.warning("Dropped phases that LLVM %s no longer has: %s", major, " ".join(gone))


class _Reader:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.phases: list[Phase] = []
        self.dropped: dict[str, None] = {}
        self.settings = Candidate(PhaseOrder())
        # Nesting that has ended in the text, and that the renderer would carry on.
        self._walk_ended = self._loop_ended = False

    def read(self, nodes: list[Node], inside: str | None) -> None:
        for node in nodes:
            if node.children is None:
                self._leaf(node.text.lstrip("-"))
                continue
            name = node.name.lower()
            if name not in _ADAPTORS:
                hint = suggestion(name, _ADAPTORS)
                raise InputError(f"'{node.name}' cannot hold other phases.{hint}")
            before = len(self.phases)
            for _ in range(_repeats(node)):
                self.read(node.children, inside=name)
                if len(self.phases) == before:
                    break
            units = {self.catalogue.renderer.unit(phase) for phase in self.phases[before:]}
            self._walk_ended |= name == "cgscc" and inside != "cgscc" and Unit.CGSCC in units
            self._loop_ended |= name in ("loop", "loop-mssa")

    def _leaf(self, text: str) -> None:
        if level := _LEVEL.fullmatch(text):
            self._level(Level(level[1].capitalize()))
        elif not _WRITER.fullmatch(text) and (phase := self._phase(text)):
            self._add(phase)

    def _level(self, level: Level) -> None:
        self.settings = self.catalogue.genome(level)
        for phase in self.settings.order:
            self._add(phase)

    def _phase(self, text: str) -> Phase | None:
        try:
            typed = Phase.parse(text)
        except ValueError as error:
            raise InputError(str(error)) from None
        entries, name = self.catalogue.entries, typed.name.lower()
        parameters = typed.parameters
        if name not in entries and name in ANALYSES | REMOVED:
            self.dropped[name] = None
            return None
        if name not in entries and name in RENAMED:
            renamed = Phase.parse(RENAMED[name])
            name, parameters = renamed.name, parameters or renamed.parameters
        if name not in entries:
            hint = suggestion(name, entries, cutoff=0.5)
            raise InputError(f"LLVM {self.catalogue.toolchain.major} has no phase '{text}'.{hint}")
        # The renderer adds this one, to the versions that know it.
        return Phase(name, tuple(p for p in parameters if p != UNVERIFIED))

    def _add(self, phase: Phase) -> None:
        renderer = self.catalogue.renderer
        previous = self.phases[-1].name if self.phases else ""
        if self._walk_ended and renderer.unit(phase) is not Unit.MODULE:
            self.phases.append(END_WALK)
        elif self._loop_ended and (previous, phase.name) in renderer.loop_pairs:
            self.phases.append(END_LOOP)
        self._walk_ended = self._loop_ended = False
        self.phases.append(phase)
        if len(self.phases) > MOST_PHASES:
            raise InputError(f"an order may have at most {MOST_PHASES} phases")


def _repeats(node: Node) -> int:
    if node.name.lower() != "repeat":
        return 1
    count = re.fullmatch(r"repeat<(\d{1,4})>", node.text.lower())
    if not count:
        raise InputError(f"'{node.text}' needs a count, as in repeat<3>(...)")
    return int(count[1])
