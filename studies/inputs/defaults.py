"""The defaults that `--help` shows, apart from the settings so that it need not import pydantic."""

from ...polybench import Dataset

DEFAULT_STRATEGY, DEFAULT_GRAPH = "auto", "extended"
DEFAULT_DATASET = Dataset.SMALL
DEFAULT_BATCH = 16
DEFAULT_TRIALS = 300
DEFAULT_REPEATS, DEFAULT_TARGET = 5, 1.05  # of a comparison
DEFAULT_STORAGE = "phasewright.db"
DEFAULT_REPORT = "report.html"
DEFAULT_MODEL = "model.json"
