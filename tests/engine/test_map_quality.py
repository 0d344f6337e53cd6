import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

from clusterdeck.engine.validation.map_quality import neighbor_recall


@pytest.mark.parametrize(("rows", "tolerance"), [(400, 1e-12), (6000, 0.015)])
def test_recall_equals_a_count_over_all_rows(rows, tolerance):
    values = np.random.default_rng(0).normal(size=(rows, 3)) * [1, 1, 0.1]
    true, shown = (
        NearestNeighbors(n_neighbors=10).fit(table).kneighbors(return_distance=False)
        for table in (values, values[:, :2])
    )
    expected = np.sum(true[:, :, None] == shown[:, None]) / true.size
    assert neighbor_recall(values, values[:, :2]) == pytest.approx(expected, abs=tolerance)


def test_a_faithful_map_scores_one_despite_ties_and_a_shuffled_one_does_not():
    random = np.random.default_rng(0)
    grid = random.integers(0, 20, (900, 2)).astype(float)
    assert neighbor_recall(grid, -grid[:, ::-1]) == 1
    assert neighbor_recall(grid, random.permutation(grid)) < 0.05


@pytest.mark.parametrize("rows", [1, 2, 11])
def test_with_few_rows_every_other_row_is_a_neighbour(rows):
    assert neighbor_recall(np.eye(rows), np.zeros((rows, 2))) == 1
