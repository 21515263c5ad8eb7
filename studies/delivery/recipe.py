"""The recipe of a stored study."""

from ...evaluator.errors import InputError
from ..inputs.programs import recall
from ..inputs.recipe_file import Recipe, kept_settings
from ..records.results import Gain
from ..records.settings import Measurement
from ..storage import Storage
from .executable import chosen_entry, picked
from .portable import portable


def recipe_of(storage: Storage, name: str, member: str | None, pick: str | int | None) -> Recipe:
    member, entry = chosen_entry(storage.find(name), name, member, "exported")
    header, result = entry.header, entry.result
    if not result:
        raise InputError(f"'{name}' has no confirmed result yet: resume it first")
    build, gain, own = result.build, result.gain, result.own
    if pick is not None:
        point = result.front[picked(result, pick) - 1]
        build, gain, own = point.build, point.confirmations[result.objective], None
    given = kept_settings(entry.settings.to_json()) | {"objective": result.objectives}
    given |= portable(recall(member, header.members[member], entry.folder))
    return Recipe(
        member,
        Measurement.read(given),
        *(header.llvm.version, header.llvm.triple, header.board),
        build.assignment,
        build.parts.get(member, build).code or "",
        result.baseline,
        *(_rounded(gain.speedup, gain.interval) if gain else Gain(1.0, (1.0, 1.0))),
        compiler_defaults=header.members[member].compiler_defaults,
        own=_rounded(own.speedup, own.interval) if own else None,
        footprint=build.footprints.get(member),
        profile=header.profile_for(member, build.assignment.standard),
    )


def _rounded(speedup: float, interval: tuple[float, float]) -> Gain:
    return Gain(round(speedup, 4), (round(interval[0], 4), round(interval[1], 4)))
