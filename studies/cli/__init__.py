"""The `phasewright` command. Each command imports its heavy modules only when it runs."""

import gc
import sys

from ...evaluator.errors import MachineError, require_linux


def main() -> None:
    try:
        require_linux()
    except MachineError as error:
        sys.exit(f"error: {error}")
    gc.set_threshold(50_000)  # collecting took a quarter of the imports' time
    try:
        from .app import run

        run()
    except KeyboardInterrupt:  # during the imports
        sys.exit(130)
    finally:
        gc.freeze()  # and again when leaving
