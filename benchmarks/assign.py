"""Labelling new rows by a saved analysis, against scikit-learn's scaler and `predict`.

Both sides start from a DataFrame. Ours also flags the rows that fit no group.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import clusterdeck as cd
from benchmarks.timing import Row, timed

FIRST_ROWS, K = 20_000, 8
PEERS = {
    "kmeans": partial(KMeans, K, n_init=3, random_state=0),
    "gmm": partial(GaussianMixture, K, random_state=0),
    "hierarchical": partial(KNeighborsClassifier, 1, n_jobs=-1),
}
# The method, and the new rows' shape.
CASES = (
    ("kmeans", 100_000, 10),
    ("kmeans", 1_000_000, 10),
    ("gmm", 100_000, 10),
    ("gmm", 1_000_000, 10),
    ("hierarchical", 100_000, 10),
    ("hierarchical", 1_000_000, 2),
)


def measure() -> Iterator[Row]:
    for method, rows, width in CASES:
        values = make_blobs(FIRST_ROWS + rows, width, centers=K, random_state=3)[0]
        frame = pd.DataFrame(values).add_prefix("x")
        first, new = frame[:FIRST_ROWS], frame[FIRST_ROWS:]
        result = cd.load(first).run(method, k=K)
        analysis = cd.Analysis(result)
        analysis.assign(new[:1000])
        seconds, found = timed(partial(analysis.assign, new), 2)
        peer = make_pipeline(StandardScaler(), PEERS[method]()).fit(first, result.labels)
        peer_seconds, theirs = timed(partial(peer.predict, new))
        far = analysis.assign(new[:1000] + np.eye(width)[0] * 30).fits_none.mean()
        quality = (
            f"ARI {adjusted_rand_score(theirs, found.labels):.3f} with the peer; flags "
            f"{found.fits_none.mean():.2%} of these rows and {far:.0%} of far ones"
        )
        work = f"assign {rows:,} × {width}, {method}"
        yield Row(work, seconds, type(peer[-1]).__name__, peer_seconds, quality=quality)
