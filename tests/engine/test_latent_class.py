import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import adjusted_rand_score

import clusterdeck as cd

WORDS = np.array(["ash", "elm", "fir", "oak"])


def planted(rows, columns, k, levels=3, seed=0):
    """A table, its classes, and `[class, column, level]` probabilities."""
    random = np.random.default_rng(seed)
    chances = random.dirichlet([0.4] * levels, (k, columns))
    classes = random.integers(k, size=rows)
    codes = (random.random((rows, columns, 1)) > chances[classes].cumsum(axis=2)).sum(axis=2)
    return pd.DataFrame(WORDS[codes]).add_prefix("tree"), classes, chances


@settings(max_examples=20)
@given(st.integers(0, 999), st.integers(3, 6), st.integers(1, 4), st.integers(2, 4))
def test_scores_and_memberships_follow_from_the_table_of_levels(seed, columns, k, levels):
    frame = planted(200, columns, 3, levels, seed)[0]
    result = cd.load(frame).run("latent_class", k=k, restarts=2)
    memberships = result.table("memberships")
    chances = result.table("levels").set_index(["column", "level"])[memberships.columns]
    joint = np.tile(memberships.mean().to_numpy(), (200, 1))
    for column in chances.index.unique("column"):
        joint *= chances.loc[column].loc[frame[column]].to_numpy()
    likelihood = np.log(joint.sum(axis=1)).sum()
    classes = memberships.shape[1]
    free = classes - 1 + classes * (frame.nunique() - 1).sum()
    assert result.scores["log_likelihood"] == pytest.approx(likelihood, abs=1e-3)
    assert result.scores["bic"] == pytest.approx(free * np.log(200) - 2 * likelihood, abs=2e-3)
    assert result.scores["aic"] == pytest.approx(2 * free - 2 * likelihood, abs=2e-3)
    assert np.allclose(memberships, joint / joint.sum(axis=1, keepdims=True), atol=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_no_direct_search_finds_likelier_classes(seed):
    frame = planted(300, 5, 2, 2, seed)[0]
    hot = (frame == "elm").to_numpy()[:, None]

    def loss(logits):
        weight, chances = expit(logits[0]), expit(logits[1:]).reshape(2, -1)
        return -np.log(
            np.where(hot, chances, 1 - chances).prod(axis=2) @ [weight, 1 - weight]
        ).sum()

    starts = np.random.default_rng(0).normal(size=(4, 11))
    best = -min(minimize(loss, start, bounds=[(-20, 20)] * 11).fun for start in starts)
    found = cd.load(frame).run("latent_class", k=2).scores["log_likelihood"]
    assert found == pytest.approx(best, abs=0.01)


def test_planted_classes_and_their_probabilities_are_recovered():
    frame, classes, chances = planted(12_000, 12, 4)
    result = cd.load(frame).run("latent_class")
    assert result.params["k"] == result.table("criteria").set_index("k")["bic"].idxmin() == 4
    assert adjusted_rand_score(classes, result.labels) > 0.9
    table = result.table("levels").set_index(["column", "level"])
    table = table.reindex(pd.MultiIndex.from_product([frame.columns, WORDS[:3]]), fill_value=0)
    for cluster in range(4):
        truth = chances[np.bincount(classes[result.labels == cluster]).argmax()]
        assert np.allclose(table[f"cluster_{cluster}"], truth.ravel(), atol=0.04)


def test_independent_columns_are_one_class():
    frame = planted(2000, 8, 4)[0]
    shuffled = frame.apply(np.random.default_rng(0).permutation)
    assert cd.load(shuffled).run("latent_class").params["k"] == 1


def test_numbers_are_cut_at_gaps_or_quartiles_and_named_in_their_own_units():
    rows = np.random.default_rng(0).permutation(200)
    frame = pd.DataFrame(
        {"even": 1000 + rows * 0.5, "gap": rows % 50 + 500 * (rows < 60), "rating": rows % 5}
    )
    result = cd.load(frame, columns=list(frame)).run("latent_class", k=2)
    assert result.table("levels").groupby("column")["level"].agg(list).to_dict() == {
        "even": ["1000 to 1024.5", "1025 to 1049.5", "1050 to 1074.5", "1075 to 1099.5"],
        "gap": ["0 to 49", "500 to 549"],
        "rating": ["0", "1", "2", "3", "4"],
    }
    assert result.notices[0].endswith("quartiles: even, gap.")


def test_two_columns_are_said_to_leave_the_classes_open():
    frame = planted(200, 3, 2)[0]
    said = [cd.load(frame.iloc[:, :n]).run("latent_class").notices for n in (2, 3)]
    assert ["BIC cannot choose" in " ".join(notices) for notices in said] == [True, False]
