"""The 31 columns of ghopper's results CSV."""

from ...evaluator.measure.printed import THESIS_NAMES

DATETIME, THEIR_CYCLES, THEIR_SIZE = "experiment_datetime", "cpu_cycles", "code_size_in_bytes"
# What is the same in all rows of an experiment, and our words for it.
EXPERIMENT = {
    DATETIME: "experiment",
    "toolchain": "toolchain",
    "target": "target",
    "dataset_size": "dataset size",
    "benchmark_suite_name": "suite",
    "requested_phase_order_lengths": "lengths",
    "requested_phase_order_cardinalities": "cardinalities",
    "strategy": "strategy",
    "strategy_seed": "seed orders",
}
BATCH = {"phase_order_max_length": "max_length", "phase_order_cardinality": "cardinality"}
THEIR_METRICS = {THEIR_CYCLES: "cycles", THEIR_SIZE: "executable_size"} | {
    theirs: str(ours) for theirs, ours in THESIS_NAMES.items() if theirs != THEIR_CYCLES
}
COLUMNS = (
    *EXPERIMENT,
    *BATCH,
    *("name", "sequence_requested", "sequence_executed", "has_error", "error"),
    *THEIR_METRICS,
)
