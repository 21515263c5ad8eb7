"""Plan a study and run it: search, store, choose the finalists and confirm."""
