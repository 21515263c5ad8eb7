"""Run binaries under limits, check what they print, and time them."""
