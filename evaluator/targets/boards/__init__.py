"""Measuring on other machines: over SSH, with a Ray actor for each."""
