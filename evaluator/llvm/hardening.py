"""What a build must keep though no ordinary run shows it: checks, landing pads, thunks and hooks.

It is told from the flags and the IR. docs/programs.md says how each kind is kept.
"""

import re
from enum import StrEnum

from ...graphs import Level
from ..errors import InputError
from ..project.graph import FORTIFY

# Moves instructions out of their function, landing pads and all, and returns with a bare `ret`.
OUTLINER = "enable-machine-outliner"
HOOKS_BEFORE, HOOKS_AFTER = "function(ee-instrument)", "function(ee-instrument<post-inline>)"


class Mark(StrEnum):
    """Something that IR may have, as a pattern for Python and for `grep -E` alike."""

    CHECKED_SIZES = r"@llvm\.objectsize"
    HOOKS = r'"instrument-function-'
    GUARDED_CODE = (
        r"cf-protection-|fn_ret_thunk_extern|\+(retpoline|harden-sls|lvi-|seses)"
        r"|speculative_load_hardening|zero-call-used-regs"
        r'|"(branch-target-enforcement|sign-return-address)"( |="(true|all|non-leaf)|, i32 1)'
        r'|"(instrument-function-|fentry-call|patchable-function|xray-|function-instrument)'
        r"|mcount|__cyg_profile"
    )
    FUSING = r"@llvm\.fmuladd"


def marks_in(ir: str) -> frozenset[Mark]:
    return frozenset(mark for mark in Mark if re.search(mark, ir))


def settling_sizes(level: Level) -> str:
    """The pipeline that fixes each size which `_FORTIFY_SOURCE` checks, just as the level does.

    A size that a phase cannot work out yet becomes "unknown", and its check is then deleted. So
    no searched phase may meet one.
    """
    return f"{HOOKS_BEFORE},thinlto-pre-link<{level}>,function(lower-constant-intrinsics)"


# ---- Flags that only GCC has ----

_AS_CLANG_SAYS = {
    "-mindirect-branch=thunk": ("-mretpoline",),
    "-mindirect-branch=thunk-inline": ("-mretpoline",),
    "-mindirect-branch=thunk-extern": ("-mretpoline-external-thunk",),
    "-fhardened": (
        *("-D_FORTIFY_SOURCE=3", "-D_GLIBCXX_ASSERTIONS", "-ftrivial-auto-var-init=zero"),
        *("-fstack-protector-strong", "-fstack-clash-protection", "-fcf-protection=full"),
    ),
}
_PROTECTS = re.compile(
    r"-[fm](?!no-).*(harden|indirect-branch=|function-return=|zero-call|auto-var-init|strub"
    r"|stack-protector|vtable-verify|instrument|mcount|fentry|-protection|cet-)"
)


def in_place_of(flag: str) -> tuple[str, ...]:
    """What clang gets for a flag that it does not have. Hardening is never just left out."""
    if flag in _AS_CLANG_SAYS:
        return _AS_CLANG_SAYS[flag]
    if _PROTECTS.match(flag) and not re.search("=(keep|none|skip|disable)$", flag):
        raise InputError(
            f"this clang does not have {flag}, and a build without it would be less protected "
            "than yours. Try a newer --llvm, or tune a build that does not use it."
        )
    return ()


# ---- What a compiler turns on by itself ----

ASK_FOR_DEFAULTS = "-O2", "-v", "-dM", "-E", "-xc", "/dev/null"
# What its answer has, and the flag that asks for the same. Of two that clash, the last wins.
_DEFAULTS = {
    **{f"#define {FORTIFY} {level}": f"-D{FORTIFY}={level}" for level in (1, 2, 3)},
    "#define __SSP__ ": "-fstack-protector",
    "#define __SSP_STRONG__ ": "-fstack-protector-strong",
    "#define __SSP_ALL__ ": "-fstack-protector-all",
    "#define _GLIBCXX_ASSERTIONS": "-D_GLIBCXX_ASSERTIONS",
    "-fstack-clash-protection": "-fstack-clash-protection",
    "#define __CET__ 1": "-fcf-protection=branch",
    "#define __CET__ 2": "-fcf-protection=return",
    "#define __CET__ 3": "-fcf-protection=full",
    "#define __ARM_FEATURE_PAC_DEFAULT ": "-mbranch-protection=pac-ret",
    "#define __ARM_FEATURE_BTI_DEFAULT ": "-mbranch-protection=standard",
}
_ON_14 = {"#define __PIE__ ": "-fPIE"}  # which later versions turn on too
_ONLY_FOR = {"-fcf-protection": r"x86|i\d86", "-mbranch-protection": "aarch64"}


def known_defaults(triple: str, major: int) -> dict[str, str]:
    """Those that this target and LLVM can need, by the sign of each in a compiler's answer."""
    return {
        sign: flag
        for sign, flag in (_DEFAULTS | _ON_14 if major == 14 else _DEFAULTS).items()
        if re.match(_ONLY_FOR.get(flag.partition("=")[0], ""), triple)
    }


def defaults_in(answer: str, triple: str, major: int) -> tuple[str, ...]:
    return tuple(flag for sign, flag in known_defaults(triple, major).items() if sign in answer)
