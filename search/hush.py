"""Keep Optuna's notices off the user's screen."""

from collections.abc import Iterator
from contextlib import contextmanager

import optuna


@contextmanager
def hushed_optuna() -> Iterator[None]:
    """Optuna announces each new study on standard error."""
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(verbosity)
