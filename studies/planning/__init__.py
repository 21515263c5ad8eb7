"""From settings to a checked plan: the search space, the strategy, the machine and the names."""
