"""Small tables with copies in them, and their distances as another library measures them."""

from dataclasses import replace

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein
from scipy.spatial.distance import cdist

from tests.builders import features

# Each with scipy's name for it, or for the distance that it is made from.
ORACLE_METRICS = {
    "euclidean": "euclidean",
    "sqeuclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "maximum": "chebyshev",
    "cosine": "cosine",
    "correlation": "correlation",
    "jaccard": "jaccard",
    "gower": "cityblock",
    "levenshtein": None,
    "precomputed": "canberra",
}


def measured(metric, seed, count=120):
    random = np.random.default_rng(seed)
    centers = random.normal(size=(3, 9 if metric == "jaccard" else 4)) * 3
    rows = random.normal(size=(count, centers.shape[1])) + centers[random.integers(3, size=count)]
    rows[-10:] = rows[:5].repeat(2, axis=0)
    if metric == "jaccard":
        rows = rows > 0
    data = features(rows)
    if metric == "levenshtein":
        texts = ["".join("ab"[int(v > 0)] * int(abs(v)) for v in row) for row in rows]
        distances = np.array([[Levenshtein.distance(a, b) for b in texts] for a in texts], float)
        return replace(data, texts=pd.Series(texts)), distances
    if metric == "gower":
        rows = rows / np.ptp(rows, axis=0) / rows.shape[1]
    distances = cdist(rows, rows, ORACLE_METRICS[metric])
    distances[distances < 1e-14] = 0
    return replace(data, distances=distances if metric == "precomputed" else None), distances


def between_distances(distances, share):
    """A radius that holds about this share of the pairs, and that no pair lies on."""
    different = np.unique(distances.round(9))
    above = different.searchsorted(np.quantile(distances, share) + 1e-8)
    return float(different[above - 1 : above + 1].mean())
