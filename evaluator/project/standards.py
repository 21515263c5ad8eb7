"""The builds that no search made: clang's levels, with LTO and PGO too, and the project's own."""

from enum import StrEnum

from ...graphs import Level


class Own(StrEnum):
    """What the project's own compiler makes, with the project's own flags."""

    BUILD = "own"

    @property
    def flag(self) -> str:
        """Its name in a sentence, where a level has its flag."""
        return "your own build"


class Enhanced(StrEnum):
    """A level with link-time optimisation, a profile, or both."""

    O1_LTO, O1_PGO, O1_BOTH = "O1+lto", "O1+pgo", "O1+lto+pgo"
    O2_LTO, O2_PGO, O2_BOTH = "O2+lto", "O2+pgo", "O2+lto+pgo"
    O3_LTO, O3_PGO, O3_BOTH = "O3+lto", "O3+pgo", "O3+lto+pgo"
    OS_LTO, OS_PGO, OS_BOTH = "Os+lto", "Os+pgo", "Os+lto+pgo"
    OZ_LTO, OZ_PGO, OZ_BOTH = "Oz+lto", "Oz+pgo", "Oz+lto+pgo"

    @property
    def flag(self) -> str:
        return f"-{self[:2]}{self[2:].upper()}"


OWN = Own.BUILD
ByClang = Level | Enhanced
Standard = Level | Enhanced | Own
STANDARDS: tuple[Standard, ...] = OWN, *Level, *Enhanced


def standard_named(name: str) -> Standard:
    return OWN if name == OWN else Enhanced(name) if "+" in name else Level(name)


def enhanced(level: Level, lto: bool, pgo: bool) -> ByClang:
    return Enhanced(level + "+lto" * lto + "+pgo" * pgo) if lto or pgo else level


def level_of(standard: ByClang) -> Level:
    return Level(standard[:2])


def has_lto(standard: Standard) -> bool:
    return "+lto" in standard


def has_pgo(standard: Standard | None) -> bool:
    return "+pgo" in (standard or "")
