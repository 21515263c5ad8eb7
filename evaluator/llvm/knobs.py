"""LLVM's options that a search may set. None allows more than the program's own flags do."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from .levels import LEVEL_OPTIONS, NO_HEADER_DUPLICATION


@dataclass(frozen=True, slots=True)
class Knob:
    """The option `name`, which takes one of `values` and then brings the options `along`."""

    name: str
    values: str
    along: Mapping[str, str] = field(default_factory=dict)

    @property
    def choices(self) -> list[dict[str, str]]:
        return [{self.name: value, **self.along} for value in self.values.split()]


# A forced width would otherwise let the vectoriser reorder floating-point sums.
_WIDTH = Knob("force-vector-width", "2 4 8 16", {"hints-allow-reordering": "false"})
_FOR_PHASES = (
    _WIDTH,
    Knob("force-vector-interleave", "1 2 4 8"),
    Knob("vectorizer-maximize-bandwidth", "true"),
    Knob("force-ordered-reductions", "true"),
    Knob("runtime-memory-check-threshold", "64"),
    Knob("hoist-runtime-checks", "false"),
    Knob("enable-interleaved-mem-accesses", "false"),
    Knob("slp-threshold", "-8 -2 8"),
    Knob("unroll-threshold", "30 600 1200 2400"),
    Knob("unroll-partial-threshold", "20 100 300"),
    Knob("unroll-runtime-multi-exit", "true"),
    Knob("unroll-and-jam-count", "2 4", {"allow-unroll-and-jam": "true"}),
    Knob("licm-versioning-max-depth-threshold", "8", {"licm-versioning-invariant-threshold": "1"}),
    Knob("enable-loop-distribute", "true"),
    Knob("inline-threshold", "0 30 100 600 2500"),
    Knob("jump-threading-threshold", "0 20"),
    Knob("unswitch-threshold", "400"),
    Knob("replexitval", "never always"),
    Knob("indvars-widen-indvars", "false"),
)
_FOR_CODE_GENERATION = (
    Knob("two-entry-phi-node-folding-threshold", "0 16"),  # ARM's back ends run simplifycfg too
    Knob("phi-node-folding-threshold", "0 8"),
    Knob("disable-lsr", "true"),
    Knob("lsr-insns-cost", "false"),
    Knob("disable-cgp", "true"),
    Knob("enable-misched", "false"),
    Knob("pre-RA-sched", "list-burr list-ilp"),
    Knob("disable-machine-licm", "true"),
    Knob("disable-machine-sink", "true"),
    Knob("tail-dup-placement", "false"),
    Knob("tail-dup-size", "8"),
    Knob("tail-merge-size", "2"),
    Knob("disable-block-placement", "true"),
    Knob("enable-ext-tsp-block-placement", "true"),
    Knob("enable-machine-outliner", "always"),
    Knob("min-jump-table-entries", "2 64"),
    Knob("x86-cmov-converter", "false"),
    Knob("x86-cmov-converter-force-all", "true"),
    Knob("x86-experimental-pref-innermost-loop-alignment", "5 6"),
)
KNOBS = *_FOR_PHASES, *_FOR_CODE_GENERATION

_OF_LEVELS = frozenset(NO_HEADER_DUPLICATION).union(*LEVEL_OPTIONS.values())
_CHOICES = {option for knob in KNOBS for choice in knob.choices for option in choice.items()}
# These do nothing in a search that lacks their phase.
PHASE_OF = {
    "unroll-and-jam-count": "loop-unroll-and-jam",
    "licm-versioning-max-depth-threshold": "loop-versioning-licm",
}
ONLY_FOR_PHASES = _OF_LEVELS.union(*(knob.choices[0] for knob in _FOR_PHASES))


def guarded(options: Mapping[str, str]) -> dict[str, str]:
    """With what keeps them safe for any source, even where today's code is the same without."""
    return {**options, **(_WIDTH.along if _WIDTH.name in options else {})}


def is_known(name: str, value: str) -> bool:
    """Whether libLLVM is proven to heed it as opt and llc do, and it touches no file."""
    return (name, value) in _CHOICES or (name in _OF_LEVELS and value.isdecimal())


def known_options(options: Mapping[str, str]) -> dict[str, str]:
    """Others could make LLVM load or write files, and a recipe or a model may come from anyone."""
    return {name: value for name, value in options.items() if is_known(name, value)}
