"""Run strategies against each other, and say which is better."""
