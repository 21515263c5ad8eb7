"""The features of a run, in the seven families of MICA, from the counts of `trace.c`."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, product

from .ir import Instruction
from .static import mix_of

_WINDOWS = (32, 64, 128, 256)
_DISTANCES = (1, 2, 4, 8, 16, 32, 64)
_STRIDES = (0, 8, 64, 512, 4096, 32768, 262144)
_ACCESSES = ("local_read", "local_write", "global_read", "global_write")
# The history is Global or Per branch; the tables are global or separate.
_PREDICTORS, _HISTORIES = ("GAg", "PAg", "GAs", "PAs"), (4, 8, 12)
_INSTRUCTION_BYTES = 4

_Counts = Mapping[str, Sequence[int]]


def dynamic_features(trace: str, segments: Sequence[Sequence[Instruction]]) -> dict[str, float]:
    counts = {name: list(map(int, rest)) for name, *rest in map(str.split, trace.splitlines())}
    ran = [
        (each, n) for segment, n in zip(segments, counts["runs"], strict=True) for each in segment
    ]
    analysed, *cycles = counts["pace"]
    families: dict[str, Mapping[str, float]] = {
        "mix": {"instructions": sum(count for _, count in ran), **mix_of(ran)},
        "parallelism": {str(w): _share(analysed, n) for w, n in zip(_WINDOWS, cycles, strict=True)},
        "registers": _registers(counts, analysed),
        "footprint": _footprint(counts, [place for place, (_, n) in enumerate(ran) if n]),
        "reuse": _reuse(counts["reuse"]),
        "stride": _strides(counts["strides"]),
        "branch": _branches(counts),
    }
    return {f"{family}.{k}": v for family, own in families.items() for k, v in own.items()}


def _registers(counts: _Counts, analysed: int) -> dict[str, float]:
    [made], [read] = counts["made"], counts["read"]
    within = _cumulative("distance_", _DISTANCES, counts["near"], read)
    return {"operands": _share(read, analysed), "uses": _share(read, made), **within}


def _footprint(counts: _Counts, positions: Sequence[int]) -> dict[str, float]:
    def units(size: int) -> int:
        return len({position * _INSTRUCTION_BYTES // size for position in positions})

    data = {"data_blocks": counts["blocks"][0], "data_pages": counts["pages"][0]}
    return {**data, "code_blocks": units(64), "code_pages": units(4096)}


def _reuse(counts: Sequence[int]) -> dict[str, float]:
    """Each bucket is named by its least distance."""
    names = [0, *(2**power for power in range(len(counts) - 2)), "cold"]
    return {str(name): _share(n, sum(counts)) for name, n in zip(names, counts, strict=True)}


def _strides(counts: Sequence[int]) -> dict[str, float]:
    found, width = dict[str, float](), len(_STRIDES) + 1
    for number, access in enumerate(_ACCESSES):
        own = counts[number * width : (number + 1) * width]
        found |= _cumulative(f"{access}_", _STRIDES, own, sum(own))
    return found


def _branches(counts: _Counts) -> dict[str, float]:
    [total], [taken] = counts["branches"], counts["taken"]
    missed = zip(product(_PREDICTORS, _HISTORIES), counts["missed"], strict=True)
    return {
        "taken": _share(taken, total),
        "transitions": _share(counts["changes"][0], counts["repeats"][0]),
        **{f"{name}_{history}": _share(n, total) for (name, history), n in missed},
    }


def _cumulative(
    prefix: str, limits: Sequence[int], counts: Iterable[int], total: int
) -> dict[str, float]:
    sums = zip(limits, accumulate(counts), strict=False)
    return {f"{prefix}{limit}": _share(count, total) for limit, count in sums}


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 0.0
