"""Describe a program after an order: from its IR, and from a run of that IR with instruments."""
