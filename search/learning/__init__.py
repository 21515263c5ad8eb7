"""Strategies that start from what other programs taught, and the models that they use."""
