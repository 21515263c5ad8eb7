"""The `phasewright` command. Each command imports its heavy modules only when it runs."""

import sys


def main() -> None:
    try:
        from .app import run

        run()
    except KeyboardInterrupt:  # during the imports
        sys.exit(130)
