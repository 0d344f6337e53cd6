"""Faults that clustering tools are known for, tried on every method that they can reach."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import adjusted_rand_score, silhouette_score

import clusterdeck as cd
from clusterdeck.engine import registry
from clusterdeck.engine.clusters.trees.linkages import LINKAGES

METHODS = registry.names("clusters")
# The others cut numbers into ranges.
BY_DISTANCE = [name for name in METHODS if name not in ("kmodes", "latent_class")]
CORNERS = [(0, 0), (12, 0), (0, 12)]
BLOBS = make_blobs(90, 3, centers=3, cluster_std=1.5, random_state=2)[0]


def having(parameter):
    return [name for name in METHODS if parameter in registry.find(name).params]


every_method = pytest.mark.parametrize("name", METHODS)
every_method_with_k = pytest.mark.parametrize("name", having("k"))


def run(data, name, k):
    return data.run(name, **({"k": k} if name in having("k") else {}))


def unscaled(rows):
    return cd.load(np.array(rows, dtype=float).reshape(len(rows), -1), scale="none")


def same_groups(labels, others):
    return np.array_equal(pd.factorize(labels)[0], pd.factorize(np.asarray(others))[0])


def assert_finite(result):
    assert all(score is None or np.isfinite(score) for score in result.scores.values())
    assert np.isfinite(result.to_frame().select_dtypes("number")).all(axis=None)


def mixed_table():
    kinds = np.where(BLOBS[:, 0] > np.median(BLOBS[:, 0]), "high", "low")
    return pd.DataFrame(BLOBS, columns=list("xyz")).assign(kind=kinds)


@every_method_with_k
def test_more_clusters_than_distinct_rows_are_explained(name):
    result = cd.load(np.repeat([[0, 0], [5, 5], [9, 0]], 4, axis=0)).run(name, k=5)
    assert same_groups(result.labels, np.repeat(range(3), 4))
    assert any("3 distinct" in notice for notice in result.notices)


@every_method
def test_a_column_of_three_values_gives_positive_lengths(name):
    column = np.array([4, 4, 4, 5, 5, 5, 6, 6])
    result = cd.load(column[:, None]).run(name)
    assert (pd.Series(result.labels).groupby(column).nunique() == 1).all()
    assert all(result.params.get(length) != 0 for length in ("bandwidth", "epsilon", "radius"))
    assert_finite(result)


@every_method
@pytest.mark.parametrize("k", [2, 7])
def test_equal_rows_share_a_label(name, k):
    copied = np.random.default_rng(0).integers(0, len(BLOBS), 300)
    for table in pd.DataFrame(BLOBS.round()), mixed_table():
        labels = run(cd.load(table.iloc[copied].reset_index(drop=True)), name, k).labels
        assert (pd.Series(labels).groupby(copied).nunique() == 1).all()


@pytest.mark.parametrize("name", BY_DISTANCE)
@pytest.mark.parametrize(("share", "times"), [(1, 5), (0.3, 5), (0.05, 20)])
def test_repeated_rows_do_not_pass_for_clusters(name, share, times):
    values, classes = make_blobs(300, centers=CORNERS, random_state=0)
    copies = np.where(np.arange(300) < 300 * share, times, 1)
    labels = cd.load(values.repeat(copies, axis=0)).run(name).labels
    assert adjusted_rand_score(classes.repeat(copies), labels) > 0.95


@pytest.mark.parametrize("name", ["kmeans", "hierarchical", "kmedoids", "som"])
@pytest.mark.parametrize("seed", [0, 1])
def test_a_large_cloud_beside_small_ones_is_not_halved(name, seed):
    values, classes = make_blobs([500, 60, 20], centers=CORNERS, random_state=seed)
    assert same_groups(cd.load(values).run(name).labels, classes)


@pytest.mark.parametrize("name", ["dbscan", "hdbscan"])
def test_a_table_that_was_appended_to_itself_keeps_its_shapes(name):
    values, classes = make_moons(300, noise=0.06, random_state=0)
    labels = cd.load(np.tile(values, (2, 1))).run(name).labels
    assert adjusted_rand_score(np.tile(classes, 2), labels) > 0.95


@pytest.mark.parametrize("name", [name for name in BY_DISTANCE if name != "anomalies"])
def test_plain_groups_are_found_among_two_dozen_rows(name):
    values, classes = make_blobs(24, centers=CORNERS, random_state=0)
    assert same_groups(cd.load(values).run(name).labels, classes)


@pytest.mark.parametrize(
    ("name", "given"),
    [(name, {}) for name in having("k")] + [("hierarchical", {"linkage": n}) for n in LINKAGES],
)
def test_one_row_is_told_from_thousands_of_copies(name, given):
    rows = np.append(np.zeros((3000, 2)), [[1, 1]], axis=0)
    assert cd.load(rows).run(name, k=2, **given).labels.tolist() == [0] * 3000 + [1]


@every_method
def test_an_offset_loses_no_precision(name):
    column = np.array([0, 1, 2, 10, 11, 12])
    near, far = (run(unscaled(column + offset), name, 2) for offset in (0, 1e9))
    assert np.array_equal(near.labels, far.labels)
    assert far.scores["sse"] == pytest.approx(near.scores["sse"])
    if name in having("k"):
        assert same_groups(far.labels, column > 5)
        assert far.scores["sse"] == pytest.approx(4)


@every_method
def test_a_tiny_column_beside_a_constant_one_splits_the_rows(name):
    tiny = np.tile([1e-12, 2e-12], 500)
    result = run(cd.load(np.column_stack([np.full(1000, 14.62), tiny])), name, 2)
    assert same_groups(result.labels, tiny)


@every_method
@pytest.mark.parametrize("scale", ["standard", "none"])
@pytest.mark.parametrize("width", [1, 2, 3])
def test_a_constant_column_changes_nothing(name, scale, width):
    values = BLOBS[:, :width]
    plain = cd.load(values, scale=scale).run(name)
    padded = cd.load(np.insert(values, 1, 14.62, axis=1), scale=scale).run(name)
    assert padded.params == plain.params
    assert np.array_equal(padded.labels, plain.labels)
    assert dict(padded.scores) == pytest.approx(dict(plain.scores))


@every_method
def test_blank_cells_are_counted_and_labels_stay_on_their_rows(name):
    table = pd.DataFrame(
        {"a": [0, 50, 1, 51, 2, 52], "b": [0, 9, np.nan, 9.5, 0.5, 10], "c": np.nan}
    )
    result = run(cd.load(table), name, 2)
    filled = run(cd.load(table[["a", "b"]].fillna(table["b"].median())), name, 2)
    assert "b (1)" in " ".join(result.notices)
    assert np.array_equal(result.labels, filled.labels)
    assert dict(result.scores) == pytest.approx(dict(filled.scores))
    pd.testing.assert_frame_equal(result.to_frame()[["a", "b", "c"]], table)


@pytest.mark.parametrize("name", having("metric"))
def test_the_cosine_of_a_zero_row_has_a_stated_rule(name):
    result = unscaled([(0, 0), (1, 0), (0, 1), (1, 1)]).run(name, metric="cosine")
    assert any("1 row is 0 in every feature" in notice for notice in result.notices)
    assert_finite(result)


@pytest.mark.parametrize(
    ("name", "given"),
    [(name, {}) for name in having("k")]
    + [("gmm", {"covariance": form}) for form in ("tied", "diag", "spherical")],
)
def test_huge_collinear_rows_form_two_groups(name, given):
    x = 1e6 * np.array([1, 2, 3, 11, 12, 13])
    result = unscaled(np.column_stack([x, 2 * x])).run(name, k=2, **given)
    assert same_groups(result.labels, x > 5e6)
    assert_finite(result)


@pytest.mark.parametrize(
    ("name", "pairs", "singles"),
    [
        ("dbscan", {"epsilon": 1.5, "min_samples": 2}, {"epsilon": 0.1, "min_samples": 1}),
        ("anomalies", {"radius": 1.5, "share": 0.3}, {"radius": 0.1, "share": 0.1}),
    ],
)
def test_the_silhouette_leaves_noise_out_and_is_undefined_for_single_rows(name, pairs, singles):
    data = unscaled([0, 1, 10, 11, 50, 90])
    scores = data.run(name, **pairs).scores
    assert (scores["clusters"], scores["noise"]) == (2, 2)
    assert scores["silhouette"] == pytest.approx(0.8997, abs=5e-5)
    assert data.run(name, **singles).scores["silhouette"] is None


@every_method
def test_every_table_agrees_with_the_labels(name):
    # Unequal sizes in rising order, so that the method's own numbering is not the final one.
    values, classes = make_blobs([20, 35, 60], centers=CORNERS, random_state=0)
    table = pd.DataFrame(np.append(values, [[17, 17]], axis=0), columns=["x", "y"])
    result = run(cd.load(table.assign(label=[*classes, 0])), name, 3)
    labels, clustered = result.labels, result.labels >= 0
    means, sizes = table.groupby(labels).mean(), pd.Series(labels).value_counts()
    assert result.count >= 3
    assert np.array_equal(result.to_frame()["cluster"], labels)

    def nearest_mean(rows):
        gaps = rows[["x", "y"]].to_numpy(float)[:, None] - means.loc[0:].to_numpy()
        return np.square(gaps).sum(axis=2).argmin(axis=1)

    def leads(rows):
        return rows["cluster"].tolist() == [0, 1, 2] == nearest_mean(rows).tolist()

    def counts(clusters, rows):
        totals = pd.Series(np.asarray(rows)).groupby(np.asarray(clusters, dtype=int)).sum()
        return totals.to_dict() == sizes.to_dict()

    def branches(tree):
        chosen = tree[tree["selected"]].sort_values("cluster")
        return chosen["rows"].tolist() == sizes.drop(-1, errors="ignore").sort_index().tolist()

    def cut(linkage):
        return same_groups(labels, fcluster(linkage.to_numpy(float), 3, "maxclust"))

    def own_rows(rows):
        return np.array_equal(rows["cluster"], labels[rows.index])

    scaled = ((table - table.mean()) / table.std())[clustered]
    silhouette = pytest.approx(silhouette_score(scaled, labels[clustered]))
    agrees = {
        "profile": lambda t: counts(t["cluster"], t["rows"]) and leads(t[:3]),
        "silhouette": lambda t: own_rows(t) and t["silhouette"].mean() == silhouette,
        "confusion": lambda t: counts(
            t.columns[1:].str.replace("noise", "-1"), t.iloc[:, 1:].sum()
        ),
        "misplaced": own_rows,
        "centers": leads,
        "components": leads,
        "medoids": lambda t: own_rows(t) and leads(t) and counts(t["cluster"], t["size"]),
        "prototypes": lambda t: counts(t["cluster"], t["rows"]),
        "memberships": lambda t: np.array_equal(t.to_numpy().argmax(axis=1), labels),
        "samples": lambda t: np.mean(nearest_mean(t) == t["cluster"]) > 0.9,
        "restarts": lambda t: t["sse"].iloc[-1] == pytest.approx(result.scores["sse"]),
        "criteria": lambda t: t.set_index("k")["bic"][3] == pytest.approx(result.scores["bic"]),
        "suggested_k": lambda t: t.set_index("rule")["k"]["gap"] == 3,
        "gap": lambda t: t["k"][t["suggested"]].tolist() == [3],
        "linkage": cut,
        "condensed_tree": branches,
        "units": lambda t: counts(t["cluster"], t["hits"]),
        "outliers": lambda t: (
            sorted(t.index) == np.flatnonzero(~clustered).tolist() and "label" in t
        ),
    }
    for each in set(result.tables) - {"eigenvalues", "levels"}:
        assert agrees[each](result.table(each)), each


@pytest.fixture(scope="module")
def graph():
    """Three communities of 40 nodes, which are named by their numbers."""
    pairs = np.column_stack(np.triu_indices(120, 1))
    chances = np.where(np.ptp(pairs // 40, axis=1), 0.02, 0.3)
    links = pairs[np.random.default_rng(0).random(len(pairs)) < chances]
    return cd.load(pd.DataFrame(links, columns=["source", "target"]), kind="graph")


@pytest.mark.parametrize("name", ["gmm", "hierarchical", "kmedoids", "spectral"])
def test_a_graph_gives_its_communities_and_the_same_score_for_the_same_labels(graph, name):
    result = graph.run(name)
    assert same_groups(result.labels, result.to_frame()["node"].astype(int) // 40)
    assert result.scores["silhouette"] == pytest.approx(graph.run("kmeans").scores["silhouette"])


def test_a_distance_applies_only_to_a_graph_that_is_built_with_it(graph):
    assert graph.run("spectral").params["metric"] is None
    with pytest.raises(cd.InputError, match="metric applies only where graph is knn"):
        graph.run("spectral", metric="precomputed")
    assert graph.run("spectral", metric="precomputed", sigma=1).params["graph"] == "full"


def test_text_that_is_clustered_on_a_map_keeps_its_top_words():
    random = np.random.default_rng(0)
    topics = "cat dog pet fur paw tail vet bark", "stock bond fund price bank rate loan debt"
    texts = [" ".join(random.choice(topic.split(), 9)) for topic in topics * 30]
    result = cd.load(pd.DataFrame({"review": texts})).run("pca").cluster("kmeans", k=2)
    words = result.table("top_words").groupby("cluster")["word"].agg(set)
    assert words[result.labels[0]] == set(topics[0].split())
