"""What this machine has for each target, and what it lacks."""

import shutil
from pathlib import Path
from typing import Any, NamedTuple

from ...chips import CHIPS, Chip
from ...host.checks import Check
from .toolchains import compiler_of, library_of

_ON_DEMAND = "installed when first needed"


class Outfit(NamedTuple):
    chip: Chip
    compiler: Path | None
    library: str | None
    emulator: str | None

    @property
    def lacks(self) -> dict[str, str]:
        """With Debian's packages for each."""
        family, (compiler, library) = self.chip.family, self.chip.family.packages or ("", "")
        parts = (
            (self.compiler, "".join(family.compilers[:1]), compiler),
            (self.library, "a C library", library),
            (self.emulator, family.emulator, family.emulator_package),
        )
        return {name: package for has, name, package in parts if self.chip.is_bare and not has}

    def to_json(self) -> dict[str, Any]:
        linker = self.compiler and self.compiler.name if self.chip.is_bare else "lld"
        found = {"linker": linker, "library": self.library, "emulator": self.emulator}
        return {"target": self.chip.name, **found, "lacks": list(self.lacks)}

    def check(self) -> Check:
        """A lack is only a warning, since most users need no such target."""
        if lacks := self.lacks:
            advice = f"On Debian or Ubuntu, install {' '.join(lacks.values())}."
            return Check(self.chip.name, "warning", f"lacks {', '.join(lacks)}", advice)
        found = f"{self.compiler}, {self.library}, {self.emulator}"
        return Check(self.chip.name, "ok", found if self.chip.is_bare else _ON_DEMAND)


def outfits() -> list[Outfit]:
    return list(map(_outfit, CHIPS.values()))


def _outfit(chip: Chip) -> Outfit:
    emulator = chip.family.emulator
    if not chip.is_bare:
        return Outfit(chip, None, "glibc", emulator)
    library = library_of(chip, compiler)[1] if (compiler := compiler_of(chip)) else None
    return Outfit(chip, compiler, library, shutil.which(emulator) and emulator)
