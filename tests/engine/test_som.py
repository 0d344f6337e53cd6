from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import clusterdeck as cd
from clusterdeck.engine.clusters.lattice import training
from clusterdeck.engine.clusters.som import METHOD
from clusterdeck.engine.running.jobs import Job
from tests.builders import features
from tests.engine.planted import blobs
from tests.engine.test_kmeans import sse


@given(st.integers(0, 10**6), st.integers(2, 7), st.integers(1, 4))
def test_units_errors_and_u_matrix_follow_from_the_table_of_units(seed, side, columns):
    rows = np.random.default_rng(seed).normal(size=(80, columns)) * 7 + 100
    result = cd.load(rows, scale="none").run("som", grid=side, k=2)
    units = result.table("units")
    places, spots = units.iloc[:, -columns:], units[["grid_x", "grid_y"]].to_numpy()
    distances = cdist(rows, places)
    first, second = distances.argsort(axis=1)[:, :2].T
    assert result.to_frame()["unit"].tolist() == first.tolist()
    assert units["hits"].tolist() == np.bincount(first, minlength=side**2).tolist()
    assert units["cluster"][first].tolist() == result.labels.tolist()
    assert result.scores["quantization_error"] == pytest.approx(distances.min(axis=1).mean())
    apart = np.abs(spots[first] - spots[second]).max(axis=1) > 1
    assert result.scores["topographic_error"] == pytest.approx(apart.mean())
    beside = cdist(spots, spots) == 1
    heights = (cdist(places, places) * beside).sum(axis=1) / beside.sum(axis=1)
    assert units["u_distance"].to_numpy() == pytest.approx(heights)


@pytest.mark.parametrize("rows", [3000, 20_000])
def test_the_map_of_a_square_unfolds_into_a_fixed_point_of_the_batch_rule(rows):
    data, job = features(np.random.default_rng(0).random((rows, 2)) * (1.5, 1)), Job()
    grid = training.trained(job, data, 20)
    spots = np.array(list(np.ndindex(20, 20)))
    pulls = np.exp(
        -cdist(spots, spots[grid.units], "sqeuclidean") / (2 * training.last_reach(20) ** 2)
    )
    expected = pulls @ data.values / pulls.sum(axis=1, keepdims=True)
    assert grid.frame.leave(grid.places) == pytest.approx(expected, abs=0.01)
    assert training.topographic_error(job, data, grid) < 0.02
    order = np.random.default_rng(0).permutation(400)
    shuffled = replace(grid, places=grid.places[order], units=np.argsort(order)[grid.units])
    assert training.topographic_error(job, data, shuffled) > 0.8


@pytest.mark.parametrize(("rows", "columns", "count"), [(300, 1, 3), (900, 10, 7), (600, 150, 6)])
def test_defaults_find_the_blobs(rows, columns, count):
    values, groups = blobs(rows, columns, count)
    result = METHOD.run(Job(), features(values))
    assert len(result.sizes) == count
    assert sse(values, result.labels) <= sse(values, groups) * (1 + 1e-9)


def test_units_are_in_the_users_own_columns():
    values, groups = blobs(200, 1, 2)
    frame = pd.DataFrame({"hits": values[:, 0] * 1000 + 5e6, "plan": np.array(["a", "b"])[groups]})
    units = cd.load(frame, columns=list(frame)).run("som", k=2).table("units")
    assert units["hits_original"].between(frame["hits"].min(), frame["hits"].max()).all()
    assert units.groupby("plan")["hits"].sum().tolist() == np.bincount(groups).tolist()


def test_a_shortfall_names_its_cause():
    assert "Raise grid" in METHOD.run(Job(), features(blobs(90, 2, 6)[0]), grid=2, k=5).notices[0]
    copies = features([(0, 0), (5, 5), (9, 0)] * 4)
    assert "3 distinct rows" in METHOD.run(Job(), copies, k=5).notices[0]
