"""Studies in Optuna storage: an SQLite file, a journal file or PostgreSQL."""

from .records import Entry
from .store import Storage

__all__ = ["Entry", "Storage"]
