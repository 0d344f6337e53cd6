"""What holds for every map: awkward rows, clustering on it, new rows, search and images."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score, silhouette_score

import clusterdeck as cd
from clusterdeck.cli import main
from clusterdeck.engine import dataset, registry
from clusterdeck.engine.features.pixels import pixels_of
from clusterdeck.engine.features.search import matching_rows
from clusterdeck.engine.recipe import Recipe
from clusterdeck.engine.running.jobs import Job

VALUES, BLOB = make_blobs(150, centers=8 * np.eye(3, 5) + [[0], [0], [6]], random_state=2)
FRAME = pd.DataFrame(VALUES * [1, 10, 100, 1, 1], columns=list("abcde"))
every_map = pytest.mark.parametrize("name", registry.names("maps"))


@every_map
@pytest.mark.parametrize("rows", [3, 10])
def test_on_few_rows_a_setting_is_lowered_or_the_message_counts_the_rows(name, rows):
    data = cd.load(VALUES[:rows])
    reach = {each: 30 for each in ("perplexity", "neighbors") if each in registry.find(name).params}
    for given in {}, reach:
        try:
            found = data.run(name, **given)
        except cd.InputError as error:
            assert "rows" in str(error)  # noqa: PT017
            assert any(map(str.isdigit, str(error)))  # noqa: PT017
            continue
        assert np.isfinite(found.coordinates).all()
        for each in reach:
            assert found.params[each] < rows or any(each[:6] in n.lower() for n in found.notices)


@every_map
def test_copies_stay_together_and_form_no_false_islands(name):
    group = np.repeat(np.arange(7), 30)
    points = cd.load(np.eye(7)[group]).run(name).coordinates
    assert points.shape == (210, 2)
    assert np.isfinite(points).all()
    gaps, same = squareform(pdist(points)), group[:, None] == group
    # Seven equidistant rows do not fit a plane, so two groups may well share a place.
    assert gaps[same].max() < 0.5 * np.median(gaps[~same])


def test_clusters_on_a_map_are_scored_on_it_and_in_the_features():
    data = cd.load(FRAME)
    found = data.run("pca")
    clusters, scaled = found.cluster("kmeans", k=3), (VALUES - VALUES.mean(0)) / VALUES.std(0)
    assert adjusted_rand_score(BLOB, clusters.labels) == 1
    expected = {
        "silhouette": silhouette_score(found.coordinates, clusters.labels),
        "original_silhouette": silhouette_score(scaled, clusters.labels),
        "original_davies_bouldin": davies_bouldin_score(scaled, clusters.labels),
    }
    assert {name: clusters.scores[name] for name in expected} == pytest.approx(expected)
    assert expected["silhouette"] > expected["original_silhouette"] + 0.02


@every_map
def test_new_rows_land_among_their_own_kind(name):
    found = cd.load(FRAME[:120]).run(name)
    new = FRAME[120:][list("edcba")]
    placed = found.place(new)
    assert placed["a"].tolist() == new["a"].tolist()
    points = placed[[f"{name}_1", f"{name}_2"]].to_numpy()
    nearest = np.linalg.norm(points[:, None] - found.coordinates, axis=2).argmin(axis=1)
    assert np.mean(BLOB[nearest] == BLOB[120:]) > 0.9


def test_the_command_line_clusters_on_a_map_places_rows_and_writes_tables(tmp_path, capsys):
    old, new, out = (str(tmp_path / name) for name in ("old.csv", "new.csv", "out.csv"))
    FRAME[:120].to_csv(old, index=False)
    FRAME[120:].to_csv(new, index=False)
    found = cd.load(old).run("pca")

    main(["run", "kmeans", old, "--k", "3", "--on", "pca", "--json"])
    expected = silhouette_score(found.input.values, found.cluster("kmeans", k=3).labels)
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert scores["original_silhouette"] == pytest.approx(expected)

    main(["run", "pca", old, "--place", new, "--out", out])
    assert pd.read_csv(out).to_numpy() == pytest.approx(found.place(new).to_numpy())
    main(["run", "pca", old, "--table", "distortion", "--out", out])
    assert pd.read_csv(out)["distortion"].to_numpy() == pytest.approx(found.distortions)


@pytest.mark.parametrize(
    ("text", "rows"),
    [("c1", [0]), ("C", [0, 1, 2]), (" york", [1, 2]), ("7", [0, 2]), ("(", [2]), ("nan", [])],
)
def test_search_takes_an_id_before_any_other_cell(text, rows):
    cells = {"id": ["C1", "C10", "C11"], "town": [None, "York", "New York (US)"], "n": [7, 70, 7]}
    data = dataset.load(pd.DataFrame(cells), Recipe())
    assert matching_rows(Job(), data, text).tolist() == rows


def test_digits_are_images_and_other_square_tables_are_not():
    def load(values):
        return dataset.load(values, Recipe())

    digits, random = load_digits(), np.random.default_rng(0)
    data = load(pd.DataFrame(digits.data).add_prefix("p").assign(label=digits.target))
    assert np.array_equal(
        pixels_of(Job(), data).image(data, 5), np.rint(digits.images[5] / 16 * 255)
    )
    noise = random.normal(size=(300, 64))
    others = noise, noise.cumsum(axis=1), noise + 3 * noise[:, :1], digits.data[:, :63]
    for values in *others, random.permutation(digits.data, axis=1):
        assert not pixels_of(Job(), load(values)).columns
