"""What `apply` and `verify` print for people."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from .output import counted

if TYPE_CHECKING:
    from ...evaluator.project.standards import Standard
    from ..delivery.application import Application
    from ..delivery.verification import Verification
    from ..records.results import Gain

_MOST_NAMED = 10


def show_application(done: "Application") -> None:
    """On standard error, since standard output is the build's."""
    lines = [f"warning: {line}" for line in _departures(done)]
    if done.stale or done.stale_profile:
        lines.append("Run phasewright verify, or tune again with --from.")
    earlier = done.tuned - done.compiled
    counts = f"Tuned {done.tuned:,} of the recipe's {counted(done.files, 'file')}"
    counts += (
        f" ({earlier:,} by an earlier apply, in the folder {done.earlier_in})." if earlier else "."
    )
    lines.append(counts if done.files else "Tuned 0 files: nothing beat your own build.")
    if earlier and not done.compiled:
        lines.append(
            "This command compiled none of them. If it builds in another folder, clean that."
        )
    if done.status:
        lines.append(f"The command failed, with status {done.status}.")
    print(*lines, sep="\n", file=sys.stderr)


def by_reason(reasons: Mapping[str, str]) -> Iterator[str]:
    """A line for the files that have each."""
    for reason in dict.fromkeys(reasons.values()):
        yield f"{_some([file for file in reasons if reasons[file] == reason])}: {reason}"


def _departures(done: "Application | Verification") -> Iterator[str]:
    if done.stale:
        yield f"stale, {_some(done.stale)}: tuned, but the code is not what was measured"
    if done.stale_profile:
        yield f"stale profile, {_some(done.stale_profile)}: changed functions are built without it"
    yield from (f"not tuned, {line}" for line in by_reason(done.unused))


def _some(files: Sequence[str]) -> str:
    more = len(files) - _MOST_NAMED
    return ", ".join(files[:_MOST_NAMED]) + f" and {more:,} more (see --json)" * (more > 0)


def show_verification(found: "Verification") -> None:
    gain = ""
    if found.baseline and found.speedup and found.interval:
        ends = "{:.3f} to {:.3f}".format(*found.interval)
        gain = f" It measures {found.speedup:.3f}x over {found.baseline.flag} ({ends})."
    right = f"the output is right.{gain}{' Emulated.' * found.emulated}"
    print(f"{found.finding}: {found.message or right}")
    if not found.message:
        print(f"The machine code {'is as it was tuned' if found.same_code else 'has changed'}.")
    for line in _departures(found):
        print(f"  {line}")
    if found.baseline:
        show_held_out(found.held_out, found.baseline)
    if found.llvm != found.tuned_with:
        print(f"It was tuned with LLVM {found.tuned_with}, and checked with {found.llvm}.")
    if not found.holds:
        print("Tune it again, or build without it.")


def show_held_out(gains: Mapping[str, "Gain | None"], level: "Standard") -> None:
    for name, gain in gains.items():
        said = ""
        if gain:
            low, high = gain.interval
            said = f", {gain.speedup:.3f}x as fast as {level.flag} ({low:.3f} to {high:.3f})"
            said += ", which is slower" if high < 1 else ", which shows no gain" * (low <= 1)
        print(f"Held out, {name}: right{said}.")
