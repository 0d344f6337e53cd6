"""Rows with known groups, and awkward tables that every clustering must survive."""

import numpy as np


def blobs(rows, columns, count, seed=0):
    """Unit Gaussian groups whose centres lie well apart, and each row's group."""
    random = np.random.default_rng(seed)
    apart = 6 + np.sqrt(columns)
    centers, box = [], 4 * count ** (1 / columns)
    while len(centers) < count:
        center = random.uniform(-box, box, columns)
        box *= 1.002
        if all(np.linalg.norm(center - other) >= apart for other in centers):
            centers.append(center)
    groups = random.permutation(rows) % count
    return np.array(centers)[groups] + random.normal(size=(rows, columns)), groups


def same_partition(one, other):
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


_STEPS = np.array([0.0, 1, 2, 10, 11, 12])

# Each of these is two groups of three rows.
TWO_TRIPLES = {
    "offset": 1e9 + _STEPS,
    "huge": 1e200 * _STEPS,
    "tiny": 1e-200 * _STEPS,
    "constant column": np.column_stack([np.full(6, 14.62), _STEPS]),
    "wide": np.outer(_STEPS, np.arange(1.0, 201)),
}
