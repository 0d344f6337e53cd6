"""The mathematics of the k-means lessons, and the points that all lessons share."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, pairwise_distances_argmin
from threadpoolctl import threadpool_limits

from clusterdeck.engine.clusters.centers.search import RANDOM, SPREAD_OUT, Effort
from clusterdeck.engine.clusters.centers.single_starts import single_start_sse
from clusterdeck.engine.lessons import drawing, kmeans
from clusterdeck.engine.lessons.shapes import EMPTY, SHAPES, SHEET, generate
from clusterdeck.engine.problems import InputError
from clusterdeck.engine.results import run
from clusterdeck.engine.running.jobs import Job
from clusterdeck.pages.learn.lesson import data_of


def loaded(points):
    job = Job()
    data = data_of(job, np.asarray(points, float))
    return job, data, data.take("features")


@pytest.mark.parametrize("shape", ["blobs", "moons", "uniform"])
@pytest.mark.parametrize("number", range(3))
def test_each_round_is_that_of_scikit_learn_and_the_last_that_of_the_product(shape, number):
    points = generate(shape, 300, 0.5, number)[0]
    job, data, features = loaded(points)
    first = kmeans.start(job, features, 4, RANDOM, number)
    states = kmeans.lloyd(job, features, first)
    for rounds, state in enumerate(states[2::2], start=1):
        with threadpool_limits(1, "openmp"):
            theirs = KMeans(4, init=first, n_init=1, max_iter=rounds, tol=0).fit(points)
        assert np.allclose(state.centers, theirs.cluster_centers_)
        assert (state.labels == theirs.labels_).all()
        assert state.sse == pytest.approx(theirs.inertia_)
    assert (np.diff([state.sse for state in states]) <= 0).all()
    product = run(job, data, "kmeans", {"centers": first.tolist()})
    assert adjusted_rand_score(product.labels, states[-1].labels) == 1
    assert states[-1].sse == pytest.approx(product.scores["sse"])


@pytest.mark.parametrize("init", [RANDOM, SPREAD_OUT])
def test_a_start_on_the_sheet_is_one_of_the_dots_beside_it(init):
    job, _, features = loaded(generate("many", 120, 0.6, 0)[0])
    starts = (kmeans.start(job, features, 7, init, number) for number in range(1, 9))
    ends = [kmeans.lloyd(job, features, first)[-1].sse for first in starts]
    assert ends == pytest.approx(single_start_sse(job, features, 7, Effort(8, 0, init)))
    assert np.ptp(ends) > 1


def test_a_centre_without_points_stays_where_it_is():
    job, _, features = loaded([(1, 1), (2, 1), (6, 1)])
    end = kmeans.lloyd(job, features, np.array([(0.0, 0), (11, 9)]))[-1]
    assert end.centers.tolist() == [[3, 1], [11, 9]]


def test_chances_go_by_the_squared_distance_to_the_nearest_centre():
    points = np.array([(0.0, 0), (1, 0), (3, 0), (10, 0)])
    assert kmeans.chances(points, points[[0, 3]]) == pytest.approx([0, 0.1, 0.9, 0])


@pytest.mark.parametrize("stretch", [(1, 1), (1, 100), (3, 0.01)])
def test_a_region_holds_the_places_that_are_nearest_to_its_centre(stretch):
    random = np.random.default_rng(0)
    centers, places = random.random((6, 2)) * 9, random.random((500, 2)) * 9
    centers[5] = centers[1]
    nearest = pairwise_distances_argmin(places * stretch, centers[:5] * stretch)
    *regions, of_copy = kmeans.regions(centers, np.array(stretch), 100)
    for number, corners in enumerate(regions):
        assert ((Delaunay(corners).find_simplex(places) >= 0) == (nearest == number)).all()
    assert not len(of_copy)


def test_clusters_take_the_numbers_of_the_groups_that_they_match():
    groups, labels = np.array([0, 0, 0, 1, 1, -1], "i"), np.array([2, 2, 0, 0, 0, 1], "i")
    renumbered, wrong = kmeans.matched(groups, labels)
    assert renumbered.tolist() == [0, 0, 1, 1, 1, 2]
    assert np.flatnonzero(wrong).tolist() == [2]


@pytest.mark.parametrize("shape", sorted(SHAPES.keys() - {EMPTY}))
def test_a_shape_has_its_size_and_lies_on_the_sheet(shape):
    for size, noise in (10, 0), (333, 1):
        points, groups = generate(shape, size, noise, 0)
        assert len(points) == len(groups) == size
        assert ((points >= 0) & (points <= SHEET)).all()
    assert not np.array_equal(points, generate(shape, size, noise, 1)[0])


def test_strokes_are_added_undone_and_cut_at_the_limit():
    assert drawing.extended("1_2", "3_4_5_6~undo~7.5_8") == "1_2~7.5_8"
    assert drawing.extended("1_2", "undo~undo") == ""
    long = drawing.spell(np.ones((drawing.MOST_DRAWN - 1, 2)))
    assert drawing.extended(long, "2_2_3_3~4_4") == f"{long}~2_2"
    assert drawing.extended(long, "2_2~undo~5_5") == f"{long}~5_5"
    with pytest.raises(InputError) as refused:
        drawing.read(f"{long}~2_2_3_3")
    assert refused.value.problem is drawing.TOO_MANY


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"019_~.-e ", "nan", "inf", "undo", "1_2", "٣"])).map("".join))
def test_any_text_gives_finite_points_or_a_named_problem(text):
    try:
        found = drawing.read(drawing.extended("", text))
    except InputError as error:
        found = error.problem
    assert found is drawing.DAMAGED or (found.shape[1] == 2 and np.isfinite(found).all())
