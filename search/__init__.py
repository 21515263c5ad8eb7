"""Search strategies, behind one ask/tell protocol."""

from .protocol import Feedback, Proposal, Strategy
from .registry import STRATEGIES

__all__ = ["STRATEGIES", "Feedback", "Proposal", "Strategy"]
