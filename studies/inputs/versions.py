"""Every stored format has a version. Older ones are read, and newer ones refused."""

from ...evaluator.errors import InputError


def check_version(what: str, found: object, newest: int) -> None:
    """`what` begins the message. A file that names no version has the first."""
    if found is None:
        return
    if not str(found).isdecimal() or len(str(found)) > 9 or not int(str(found)):
        raise InputError(f"{what} has the format {found!r}, where a number such as 1 belongs")
    if int(str(found)) > newest:
        raise InputError(
            f"{what} is from a newer Phasewright, in format {found}; this one reads up to {newest}"
        )
