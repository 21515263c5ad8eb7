"""The 30 bundled kernels, and the kernels of a user's PolyBench/C tree, as programs."""

from .bundled import Dataset, bundled_program, kernel_names, kernel_table
from .tree import find_tree, tree_kernels, tree_program

__all__ = [
    "Dataset",
    "bundled_program",
    "find_tree",
    "kernel_names",
    "kernel_table",
    "tree_kernels",
    "tree_program",
]
