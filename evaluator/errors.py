"""Errors with a message for the user. A candidate's failure is an outcome, not one of these."""

import sys
from collections.abc import Collection, Iterable
from difflib import get_close_matches

_LONGEST_WORD = 200  # comparing takes the square of the length


class PhasewrightError(Exception):
    """The base of the errors below."""


class InputError(PhasewrightError):
    """A program, file or setting that the user gave cannot be used."""


class IdleKernel(InputError):
    """A kernel's output is the same without its work, so no build of it can be checked."""


class MachineError(PhasewrightError):
    """The work could not finish, through no fault of the input: a full disk, a lost tool."""


def require_linux() -> None:
    """Call it before importing more: other systems lack some of the modules."""
    if sys.platform != "linux":
        advice = "Use WSL 2" if sys.platform == "win32" else "Use a virtual machine"
        raise MachineError(f"Phasewright runs only on Linux, and this is {sys.platform}. {advice}.")


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the nearest of `known`, with a space before it, or nothing."""
    plain = {each.lower(): each for each in known}
    nearest = get_close_matches(word[:_LONGEST_WORD].lower(), plain, n=1, cutoff=cutoff)
    return f" Did you mean '{plain[nearest[0]]}'?" if nearest else ""


def choices(word: str, known: Collection[str]) -> str:
    """As `suggestion`, or if none is near, a sentence that lists them all."""
    return suggestion(word, known) or f" There are: {', '.join(known) or 'none'}."
