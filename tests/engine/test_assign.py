import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.cluster import DBSCAN

import clusterdeck as cd
from clusterdeck.engine import registry
from clusterdeck.engine.analysis import analysis as analyses
from clusterdeck.engine.analysis import center_distances
from clusterdeck.engine.analysis.models import rows as stored_rows
from clusterdeck.engine.clusters import gmm
from clusterdeck.engine.explanation.naming import Naming
from clusterdeck.engine.features.matrix import MISSING_COLUMNS
from clusterdeck.engine.running.jobs import Job
from tests.engine.analyses import people, reopened

METHODS = registry.names("clusters")
FIRST, FRESH = people(400), people(600, seed=1)
NUMBERS = ["age", "spend", "visits"]


def run(data, method, **params):
    return data.run(method, **{"k": 3} if "k" in registry.find(method).params else {}, **params)


def refusal(work):
    with pytest.raises(cd.InputError) as caught:
        work()
    return caught.value.problem


@pytest.fixture(scope="module")
def data():
    return cd.load(FIRST)


@pytest.fixture(scope="module")
def numbers():
    return cd.load(FIRST[NUMBERS])


@pytest.mark.parametrize("method", METHODS)
def test_every_method_gives_its_labels_back_and_flags_far_rows(data, method):
    result = run(data, method)
    saved = reopened(result)
    # By the model alone, and not by a list of exceptions.
    assert len(saved.record.assigner.exceptions.clusters) <= 2
    order = np.random.default_rng(0).permutation(len(FIRST))
    assert (saved.assign(FIRST.iloc[order, ::-1]).labels == result.labels[order]).all()
    fresh = saved.assign(FRESH)
    assert fresh.fits_none.mean() <= 0.03 + 1.5 * result.noise / len(FIRST)
    assert saved.assign(FRESH.assign(spend=FRESH["spend"] + 25)).fits_none.mean() > 0.98
    for row in 0, 1, 2:
        alone = saved.assign(FRESH.iloc[row].to_dict())
        assert (alone.labels[0], alone.fits_none[0]) == (fresh.labels[row], fresh.fits_none[row])
    assert np.allclose(saved.assign(FIRST).distances, center_distances(result))


@pytest.mark.parametrize("method", ["kmeans", "meanshift", "kprototypes"])
def test_a_run_that_sampled_its_rows_gives_all_their_labels_back(method):
    rows = people(9000, mixed=method == "kprototypes")
    result = cd.load(rows).run(method, **{"bandwidth": 0.4} if method == "meanshift" else {"k": 9})
    assert (reopened(result).assign(rows[::-1]).labels == result.labels[::-1]).all()


def test_a_row_between_the_groups_fits_none_though_each_value_is_usual(numbers):
    between = pd.DataFrame([[9, 10, -5.0], [0, 0, 0]], columns=NUMBERS)
    for method in "kmeans", "gmm", "hierarchical", "kmedoids":
        assert reopened(run(numbers, method)).assign(between).fits_none.tolist() == [True, False]


@pytest.mark.parametrize("method", ["hierarchical", "kmedoids"])
@pytest.mark.parametrize(
    ("metric", "scipy"),
    [("manhattan", "cityblock"), ("maximum", "chebyshev")]
    + [(name, name) for name in ("euclidean", "sqeuclidean", "cosine", "correlation")],
)
def test_the_nearest_row_is_that_of_the_method_s_distance(numbers, method, metric, scipy):
    result = numbers.run(method, k=12, metric=metric)
    rows = np.flatnonzero(result.to_frame().get("medoid", np.ones(len(FIRST))))
    nearest = cdist(numbers.transform(FRESH), numbers.features.iloc[rows], scipy).argmin(axis=1)
    saved = reopened(result)
    assert (saved.assign(FRESH).labels == result.labels[rows[nearest]]).all()
    assert (saved.assign(FIRST).labels == result.labels).all()


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "maximum", "gower"])
def test_the_searches_for_many_rows_agree_with_those_for_few(data, metric, monkeypatch):
    saved = reopened(data.run("hierarchical", k=12, metric=metric))
    model, features = saved.record.assigner.model, saved.assign(FRESH).features
    every = model.distances_from(features)
    for setting, value in ("_FEW_ROWS", 0), ("_FEW_ROWS", len(FIRST)), ("_SCANNED_ROWS", 0):
        monkeypatch.setattr(stored_rows, setting, value)
        found, distances = model.locate(Job(), features)
        assert np.allclose(distances, every.min(axis=1))
        assert np.allclose(distances, every[np.arange(len(found)), found])


def test_gower_goes_by_the_first_ranges_and_levels(data):
    result = data.run("kmedoids", k=8, metric="gower")
    medoids = FIRST[result.to_frame()["medoid"]]
    new = FRESH.assign(plan=FRESH["plan"].mask(FRESH.index < 50, "unheard of"))
    low, high = FIRST[NUMBERS].min(), FIRST[NUMBERS].max()
    shares = [((f[NUMBERS] - low) / (high - low)).clip(0, 1) for f in (new, medoids)]
    gaps = cdist(*shares, "cityblock")
    for name in "plan", "app":
        gaps += new[name].to_numpy()[:, None] != medoids[name].to_numpy()
    found = reopened(result).assign(new)
    assert (found.labels == result.labels[medoids.index[gaps.argmin(axis=1)]]).all()
    assert np.allclose(found.distances.min(axis=1), gaps.min(axis=1) / 5)


def test_sets_and_texts_are_compared_as_such():
    ticks = pd.DataFrame(np.repeat(np.eye(3), 3, axis=1).repeat(10, axis=0), columns=[*"abcdefghi"])
    result = cd.load(ticks, kind="table").run("hierarchical", k=3, metric="jaccard")
    new = ticks.iloc[[0, 10, 20]].assign(a=[0, 0, 0], e=[0, 3, 0])
    assert (reopened(result).assign(new).labels == result.labels[[0, 10, 20]]).all()

    words = pd.DataFrame({"word": ["banana", "bananas", "bandana", "cherry", "cherries", "sherry"]})
    result = cd.load(words, text=["word"]).run("hierarchical", k=2, metric="levenshtein")
    found = reopened(result).assign(pd.DataFrame({"word": ["merry", "cabana", "z" * 40]}))
    assert (found.labels[:2] == result.labels[[3, 0]]).all()
    assert found.fits_none[2]


def test_dbscan_takes_a_row_within_epsilon_of_a_core_row(numbers):
    result = numbers.run("dbscan", epsilon=0.2, min_samples=6)
    cores = DBSCAN(eps=0.2, min_samples=6).fit(numbers.features).core_sample_indices_
    gaps = cdist(numbers.transform(FRESH), numbers.features.iloc[cores])
    expected = np.where(gaps.min(axis=1) <= 0.2, result.labels[cores[gaps.argmin(axis=1)]], -1)
    found = reopened(result).assign(FRESH)
    assert 0.05 < (expected < 0).mean() < 0.95
    assert (found.labels == expected).all()
    assert (found.fits_none == (expected < 0)).all()


@pytest.mark.parametrize("covariance", ["full", "tied", "diag", "spherical"])
def test_a_mixture_assigns_by_its_densities(numbers, covariance):
    result = numbers.run("gmm", k=5, covariance=covariance)
    fit, new = gmm.mixture(result.job, result.input, result.settings), numbers.transform(FRESH)
    parts = zip(fit.weights, fit.means(), fit.covariances(np.eye(3)), strict=True)
    densities = [weight * multivariate_normal(mean, cov).pdf(new) for weight, mean, cov in parts]
    expected = np.argmax(densities[: result.count], axis=0)
    assert (reopened(result).assign(FRESH).labels == expected).all()


def test_a_mixture_s_noise_component_takes_new_rows_too():
    strays = pd.DataFrame(np.random.default_rng(0).uniform(-15, 25, (40, 3)), columns=NUMBERS)
    rows = pd.concat([FIRST[NUMBERS], strays], ignore_index=True)
    result = cd.load(rows).run("gmm", k=3, background="uniform")
    assert result.noise > 20
    assert (reopened(result).assign(rows + 1e-9).labels == result.labels).all()


def test_linked_rows_keep_their_clusters_even_where_they_are_equal():
    rows = pd.concat([FIRST, FIRST.iloc[:1]], ignore_index=True)
    far = int(np.linalg.norm(rows[NUMBERS] - rows.loc[1, NUMBERS].astype(float), axis=1).argmax())
    result = cd.load(rows).run("kmeans", k=3, must_link=[[1, far]], cannot_link="0/400")
    saved = reopened(result)
    assert (saved.assign(rows).labels == result.labels).all()
    assert "checksums" in saved.contents.text


@pytest.mark.parametrize("method", ["kmeans", "dbscan"])
@pytest.mark.parametrize("mapping", ["pca", "mds"])
def test_a_clustering_of_a_map_labels_new_rows(numbers, mapping, method):
    result = numbers.run(mapping).cluster(method)
    saved = reopened(result)
    assert (saved.assign(FIRST).labels == result.labels).all()
    assert (saved.assign(FIRST[NUMBERS] + 1e-4).labels == result.labels).mean() > 0.99
    # Straight off the plane, where a flat map sees no change.
    off = np.linalg.svd(numbers.features)[2][2] * FIRST[NUMBERS].std().to_numpy() * 5
    assert saved.assign(FIRST[NUMBERS] + off).fits_none.all()


def test_next_month_s_file_as_it_really_comes(data, tmp_path):
    saved = reopened(data.run("kprototypes", k=3))
    new = FRESH.head(50).assign(cluster="theirs", Extra=1).iloc[:, ::-1].rename(columns=str.title)
    new.loc[0, "Plan"], new.loc[1, "Age"] = "gold", np.nan
    new.loc[2, ["Age", "Spend", "Visits"]] = np.nan
    new.to_csv(path := tmp_path / "new.csv", sep=";", decimal=",", index=False)
    found = saved.assign(path)
    assert (found.labels[3:] == saved.assign(FRESH).labels[3:50]).all()
    assert found.fits_none[2]
    assert saved.assign(FRESH.head(3).assign(age=np.inf)).fits_none.all()
    assert any("not seen" in notice for notice in found.notices)
    assert list(found.to_frame())[-3:] == ["cluster", "cluster_name", "fits_none"]
    assert refusal(lambda: saved.assign(FRESH.drop(columns="age"))) is MISSING_COLUMNS


def test_names_and_merges_reach_the_new_rows(data):
    result = data.run("kmeans", k=3)
    saved = reopened(result, naming=Naming.of({0: "=Big, “one”", 1: "Ω"}, [[0, 2]]))
    found, merged = saved.assign(FIRST), np.where(result.labels == 1, 1, 0)
    assert (found.labels == merged).all()
    assert (found.to_frame()["cluster_name"] == np.array(["=Big, “one”", "Ω"])[merged]).all()
    counts = found.counts()
    assert counts["rows"].tolist() == np.bincount(merged).tolist()
    assert np.allclose(counts["share"], counts["share_before"])
    assert np.allclose(found.distances[:, 0], center_distances(result)[:, [0, 2]].min(axis=1))


def test_rows_that_a_filter_leaves_out_stay_in_the_file_without_a_group():
    saved = reopened(cd.load(FIRST, where=["age > 1"], only_rows="0-299").run("kmeans", k=2))
    frame = saved.assign(FRESH).to_frame()
    assert (frame["cluster"].isna() == (FRESH["age"] <= 1)).all()


def test_till_lines_are_labelled_by_customer():
    random = np.random.default_rng(0)
    invoices = random.integers(0, 200, 900)
    lines = pd.DataFrame(
        {
            "InvoiceNo": invoices,
            "Product": random.choice(list("abcdefgh"), 900),
            "Quantity": random.integers(1, 9, 900),
            "InvoiceDate": pd.Timestamp("2024-01-01") + pd.to_timedelta(invoices, "D"),
            "UnitPrice": random.integers(1, 50, 900) / 4,
            "CustomerID": [f"C{invoice % 37}" for invoice in invoices],
        }
    )
    result = cd.load(lines, view="customers").run("kmeans", k=3)
    found = reopened(result).assign(lines)
    assert (found.to_frame()["cluster"] == result.labels).all()
    assert found.source_rows()["cluster"].equals(result.table("source_rows")["cluster"])


def test_an_image_s_pixels_are_labelled_and_distances_refused():
    image = np.zeros((6, 8, 3), np.uint8)
    image[:, 5:] = 200, 30, 30
    saved = reopened(cd.load(image).run("kmeans", k=2))
    assert saved.assign(image[:2, ::-1]).labels.tolist() == [1, 1, 1, 0, 0, 0, 0, 0] * 2

    matrix = cdist(*[FIRST[NUMBERS].head(20)] * 2)
    saved = reopened(cd.load(matrix, kind="distances").run("hierarchical", k=3))
    assert refusal(lambda: saved.assign(matrix)) is analyses.NO_COLUMNS
    assert saved.replay(matrix)
    assert (
        refusal(lambda: reopened(cd.load(FIRST).run("pca")).assign(FIRST)) is analyses.NO_CLUSTERING
    )


@pytest.mark.parametrize("method", METHODS)
def test_few_and_repeated_rows_come_back(method):
    rows = pd.DataFrame([(0, 0), (5, 5), (9, 0)] * 4, columns=["x", "y"]) + 1e9
    result = run(cd.load(rows, scale="none"), method)
    found = reopened(result).assign(rows)
    assert (found.labels == result.labels).all()
    assert (found.fits_none == (result.labels < 0)).all()
