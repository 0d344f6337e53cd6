from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, silhouette_score

from clusterdeck.engine.dataset import prepare
from clusterdeck.engine.demos import DEMOS
from clusterdeck.engine.results import run
from clusterdeck.engine.running.jobs import Job
from tests.engine.loading import baskets, roles, sequences

FOLDER = Path(__file__).parents[2] / "assets" / "demos"


def demo(name):
    return prepare(DEMOS[name].read(), DEMOS[name].recipe)


@pytest.mark.parametrize(
    ("name", "shape", "label"),
    [
        ("penguins", (344, 4), "species"),
        ("wholesale", (440, 6), "Channel"),
        ("digits", (1797, 61), "digit"),
        ("blobs", (1500, 2), "label"),
        ("moons", (1500, 2), "label"),
        ("noise", (1500, 2), "label"),
    ],
)
def test_tables_keep_their_classes_out_of_the_features(name, shape, label):
    data = demo(name)
    assert (data.take("features").values.shape, roles(data)[label]) == (shape, "label")
    assert data.key == demo(name).key


def test_each_demo_carries_its_preparation():
    assert demo("digits").take("features").values.max() == 16
    assert all(name.startswith("log(") for name in demo("wholesale").take("features").names)


def test_the_blobs_are_their_labels():
    data = demo("blobs")
    points, labels = data.take("features").values, data.frame["label"].to_numpy()
    assert silhouette_score(points, labels) > 0.65
    assert silhouette_score(points, np.random.default_rng(0).permutation(labels)) < 0.05


@pytest.mark.parametrize(
    ("name", "planted"),
    [
        ("subscribers", lambda frame: frame["label"]),
        ("prices", lambda frame: frame["label"]),
        ("friends", lambda frame: frame["node"].str[0]),
    ],
)
def test_default_k_means_finds_what_was_planted(name, planted):
    data = demo(name)
    labels = run(Job(), data, "kmeans", {}).labels
    assert adjusted_rand_score(labels, planted(data.frame)) > 0.9


def test_the_sunset_is_an_image_and_the_retail_customers_are_those_of_the_journeys():
    assert demo("sunset").take("features").image == (120, 180)
    assert len(demo("retail-customers").take("features")) == len(demo("retail-journeys"))


def test_retail_baskets_hold_strong_rules():
    found = baskets(demo("retail-baskets"))
    singles = Counter(item for basket in found for item in basket)
    pairs = Counter(pair for basket in found for pair in combinations(basket, 2))
    assert len(singles) == 40
    assert not any("postage" in item.lower() for item in singles)
    assert sum(count > singles[a] / 2 for (a, _), count in pairs.items()) >= 3


def test_retail_journeys_share_their_first_steps():
    cases = sequences(demo("retail-journeys"))
    assert {len(element) for case in cases for element in case} == {1}
    openings = Counter((case[0][0], case[1][0]) for case in cases if len(case) > 1)
    assert openings.most_common(5)[-1][1] >= 30


def test_the_files_are_small_and_credited():
    files = list(FOLDER.glob("*.gz"))
    assert {file.name for file in files} == {
        d.source for d in DEMOS.values() if not callable(d.source)
    }
    assert sum(file.stat().st_size for file in files) < 10**6
    assert all(file.name in (FOLDER / "CREDITS.md").read_text("utf-8") for file in files)
