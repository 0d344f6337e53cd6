"""The Python door to saved analyses."""

import os

from clusterdeck.engine.analysis import Analysis

__all__ = ["Analysis", "open_analysis"]


def open_analysis(path: str | os.PathLike[str]) -> Analysis:
    """Read a file that `Analysis.save`, `--save` or the Segments page wrote."""
    return Analysis.open(path)
