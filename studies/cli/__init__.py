"""The `phasewright` command. Each command imports its heavy modules only when it runs."""

from .app import main

__all__ = ["main"]
