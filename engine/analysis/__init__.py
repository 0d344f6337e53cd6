"""A saved analysis: results that reopen, replay, and label new rows."""

from clusterdeck.engine.analysis.analysis import Analysis
from clusterdeck.engine.analysis.assigner import center_distances
from clusterdeck.engine.analysis.assignment import Assignment
from clusterdeck.engine.analysis.replay import Replay

__all__ = ["Analysis", "Assignment", "Replay", "center_distances"]
