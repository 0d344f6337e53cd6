"""A table that has both a method's columns and the user's."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def led_by(leading: Mapping[str, Any], frame: pd.DataFrame) -> pd.DataFrame:
    """A method's own columns, and then the user's. One with the same name moves aside."""
    for name in leading:
        free = name
        while free in frame.columns:
            free += "_original"
        frame = frame.rename(columns={name: free})
    return pd.concat([pd.DataFrame(leading), frame], axis=1)
