"""New rows, read and prepared exactly as those of a loaded data set."""

from collections.abc import Mapping, Sequence

import pandas as pd

from clusterdeck.engine import dataset
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features import stored
from clusterdeck.engine.recipe import Recipe


def load_like(data: Dataset, new: object, pinned: Recipe | None = None) -> Dataset:
    """`new` is anything that `load` takes, or one row as a dict or a Series."""
    data.take("features")
    names = [column.name for column in data.columns]
    return dataset.load(as_rows(new, names), pinned or stored.pinned(data))


def as_rows(new: object, columns: Sequence[str]) -> object:
    """One row that is given as a dict or a Series becomes a frame."""
    if isinstance(new, pd.Series) and new.index.astype(str).isin(columns).any():
        return new.to_frame(new.name or 0).T.infer_objects()
    return pd.DataFrame([new]) if isinstance(new, Mapping) else new
