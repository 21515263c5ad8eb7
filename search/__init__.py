"""Search strategies, behind one ask/tell protocol."""

from .protocol import Feedback, Proposal, Strategy, Task

__all__ = ["Feedback", "Proposal", "Strategy", "Task"]
