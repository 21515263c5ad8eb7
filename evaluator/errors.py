"""Errors with a message for the user. A candidate's failure is an outcome, not one of these."""

from collections.abc import Iterable
from difflib import get_close_matches


class PhasewrightError(Exception):
    """The base of the errors below."""


class InputError(PhasewrightError):
    """A program, file or setting that the user gave cannot be used."""


class MachineError(PhasewrightError):
    """The work could not finish, through no fault of the input: a full disk, a lost tool."""


def suggestion(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the nearest of `known`, with a space before it, or nothing."""
    nearest = get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f" Did you mean '{nearest[0]}'?" if nearest else ""
