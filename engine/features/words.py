"""The words that set each cluster apart."""

import numpy as np
import pandas as pd

from clusterdeck.engine.arrays import Array
from clusterdeck.engine.features.prepared import Dataset


def top_words(data: Dataset, labels: Array, count: int = 8) -> pd.DataFrame:
    """Up to `count` words a cluster, the most telling first. Empty without a text feature.

    If a word is in the share p of a cluster's rows and q of all rows, it scores p log(p / q).
    """
    found = pd.DataFrame(
        {"cluster": np.zeros(0, int), "word": pd.Series(dtype="str"), "score": 0.0}
    )
    if not data.preparer or not data.preparer.texts:
        return found
    from scipy.sparse import csr_array  # Deferred to keep start-up fast.

    wording, labels = data.preparer.wording, np.asarray(labels)
    rows = np.flatnonzero(labels >= 0)
    shape = int(labels.max(initial=0)) + 1, len(labels)
    members = csr_array((np.ones(len(rows)), (labels[rows], rows)), shape=shape)
    held = (members @ wording.present).tocoo()
    inside = held.data / np.bincount(labels[rows])[held.row]
    overall = wording.present.sum(axis=0)[held.col] / len(labels)
    scores = inside * np.log(inside / overall)
    order = np.lexsort((held.col, -scores, held.row))
    order = order[scores[order] > 0]
    words = pd.array(wording.words, "str").take(held.col[order])
    found = pd.DataFrame({"cluster": held.row[order], "word": words, "score": scores[order]})
    return found.groupby("cluster").head(count).astype({"cluster": int}).reset_index(drop=True)
