"""Run a plan: search, store, choose the finalists and confirm."""
