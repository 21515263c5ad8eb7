"""Run a project's own build in a copy, and make a build graph of what it really did."""
