"""Carry the user's clang flags over to opt and llc, which never see them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from ..chips import is_bare_triple

# clang -cc1 flags that set the target machine, and that IR does not record.
_TO_LLC = {
    "-ffunction-sections": "-function-sections",
    "-fdata-sections": "-data-sections",
    "-fno-unique-section-names": "-unique-section-names=false",
    "-ffp-contract=fast": "-fp-contract=fast",
    "-ffp-contract=off": "-fp-contract=off",
    "-fno-zero-initialized-in-bss": "-nozero-initialized-in-bss",
    "-femulated-tls": "-emulated-tls",
    "-fno-use-init-array": "-use-ctors",
    "-fstack-size-section": "-stack-size-section",
}
_TO_LLC_WITH_VALUE = {
    "-mcmodel": "-code-model",
    "-falign-loops": "-align-loops",
    "-mfloat-abi": "-float-abi",
    "-meabi": "-meabi",
}
# -fno-vectorize and its kin take these away from -O2, and leave no mark on the IR.
_ENABLED_BY = {
    "loop-vectorize": "-vectorize-loops",
    "slp-vectorizer": "-vectorize-slp",
    "load-store-vectorizer": "-vectorize-slp",
}
_VECTOR_LIBRARIES = {"libmvec": "LIBMVEC", "SLEEF": "sleefgnuabi"}


@dataclass(frozen=True, slots=True)
class Backend:
    """How opt and llc must be set up to act as clang does. The C API has no `*_flags`."""

    triple: str
    cpu: str
    features: str
    relocation: str
    opt_flags: tuple[str, ...]
    llc_flags: tuple[str, ...]
    forbidden: frozenset[str]  # phases that the flags turn off


def common_to(backends: Sequence[Backend]) -> Backend:
    """For files that are joined. A flag of only some, such as for fast maths, is not for all."""
    first, *others = dict.fromkeys(backends)
    if not others:
        return first
    return replace(
        first,
        features=",".join(
            f for f in first.features.split(",") if all(f in o.features.split(",") for o in others)
        ),
        relocation=min(each.relocation for each in backends),  # pic, if any is
        opt_flags=tuple(f for f in first.opt_flags if all(f in o.opt_flags for o in others)),
        llc_flags=tuple(f for f in first.llc_flags if all(f in o.llc_flags for o in others)),
    )


def read_backend(cc1: Sequence[str], major: int, from_ir: bool) -> Backend:
    """Read the `clang -cc1` command that the driver makes of the user's flags at -O2."""

    def values(flag: str) -> list[str]:
        apart = [value for name, value in pairwise(cc1) if name == flag]
        return apart + [a.partition("=")[2] for a in cc1 if a.startswith(f"{flag}=")]

    shared = [flag for flag in values("-mllvm") if "treat-scalable-fixed-error" not in flag]
    for library in values("-fveclib"):
        name = _VECTOR_LIBRARIES.get(library, library)
        shared.append(f"-vector-library={name}{'-X86' * (name == 'LIBMVEC' and major < 21)}")
    llc_flags = [_TO_LLC[flag] for flag in cc1 if flag in _TO_LLC]
    llc_flags += [f"{to}={v}" for flag, to in _TO_LLC_WITH_VALUE.items() for v in values(flag)]
    triple, features = values("-triple")[0], values("-target-feature")
    if is_bare := is_bare_triple(triple):
        llc_flags += (f"-exception-model={each}" for each in values("-exception-model"))
        # RISC-V lists each of the hundreds that it lacks, and only clang knows +soft-float-abi.
        features = [f for f in features if f.startswith("+") or not triple.startswith("riscv")]
        features = [f for f in features if f != "+soft-float-abi"]
    return Backend(
        triple=triple,
        cpu="".join(values("-target-cpu")[-1:]),
        # clang writes the features into each function that it emits, but not into given IR. A
        # microcontroller's are needed for assembly outside functions, and for the object's header.
        features=",".join(features) if from_ir or is_bare else "",
        relocation=(values("-mrelocation-model") or ["pic"])[-1],
        opt_flags=tuple(shared),
        llc_flags=(*shared, *llc_flags),
        forbidden=frozenset(phase for phase, flag in _ENABLED_BY.items() if flag not in cc1),
    )
