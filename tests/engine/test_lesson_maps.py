"""The lessons on maps: their mathematics against oracles, and what their texts claim."""

from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import DBSCAN
from sklearn.decomposition import PCA
from sklearn.manifold import _t_sne

from clusterdeck.engine.contract.inputs import Features
from clusterdeck.engine.contract.params import declared
from clusterdeck.engine.lessons import balls, illusions, rotation, shapes, similarities
from clusterdeck.engine.maps import pca, tsne
from clusterdeck.engine.running.cache import content_key
from clusterdeck.engine.running.jobs import Job
from clusterdeck.pages.learn.lessons import tsne as tsne_lesson
from clusterdeck.pages.learn.lessons import tsne_misleads, umap
from tests.lesson_screen import drawn

JOB = Job()


def features_of(points):
    points = np.array(points, float)
    return Features.of(content_key(points), points)


SHEET = tsne_lesson.LESSON.sheet
POINTS, GROUPS = shapes.generate(SHEET.shape, SHEET.size, SHEET.noise, 0)
UNEVEN = features_of(POINTS)
# Drawn on a grid, so that copies, ties and lines are common.
DRAWINGS = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), min_size=11, max_size=40)


@pytest.mark.parametrize("shape", ["oval", "moons", "uneven", "stretched"])
def test_the_best_angle_gives_the_pca_map(shape):
    features = features_of(shapes.generate(shape, 80, 0.3, 1)[0])
    cloud, oracle = rotation.cloud_of(JOB, features), PCA().fit(features.values)
    turned = cloud.turned(cloud.turn_from(0))
    for expected in (oracle.transform(features.values), pca.METHOD.run(JOB, features).coordinates):
        assert turned * np.sign(turned[0] * expected[0]) == pytest.approx(expected)
    assert cloud.variances(cloud.best_angle) == pytest.approx(oracle.explained_variance_)
    assert pdist(turned) == pytest.approx(pdist(features.values))


@given(DRAWINGS, st.integers(0, 180))
def test_no_angle_beats_pca_and_the_total_stays(points, angle):
    cloud = rotation.cloud_of(JOB, features_of(points))
    variances = cloud.variances(angle)
    assert variances == pytest.approx(cloud.turned(angle).var(axis=0, ddof=1), abs=1e-9)
    assert variances.sum() == pytest.approx(np.var(points, axis=0, ddof=1).sum())
    assert abs(cloud.turn_from(angle)) <= 90
    best = cloud.variances(angle + cloud.turn_from(angle))[0]
    assert best >= cloud.variances(np.arange(180.0))[0].max() - 1e-9


def test_a_bell_has_the_width_that_gives_its_perplexity():
    earlier = 0
    for perplexity in (2, 4, 8, 15):
        bells = similarities.bells(JOB, UNEVEN, perplexity)
        nearest = np.sort(cdist(POINTS, POINTS))[:, 1 : 3 * perplexity + 1]
        heights = np.exp(-(nearest**2 - nearest[:, :1] ** 2) / (2 * bells.sigmas[:, None] ** 2))
        weights = heights / heights.sum(axis=1, keepdims=True)
        assert bells.weights == pytest.approx(weights, abs=1e-3)
        entropy = -(weights * np.log(weights + 1e-300)).sum(axis=1)
        assert np.exp(entropy) == pytest.approx(perplexity, rel=2e-3)
        assert (bells.sigmas > earlier).all()
        earlier = bells.sigmas
        held = bells.holding(0, 0.9)
        assert weights[0, : held - 1].sum() < 0.9 <= weights[0, :held].sum()
    assert earlier[GROUPS == 2].min() > earlier[GROUPS == 0].max()


@given(DRAWINGS.filter(lambda points: len(set(points)) > 10), st.integers(2, 5))
def test_bells_survive_ties_and_copies(points, perplexity):
    bells = similarities.bells(JOB, features_of(points), perplexity)
    assert len(bells.sigmas) == len(set(points))
    assert np.isfinite(similarities.bell(np.arange(3.0), bells.sigmas.min())).all()
    assert np.isfinite(bells.sigmas).all()
    assert bells.weights.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_the_descent_ends_at_the_products_map_and_q_comes_to_match_p():
    descent, count = similarities.descent(JOB, UNEVEN, 15), len(POINTS)
    product = tsne.METHOD.run(JOB, UNEVEN, perplexity=15, start="random")
    assert [frame.step for frame in descent.frames] == list(similarities.KEPT_STEPS)
    assert np.array_equal(descent.frames[-1].points, product.coordinates)

    p = np.array([descent.p(point) for point in range(count)])
    exact = squareform(_t_sne._joint_probabilities(cdist(POINTS, POINTS, "sqeuclidean"), 15, 0))
    assert np.abs(p - exact).sum() < 0.02
    curve, divergences = descent.curve.set_index("step")["kl"], []
    for frame in descent.frames:
        q = np.array([frame.q(point) for point in range(count)])
        divergences.append((p[p > 0] * np.log(p[p > 0] / q[p > 0])).sum())
        oracle = _t_sne._kl_divergence(frame.points.ravel(), squareform(p), 1, count, 2)[0]
        assert divergences[-1] == pytest.approx(oracle, abs=1e-4)
        assert curve[frame.step] == pytest.approx(oracle, abs=0.03)
    assert (np.diff(divergences) < 1e-3).all()
    assert divergences[-1] < divergences[0] / 10
    assert descent.frames[0].q(0)[1:] == pytest.approx(1 / count / (count - 1), rel=1e-4)


def test_the_heavy_tail_puts_a_faint_pair_further_apart():
    near, far = similarities.distances_at(0.05)
    assert [similarities.gaussian(near), similarities.heavy_tail(far)] == pytest.approx([0.05] * 2)
    assert far > 2 * near


def test_another_point_has_another_bell_and_a_bad_pick_is_ignored(tmp_path):
    usual, dense, bad = (
        drawn(tmp_path, JOB, lesson="tsne", step=3, pick=pick)["html:caption"]
        for pick in ("", 0, "-1e9")
    )
    assert usual == bad != dense


def ratio(pair):
    return pair[1] / pair[0]


def test_a_map_evens_out_widths_and_gaps():
    wide, apart = illusions.widths(), illusions.gaps()
    assert [ratio(wide.widths()), ratio(apart.gaps())] == pytest.approx([10, 8])
    assert ratio(illusions.mapped(JOB, wide, 30).widths()) < 1.5
    assert ratio(illusions.mapped(JOB, wide, 200).widths()) < 3
    size = illusions.POINTS // 3
    below, beyond = (ratio(illusions.mapped(JOB, apart, p).gaps()) for p in (30, 2 * size))
    assert 0.8 < below < 1.25
    assert 2 < beyond < 7


def test_noise_falls_into_islands_only_at_a_low_perplexity():
    def count(points):
        reach = illusions.ISLAND_GAP * np.median(np.sort(cdist(points, points))[:, 1])
        islands = illusions.islands(JOB, points).max() + 1
        assert islands == DBSCAN(reach, min_samples=1).fit_predict(points).max() + 1
        return islands

    noise = illusions.noise()
    assert count(noise.points) == 1
    assert count(illusions.mapped(JOB, noise, tsne_misleads.LOW_PERPLEXITY).points) > 10
    assert count(illusions.mapped(JOB, noise, 30).points) <= 2


COIL = shapes.generate(shapes.COIL, 64, 0.3, 0)


@pytest.mark.parametrize("neighbors", [3, 4, 12])
def test_edges_triangles_and_strengths_follow_from_the_balls(neighbors):
    course = balls.course(JOB, *COIL, neighbors)
    distances = cdist(course.points, course.points)
    assert course.local.radii == pytest.approx(np.sort(distances)[:, neighbors - 1])
    for cover in (*course.fixed, course.nearest, course.local):
        graph = nx.empty_graph(len(distances))
        pairs = combinations(graph, 2)
        graph.add_edges_from([p for p in pairs if distances[p] <= cover.radii[list(p)].max()])
        assert sorted(graph.edges) == list(map(tuple, cover.edges))
        assert len(cover.triangles) == sum(nx.triangles(graph).values()) // 3
        assert cover.piece_count == nx.number_connected_components(graph)

    held = np.zeros_like(distances)
    for point, row in enumerate(distances):
        near = row.argsort()[1:neighbors]
        beyond = row[near] - row[near[0]]
        width = brentq(lambda w, b: np.exp(-b / w).sum() - np.log2(neighbors), 1e-9, 99, (beyond,))
        held[point, near] = np.exp(-beyond / width)
        assert course.fading(point, row[near]) == pytest.approx(held[point, near], abs=1e-5)
    assert course.strengths == pytest.approx(1 - (1 - held) * (1 - held.T), abs=1e-5)


def test_only_local_balls_follow_the_spiral():
    course = balls.course(JOB, *COIL, declared(umap.Params)["neighbors"].default)
    *small, large = course.fixed
    truth = shapes.true_places(shapes.COIL, COIL[1])
    assert all(cover.piece_count > 10 for cover in (*small, course.nearest))
    assert large.piece_count == course.local.piece_count == 1
    assert large.shortcuts(truth).sum() > 20
    assert nx.number_connected_components(nx.Graph(course.distances < large.radii[0])) > 1
    assert not course.local.shortcuts(truth).any()
    assert len(np.unique(course.nearest.edges)) == 64
    assert balls.course(JOB, *COIL, 8).local.shortcuts(truth).sum() > 20


def test_a_shortcut_joins_two_groups_and_a_long_drawing_is_thinned():
    points, groups = shapes.generate("strays", 400, 0.3, 0)
    rows = balls.sample(np.vstack([points, points]))
    assert len(set(rows)) == balls.MOST_POINTS
    cover = balls.course(JOB, points[rows], groups[rows], 12).local
    between = [{*ends} == {0, 1} for ends in groups[rows][cover.edges].tolist()]
    assert any(between)
    assert cover.shortcuts(shapes.true_places("strays", groups)[rows]).tolist() == between
