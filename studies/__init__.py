"""Run, store and report studies, and the command line."""
