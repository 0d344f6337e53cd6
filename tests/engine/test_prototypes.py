import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import clusterdeck as cd
from clusterdeck.engine.clusters.categories import search

WORDS = np.array(["ash", "elm", "fir", "oak"])


def planted(rows, categories, numbers, k, blur=0.3, seed=0):
    random = np.random.default_rng(seed)
    classes, shape = random.integers(k, size=rows), (rows, categories)
    modes = random.integers(4, size=(k, categories))[classes]
    codes = np.where(random.random(shape) < blur, random.integers(4, size=shape), modes)
    frame = pd.DataFrame(WORDS[codes]).add_prefix("tree")
    for at in range(numbers):
        frame[f"size{at}"] = (
            100 + 30 * random.normal(size=k)[classes] + 9 * random.normal(size=rows)
        )
    return frame, classes


def costs_of(frame, labelings, gamma):
    """For each labeling, by the definition and on standardised numbers."""
    members = np.asarray(labelings)[:, None, :] == np.arange(np.max(labelings) + 1)[:, None]
    sizes, total = members.sum(axis=2), 0.0
    for _, column in frame.items():
        if column.dtype == float:
            values = ((column - column.mean()) / column.std()).to_numpy()
            total += members @ values**2 - (members @ values) ** 2 / np.maximum(sizes, 1)
        else:
            total += gamma * (sizes - (members @ pd.get_dummies(column).to_numpy(int)).max(axis=2))
    return total.sum(axis=1)


@settings(max_examples=40)
@given(st.integers(0, 9999), st.integers(2, 3), st.integers(0, 2), st.sampled_from([0.2, 0.5, 3]))
def test_small_tables_reach_the_least_cost_of_all_partitions(seed, k, numbers, gamma):
    frame = planted(8, 4, numbers, 3, 0.7, seed)[0]
    data = cd.load(frame, columns=list(frame))
    result = data.run("kprototypes", k=k, gamma=gamma) if numbers else data.run("kmodes", k=k)
    every = list(itertools.product(range(k), repeat=8))
    least = costs_of(frame, every, gamma if numbers else 1).min()
    assert costs_of(frame, [result.labels], gamma if numbers else 1)[0] == pytest.approx(least)
    assert result.scores["cost"] == pytest.approx(least)


@pytest.mark.parametrize(("method", "numbers"), [("kmodes", 0), ("kprototypes", 3)])
@pytest.mark.parametrize("rows", [600, 15_000])
def test_planted_clusters_are_found_by_default(method, numbers, rows):
    frame, classes = planted(rows, 10, numbers, 5)
    result = cd.load(frame).run(method)
    expected, of_planted = costs_of(frame, [result.labels, classes], 0.5 if numbers else 1)
    assert result.count == 5
    assert expected <= of_planted
    assert result.scores["cost"] == pytest.approx(expected, rel=1e-5)
    shuffled = frame.apply(np.random.default_rng(0).permutation)
    assert cd.load(shuffled).run(method, k=5).scores["cost"] > 1.5 * expected


def test_one_finalist_on_a_long_table_costs_as_little_as_all(monkeypatch):
    frame, _ = planted(30_000, 10, 3, 5)
    by_all = cd.load(frame).run("kprototypes", k=8).scores["cost"]
    monkeypatch.setattr(search, "_LONG_ROWS", 20_000)
    monkeypatch.setattr(search, "_JUDGING_ROWS", 8000)
    result = cd.load(frame).run("kprototypes", k=8)
    assert result.scores["cost"] == pytest.approx(costs_of(frame, [result.labels], 0.5)[0], 1e-5)
    assert result.scores["cost"] <= 1.005 * by_all


def test_k_prototypes_is_k_modes_on_categories_and_k_means_on_numbers():
    categories = cd.load(planted(500, 6, 0, 4, 0.8)[0])
    numbers = cd.load(make_blobs(500, 3, cluster_std=6, random_state=0)[0])
    for data, method, score in (categories, "kmodes", "cost"), (numbers, "kmeans", "sse"):
        for k in None, 6:
            ours, plain = data.run("kprototypes", k=k, gamma=3), data.run(method, k=k)
            assert np.array_equal(ours.labels, plain.labels)
            assert ours.scores["cost"] == pytest.approx(plain.scores[score])


def test_gamma_and_weights_decide_between_columns_that_disagree():
    random = np.random.default_rng(0)
    by_size, by_tree, by_shop = random.integers(2, size=(3, 400))
    size = 9 * by_size + random.normal(size=400)
    frame = pd.DataFrame({"size": size, "tree": WORDS[by_tree], "shop": WORDS[by_shop]})

    def follows(truth, method, weights=None, **given):
        labels = cd.load(frame, weights=weights or {}).run(method, k=2, **given).labels
        return adjusted_rand_score(truth, labels) == 1

    assert follows(by_size, "kprototypes")
    assert follows(by_tree, "kprototypes", {"tree": 3})
    assert follows(by_shop, "kprototypes", {"shop": 1.2}, gamma=9)
    assert not follows(by_size, "kprototypes", {"size": 0.1})
    for name, truth in ("size", by_size), ("tree", by_tree), ("shop", by_shop):
        assert follows(truth, "kmodes", {name: 2})


def test_a_flag_of_0_and_1_counts_as_the_category_that_it_is():
    frame = planted(300, 4, 2, 3)[0]
    flag = np.random.default_rng(0).random(300) < 0.1
    spellings = flag.astype(int), np.where(flag, "red", "blue")
    one, other = (cd.load(frame.assign(rare=each)).run("kprototypes", k=4) for each in spellings)
    assert one.scores["cost"] == pytest.approx(other.scores["cost"])


def test_prototypes_are_means_and_modes_in_the_users_units():
    frame = planted(400, 3, 2, 3)[0].rename(columns={"tree0": "rows"})
    result = cd.load(frame).run("kprototypes", k=3)
    table, groups = result.table("prototypes"), frame.groupby(result.labels)
    assert list(table["rows"]) == list(groups.size())
    assert np.allclose(table["size0"], groups["size0"].mean())
    assert list(table["rows_original"]) == list(groups["rows"].agg(lambda cells: cells.mode()[0]))


@pytest.mark.parametrize("method", ["kmodes", "kprototypes", "latent_class"])
def test_equal_rows_share_a_cluster_and_a_shortfall_is_explained(method):
    frame = pd.DataFrame({"tree": WORDS[[0, 1, 1] * 4], "size": [0.5, 5.5, 9.5] * 4})
    result = cd.load(frame).run(method, k=5)
    assert adjusted_rand_score([0, 1, 2] * 4, result.labels) == 1
    assert "only 3 distinct rows" in result.notices[0]


def test_each_common_pattern_gets_a_cluster_by_default_but_no_rare_one():
    patterns = pd.DataFrame(
        WORDS[[[0, 0, 0], [1, 1, 1], [2, 2, 2], [3, 3, 3], [0, 0, 1], [1, 2, 1]]]
    )
    for copies in [50, 40, 40, 30, 0, 0], [50, 40, 40, 30, 2, 1]:
        frame = (
            patterns.loc[patterns.index.repeat(copies)].reset_index(drop=True).add_prefix("tree")
        )
        assert cd.load(frame).run("kmodes").count == 4


def test_every_k_is_met_although_modes_tie():
    data = cd.load(pd.DataFrame(itertools.product(WORDS[:2], repeat=4)).add_prefix("tree"))
    assert [data.run("kmodes", k=k).count for k in range(1, 17)] == list(range(1, 17))


def test_penguins_fall_into_their_species(shared):
    result = cd.load(shared / "tables/penguins.csv").run("kprototypes")
    assert result.params["k"] == 3
    assert result.scores["adjusted_rand"] > 0.7
