"""This machine: its cache, its locks, and the tools that are started on it."""
