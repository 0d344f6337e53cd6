"""Finding rows by what their cells say."""

from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Indices, Mask
from clusterdeck.engine.features.prepared import Dataset
from clusterdeck.engine.running.jobs import Job, stage


@stage
def matching_rows(job: Job, data: Dataset, text: str) -> Indices:
    """Those with that id, or else that label, or else that number or text in any cell."""
    for roles in (("id",), ("label",), None):
        found = np.zeros(data.shown.rows, bool)
        for column in data.columns:
            if roles is None or column.role in roles:
                job.check()
                found |= _matches(data.frame[column.name], text.strip(), whole=roles is not None)
        if found.any():
            break
    return np.flatnonzero(found)


def _matches(cells: "pd.Series[Any]", text: str, whole: bool) -> Mask:
    if pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_bool_dtype(cells):
        found = cells == pd.to_numeric(text, errors="coerce")
    else:
        words = cells.astype("str").str.strip().str.lower()
        found = words == text.lower() if whole else words.str.contains(text.lower(), regex=False)
    return np.asarray(found.fillna(False), bool)
