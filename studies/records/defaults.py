"""Defaults that several commands share."""

DEFAULT_STORAGE = "phasewright.db"
DEFAULT_REPEATS, DEFAULT_TARGET = 5, 1.05  # of a comparison
DEFAULT_REPORT = "report.html"
DEFAULT_MODEL = "model.json"


# The settings that a comparison lacks: each strategy's own, or not the same for all.
NOT_SHARED = ("strategy", "patience", "same_seed", "try_starts", "append_csv", "labels")
