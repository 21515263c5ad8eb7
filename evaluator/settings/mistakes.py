"""Errors that know which setting they are about, so that each way in can name its place."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ..errors import InputError


class SettingError(InputError):
    """`key` is the setting, and then any key inside it."""

    def __init__(self, key: Sequence[str], problem: str) -> None:
        super().__init__(f"{'.'.join(key)}: {problem}")
        self.key = tuple(key)
        self.problem = problem


@contextmanager
def about(*key: str) -> Iterator[None]:
    """Blame this setting for what goes wrong inside."""
    try:
        yield
    except SettingError:
        raise
    except (InputError, ValueError) as error:
        raise SettingError(key, str(error)) from None


def plain_key(key: str) -> str:
    return key.lower().replace("-", "_")
