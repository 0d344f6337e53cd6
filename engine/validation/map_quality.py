"""How faithful a map is to the rows that it shows."""

import numpy as np

from clusterdeck.engine.arrays import Matrix
from clusterdeck.engine.jobs import Job
from clusterdeck.engine.neighbors.nearest import nearest_rows

NEIGHBORS = 10
SAMPLE = 2000
# Asked rows times rows: the sample shrinks on long tables, where each row costs more.
_MOST_PAIRS = 5 * 10**7
_LEAST_SAMPLE = 500


def neighbor_recall(features_values: Matrix, coordinates: Matrix) -> float:
    """The share of a row's ten nearest on the map that are among its ten nearest in the data.

    A row that ties with the tenth counts. Above `SAMPLE` rows, a seeded sample is asked.
    """
    rows = len(features_values)
    count = min(NEIGHBORS, rows - 1)
    if not count:
        return 1.0
    size = min(rows, SAMPLE, max(_MOST_PAIRS // rows, _LEAST_SAMPLE))
    asked = np.random.default_rng(0).choice(rows, size, replace=False)
    true = nearest_rows(Job(), features_values, count, asked)
    shown = nearest_rows(Job(), coordinates, count, asked).rows
    origins = features_values[asked]
    tenth, *others = (
        np.square((features_values[others] - origins) / true.unit).sum(axis=1)
        for others in (true.rows[:, -1], *shown.T)
    )
    return float(np.mean(np.array(others) <= tenth * (1 + 1e-9)))
