"""Phases, orders of them, and the weighted graph of which phase follows which."""

from .candidate import OPTIMISING_LEVELS, Candidate, Level, TouchUp
from .graph import PhaseGraph
from .phase import Phase, PhaseOrder
from .roots import Root

__all__ = [
    "OPTIMISING_LEVELS",
    "Candidate",
    "Level",
    "Phase",
    "PhaseGraph",
    "PhaseOrder",
    "Root",
    "TouchUp",
]
