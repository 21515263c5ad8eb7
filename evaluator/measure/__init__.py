"""Check and measure builds: the reference, the baselines, races and proofs."""
