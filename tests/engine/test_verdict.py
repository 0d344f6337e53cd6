"""The verdict, its references and the gap statistic."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_blobs, make_circles, make_moons

import clusterdeck as cd
from benchmarks.clouds import SMOOTH, STEPPED, clouds
from clusterdeck.cli import main
from clusterdeck.engine.clusters.references import Shape
from clusterdeck.engine.running.jobs import Job
from clusterdeck.engine.trust import valleys
from clusterdeck.engine.trust.refits import NOT_A_CLUSTERING
from clusterdeck.engine.trust.verdict import ALREADY_RUN
from tests.builders import features

PENGUINS = Path(__file__).parents[2] / "assets/demos/penguins.csv.gz"
MEASUREMENTS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def blobs(rows=300, width=3):
    return make_blobs(rows, centers=9 * np.eye(3, width), random_state=0)[0]


def test_data_without_clusters_gets_none():
    tried = clouds(SMOOTH | STEPPED, range(18), most_rows=200)
    levels = Counter(cd.load(c.table).verdict(c.method, **c.params).level for c in tried)
    assert levels == {"none": 18}


def test_a_stable_cut_through_one_cloud_is_no_finding(random):
    found = cd.load(random.normal(size=(1000, 2)) * [5, 1], scale="none").verdict("kmeans", k=2)
    assert found.jaccard.min() > 0.95
    assert found.level == "none"
    assert found.gaps["density"][0] > 0.9


@pytest.mark.parametrize(("turn", "width"), [(4, 0.08), (2 * np.pi, 0.08), (2 * np.pi, 0.01)])
@pytest.mark.parametrize("k", [2, 3])
def test_a_bent_band_is_one_cloud(random, turn, width, k):
    angles = random.random(1000) * turn
    band = np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(0, width, (1000, 2))
    assert cd.load(band).verdict("kmeans", k=k).level == "none"


def test_far_rows_are_no_cluster(random):
    points = np.vstack([random.normal(size=(300, 2)), [[40, 40], [41, 40]]])
    assert cd.load(points).verdict("kmeans", k=2).title == "None: one cluster and a few stray rows"


def test_penguins_are_strong_though_k_means_misses_the_gap_a_little():
    assert cd.load(PENGUINS, columns=MEASUREMENTS).verdict("kmeans", k=3).level == "strong"


@pytest.mark.parametrize(("name", "k"), [("s1", 15), ("r15", 15), ("hepta", 7)])
def test_labelled_shapes_are_strong_at_their_k_only(shared, name, k):
    data = cd.load(shared / f"shapes/{name}.csv")
    assert [data.verdict("kmeans", k=each).level for each in (k, k + 2)] == ["strong", "weak"]


@pytest.mark.parametrize(("rows", "width"), [(45, 3), (300, 3), (150, 200)])
def test_blobs_are_strong(rows, width):
    assert cd.load(blobs(rows, width), scale="none").verdict("kmeans", k=3).level == "strong"


def test_groups_cut_too_finely_are_told_so():
    found = cd.load(blobs(600)).verdict("kmeans", k=5)
    assert found.title == "Weak: about 3 real groups, cut too finely"
    assert "Try k = 3." in found.text
    assert found.to_frame()["group"].nunique() == 3


def test_shapes_count_only_when_the_clusters_follow_them():
    moons = cd.load(make_moons(600, noise=0.06, random_state=0)[0])
    assert moons.verdict("dbscan").level == "strong"
    assert "cut across" in moons.verdict("kmeans", k=2).title
    rings = cd.load(make_circles(600, noise=0.04, factor=0.5, random_state=0)[0])
    assert rings.verdict("spectral", k=2).level == "strong"


def test_small_rings_are_parted_by_the_empty_band_between_them():
    rings = cd.load(make_circles(200, noise=0.05, factor=0.5, random_state=1)[0])
    found = rings.verdict("spectral", k=2)
    assert found.level == "strong"
    assert "empty band" in found.text
    assert rings.verdict("kmeans", k=2).level == "none"


@pytest.mark.parametrize("seed", range(3))
def test_a_chance_break_in_a_ring_parts_nothing(seed):
    random = np.random.default_rng(seed)
    angles = random.random(250) * 2 * np.pi
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + random.normal(0, 0.005, (250, 2))
    assert cd.load(ring).verdict("spectral", k=2).level == "none"


def test_a_thin_group_beside_a_dense_one_is_strong():
    centers = 5 * np.outer([0, 1], np.ones(4))
    points = make_blobs([500, 60], centers=centers, cluster_std=[0.5, 2.2], random_state=0)[0]
    assert cd.load(points).verdict("gmm", k=2).level == "strong"


@pytest.mark.parametrize(
    ("name", "method", "params"),
    [("jain", "spectral", {"k": 2}), ("spiral", "dbscan", {}), ("chameleon_t4_8k", "dbscan", {})],
)
def test_bent_labelled_shapes_are_strong(shared, name, method, params):
    assert cd.load(shared / f"shapes/{name}.csv").verdict(method, **params).level == "strong"


def test_a_grid_has_no_groups_though_its_coordinates_have():
    nodes = np.arange(400).reshape(20, 20)
    ends = [np.append(nodes[part], nodes[:, part]) for part in (slice(-1), slice(1, None))]
    edges = "n" + pd.DataFrame({"source": ends[0], "target": ends[1]}).astype(str)
    assert cd.load(edges, kind="graph").verdict("spectral", k=4).level == "none"


def test_categories_count_only_when_they_go_together(random):
    answers = (random.random((400, 8)) < 0.1) ^ (np.arange(400) % 2 == 0)[:, None]
    table = pd.DataFrame(np.where(answers, "yes", "no")).add_prefix("q")
    assert cd.load(table).verdict("latent_class", k=2).level == "strong"
    shuffled = table.apply(lambda column: random.permutation(column.to_numpy()))
    assert cd.load(shuffled).verdict("latent_class", k=2).level == "none"


def test_a_split_on_one_of_very_many_categories_is_no_finding(random):
    levels = ["ab"] * 2 + ["abcdefgh"] * 12
    table = pd.DataFrame({f"c{at}": random.choice(list(x), 400) for at, x in enumerate(levels)})
    found = cd.load(table).verdict("kmeans", k=2)
    assert found.gaps["density"][0] < valleys.DEEP
    assert found.level == "none"


def test_gaps_that_a_map_invents_do_not_count(random):
    mapped = cd.load(random.normal(size=(250, 8))).run("tsne", perplexity=3)
    found = cd.load(blobs()).verdict(mapped.cluster("kmeans", k=3))
    assert found.level == "none"
    assert "own features" in found.notices[-1]


@pytest.mark.parametrize(("within", "across", "level"), [(0.3, 0.01, "strong"), (0.1, 0.1, "none")])
def test_graphs(random, within, across, level):
    groups = np.arange(150) % 3
    chances = np.where(groups[:, None] == groups, within, across)
    ends = np.argwhere(np.triu(random.random((150, 150)) < chances, 1))
    edges = "n" + pd.DataFrame(ends, columns=["source", "target"]).astype(str)
    assert cd.load(edges, kind="graph").verdict("spectral", k=3).level == level


@pytest.mark.parametrize(
    ("method", "params", "headline"),
    [
        ("kmeans", {"k": 1}, "one cluster"),
        ("dbscan", {"epsilon": 1e-6}, "no clusters"),
        ("kmeans", {"k": 300}, "too few rows to tell"),
    ],
)
def test_results_with_nothing_to_compare(method, params, headline):
    found = cd.load(blobs()).verdict(method, **params)
    assert (found.level, found.headline) == ("none", headline)
    assert "3 dense regions" in found.text
    assert json.loads(json.dumps(found.describe(), allow_nan=False))["gaps"] == []


def test_only_clusterings_are_judged():
    data = cd.load(blobs())
    asked = [("pca", {}), (data.run("pca"), {}), (data.run("kmeans"), {"k": 2})]
    for (method, params), problem in zip(
        asked, [NOT_A_CLUSTERING] * 2 + [ALREADY_RUN], strict=True
    ):
        with pytest.raises(cd.InputError) as refusal:
            data.verdict(method, **params)
        assert refusal.value.problem is problem


def test_the_command_line_agrees(capsys):
    words = ["verdict", "kmeans", str(PENGUINS), "--k", "3", "--columns", ",".join(MEASUREMENTS)]
    found = cd.load(PENGUINS, columns=MEASUREMENTS).verdict("kmeans", k=3)
    assert main([*words, "--json", "--leave-out"]) == 0
    columns = {"dependence": found.dependence.to_dict("records")}
    assert json.loads(capsys.readouterr().out) == found.describe() | columns
    assert main(words) == 0
    assert capsys.readouterr().out.startswith(found.title)


def test_a_reference_keeps_skew_and_correlation_but_not_gaps(random):
    base = random.normal(size=3000)
    twin_peaked = random.normal(size=3000) + 8 * (np.arange(3000) % 2)
    points = np.column_stack([np.exp(base), base + random.normal(size=3000), twin_peaked])
    shape = Shape.of(Job(), features(points), np.arange(3000))
    own, drawn = shape.points, shape.reference(20_000, seed=0)
    assert stats.ks_2samp(own[:, 0], drawn[:, 0]).statistic < 0.03
    ranked = [stats.spearmanr(each[:, 0], each[:, 1]).statistic for each in (own, drawn)]
    assert ranked[1] == pytest.approx(ranked[0], abs=0.03)
    middle = own[:, 2].mean() + own[:, 2].std() * np.array([-0.2, 0.2])
    halfway = [np.histogram(each[:, 2], middle)[0][0] / len(each) for each in (own, drawn)]
    assert halfway[0] < 0.005
    assert halfway[1] > 0.05


def test_evidence_is_the_root_of_the_likelihood_ratio():
    expected = stats.power_divergence([4, 30], [34 / 3, 68 / 3], lambda_=0).statistic ** 0.5
    assert valleys.deviations(*np.array([4, 30, 0.5])) == pytest.approx(expected)


def test_a_slope_is_no_valley():
    slope = np.linspace(900, 10, len(valleys.EDGES) - 1)
    for counts in slope, slope[::-1]:
        found = valleys.Valley.of(0, 1, counts, np.full(len(slope), 500.0), 1, 0)
        assert found.evidence == 0
        assert found.ratio > 1


@pytest.mark.parametrize("kind", SMOOTH)
def test_the_gap_statistic_can_suggest_one_cluster(random, kind):
    table = cd.load(SMOOTH[kind](random, 200, 3)).run("kmeans").table("suggested_k")
    suggested = dict(table.to_numpy())
    assert suggested["gap"] == 1 < suggested["elbow"]


def test_the_gap_statistic_peaks_at_the_planted_k():
    table = cd.load(blobs()).run("kmeans").table("gap").set_index("k")
    assert table.index[table["suggested"]].tolist() == [3] == [table["gap"].idxmax()]
    assert table["gap"][1] == 0


def test_the_gap_that_is_called_shallowest_is_so_in_the_table(shared):
    found = cd.load(shared / "tables/telco_churn.csv").verdict("kmeans", k=3)
    worst = found.gaps.loc[found.gaps["density"].idxmax()]
    pair = f"between clusters {worst['cluster']} and {worst['other']}"
    assert f"shallowest gap, {pair}, the density falls to {worst['density']:.0%}" in found.text
