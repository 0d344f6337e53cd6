"""Our columns joined to the user's. One of theirs with the same name moves aside, and stays."""

from collections.abc import Mapping
from typing import Any

import pandas as pd


def beside(frame: pd.DataFrame, added: Mapping[str, Any]) -> pd.DataFrame:
    """`frame`, and then more columns."""
    ours = pd.DataFrame(dict(added), frame.index, copy=True)
    return pd.concat([_making_room(frame, added), ours], axis=1)


def led_by(leading: Mapping[str, Any], frame: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([pd.DataFrame(leading), _making_room(frame, leading)], axis=1)


def _making_room(frame: pd.DataFrame, ours: Mapping[str, Any]) -> pd.DataFrame:
    for name in ours:
        free = name
        while free in frame.columns or (free != name and free in ours):
            free += "_original"
        if free != name:
            frame = frame.rename(columns={name: free})
    return frame
