"""LLVM's options that a search may set. None allows more than the program's own flags do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...graphs import Candidate
from . import size_knobs
from .cutting import SYMBOL, UNFORCED
from .levels import LEVEL_OPTIONS, NO_HEADER_DUPLICATION


@dataclass(frozen=True, slots=True)
class Knob:
    """The option `name`, which takes one of `values` and then brings the options `along`.

    It can only change code of which the optimiser's remarks have one of the `remarks`, if any.
    """

    name: str
    values: str
    along: Mapping[str, str] = field(default_factory=dict)
    remarks: str = ""

    @property
    def choices(self) -> list[dict[str, str]]:
        return [{self.name: value, **self.along} for value in self.values.split()]


# A forced width would otherwise let the vectoriser reorder floating-point sums.
IN_ORDER = {"hints-allow-reordering": "false"}
VECTORISABLE = "Vectorized Interleaved VectorizationNotBeneficial"
_FOR_PHASES = (
    Knob("force-vector-width", "2 4 8 16", IN_ORDER, VECTORISABLE),
    Knob("force-vector-interleave", "1 2 4 8", remarks=VECTORISABLE),
    Knob("vectorize-loops", "false", remarks="Vectorized"),
    Knob("vectorizer-maximize-bandwidth", "true", remarks=VECTORISABLE),
    Knob("force-ordered-reductions", "true", remarks="CantReorderFPOps"),
    Knob("runtime-memory-check-threshold", "64", remarks="CantReorderMemOps UnsafeDep"),
    Knob("hoist-runtime-checks", "false", remarks="Vectorized Interleaved"),
    Knob("enable-interleaved-mem-accesses", "false", remarks=VECTORISABLE),
    Knob("slp-threshold", "-8 -2 8"),
    Knob("unroll-threshold", "30 600 1200 2400"),
    Knob("unroll-partial-threshold", "20 100 300"),
    Knob("unroll-runtime", "false", remarks="PartialUnrolled"),
    Knob("unroll-runtime-multi-exit", "true"),
    Knob("unroll-allow-peeling", "false", remarks="Peeled"),
    Knob("unroll-and-jam-count", "2 4", {"allow-unroll-and-jam": "true"}),
    Knob("licm-versioning-max-depth-threshold", "8", {"licm-versioning-invariant-threshold": "1"}),
    Knob("enable-loop-distribute", "true", remarks="UnsafeDep"),
    Knob("inline-threshold", "0 30 100 600 2500", remarks="Inlined TooCostly"),
    Knob("jump-threading-threshold", "0 20"),
    Knob("unswitch-threshold", "0 400"),
    Knob("replexitval", "never always"),
    Knob("indvars-widen-indvars", "false"),
    Knob("disable-chr", "true", remarks="CHR"),
    Knob("enable-pre", "false"),
    Knob("enable-load-pre", "false", remarks="LoadPRE"),
    Knob("disable-licm-promotion", "true", remarks="PromoteLoopAccessesToScalar"),
    Knob("instcombine-code-sinking", "false"),
)
_FOR_BOTH = (  # ARM's back ends run simplifycfg too
    Knob("two-entry-phi-node-folding-threshold", "0 16"),
    Knob("phi-node-folding-threshold", "0 8"),
    Knob("simplifycfg-sink-common", "false"),
    Knob("simplifycfg-hoist-common", "false"),
    Knob("predictable-branch-threshold", "70 90"),
    Knob("pgso", "false"),
    Knob("disable-lsr", "true"),
    Knob("lsr-insns-cost", "false"),
    Knob("min-jump-table-entries", "2 64"),
)
_FOR_CODE_GENERATION = (
    Knob("disable-cgp", "true"),
    Knob("disable-cgp-select2branch", "true"),
    Knob("disable-constant-hoisting", "true"),
    Knob("jump-is-expensive", "true"),
    Knob("enable-misched", "false"),
    Knob("misched-prera-direction", "topdown bidirectional"),
    Knob("pre-RA-sched", "list-burr list-ilp"),
    Knob("disable-machine-cse", "true"),
    Knob("disable-machine-licm", "true"),
    Knob("disable-machine-sink", "true"),
    Knob("enable-shrink-wrap", "false"),
    Knob("split-spill-mode", "size"),
    Knob("join-globalcopies", "false"),
    Knob("greedy-regclass-priority-trumps-globalness", "true"),
    Knob("regalloc-csr-first-time-cost", "20"),
    Knob("tail-dup-placement", "false"),
    Knob("tail-dup-placement-aggressive-threshold", "16"),
    Knob("tail-dup-size", "8"),
    Knob("enable-tail-merge", "false"),
    Knob("tail-merge-size", "2"),
    Knob("disable-block-placement", "true"),
    Knob("enable-ext-tsp-block-placement", "true"),
    Knob("force-precise-rotation-cost", "true"),
    Knob("align-all-functions", "5 6"),
    Knob("align-all-nofallthru-blocks", "4 5 6"),
    Knob("enable-machine-outliner", "always"),
    Knob("x86-cmov-converter", "false"),
    Knob("x86-cmov-converter-force-all", "true"),
    Knob("x86-br-merging-base-cost", "-1 8"),
    Knob("x86-branches-within-32B-boundaries", "true"),
    Knob("x86-experimental-pref-innermost-loop-alignment", "5 6"),
)
KNOBS = *_FOR_PHASES, *_FOR_BOTH, *_FOR_CODE_GENERATION

_OF_LEVELS = frozenset(NO_HEADER_DUPLICATION).union(*LEVEL_OPTIONS.values())
_CHOICES = {option for knob in KNOBS for choice in knob.choices for option in choice.items()}
# These do nothing in a search that lacks their phase.
PHASE_OF = {
    "unroll-and-jam-count": "loop-unroll-and-jam",
    "licm-versioning-max-depth-threshold": "loop-versioning-licm",
}
ONLY_FOR_PHASES = _OF_LEVELS.union(*(knob.choices[0] for knob in _FOR_PHASES))
ONLY_FOR_CODE = size_knobs.ONLY_FOR_CODE.union(knob.name for knob in _FOR_CODE_GENERATION)
_HINT = re.compile(
    rf"inline:({SYMBOL}|\*):{SYMBOL}=(always|never)|{re.escape(UNFORCED)}"
    rf"|(unroll|vectorize|interleave):{SYMBOL}:{SYMBOL}=(1|2|4|8|16)"
)


def guarded(options: Mapping[str, str]) -> dict[str, str]:
    """With what keeps them safe for any source, even where today's code is the same without."""
    forced = any(name.startswith(("force-vector-width", "vectorize:")) for name in options)
    return {**options, **(IN_ORDER if forced else {})}


def is_known(name: str, value: str) -> bool:
    """Whether a search may set it. None of those touches a file."""
    return is_heeded(name, value) or f"{name}={value}" in size_knobs.ALL


def is_heeded(name: str, value: str) -> bool:
    """Whether libLLVM is proven to heed it as opt and llc do."""
    of_a_level = name in _OF_LEVELS and value.isdecimal()
    return (name, value) in _CHOICES or of_a_level or bool(_HINT.fullmatch(f"{name}={value}"))


def with_known_options(candidate: Candidate) -> Candidate:
    touch_ups = (replace(t, options=known_options(t.options)) for t in candidate.touch_ups)
    return replace(candidate, options=known_options(candidate.options), touch_ups=tuple(touch_ups))


def known_options(options: Mapping[str, str]) -> dict[str, str]:
    """Others could make LLVM load or write files, and a recipe or a model may come from anyone."""
    return {name: value for name, value in options.items() if is_known(name, value)}
