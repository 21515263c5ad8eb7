"""Processors that need no board: their toolchains, and QEMU to run their programs."""
