"""New rows, read and prepared exactly as those of a loaded data set."""

from collections.abc import Mapping

import pandas as pd

from clusterdeck.engine import dataset
from clusterdeck.engine.dataset import Dataset
from clusterdeck.engine.features import stored
from clusterdeck.engine.recipe import Recipe


def load_like(data: Dataset, new: object, pinned: Recipe | None = None) -> Dataset:
    """`new` is anything that `load` takes, or one row as a dict or a Series."""
    data.take("features")
    names = [column.name for column in data.columns]
    if isinstance(new, pd.Series) and new.index.astype(str).isin(names).any():
        new = new.to_frame(new.name or 0).T.infer_objects()
    elif isinstance(new, Mapping):
        new = pd.DataFrame([new])
    return dataset.load(new, pinned or stored.pinned(data))
