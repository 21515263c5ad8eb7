"""Studies in Optuna storage: an SQLite file, a journal file or PostgreSQL."""

from .entry import Entry
from .storage import Storage

__all__ = ["Entry", "Storage"]
