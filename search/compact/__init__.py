"""The default search for size. One trial tells of every function, so it tries many changes."""
