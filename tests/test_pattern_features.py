import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import chi2_contingency
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

import clusterdeck as cd
from clusterdeck import pattern_features
from clusterdeck.pattern_features import ItemsetFeatures, SequenceFeatures

BOTH = pytest.mark.parametrize("kind", [ItemsetFeatures, SequenceFeatures])


def lists(count=200, items=12, length=6, seed=0):
    return (
        np.random.default_rng(seed)
        .choice([f"i{n}" for n in range(items)], (count, length))
        .tolist()
    )


def follows(case, pattern, gap, after=None):
    if not pattern:
        return True
    places = (
        range(len(case)) if after is None else range(after + 1, min(after + gap + 1, len(case)))
    )
    return any(
        set(pattern[0]) <= set(case[at]) and follows(case, pattern[1:], gap, at) for at in places
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.sets(st.sampled_from(["i1", "i2", "i3", "new"])), min_size=1, max_size=12))
def test_itemset_columns_match_brute_force(new):
    fitted = ItemsetFeatures(minsup=0.05).fit(lists(40, 4, 3))
    assert max(map(len, fitted.patterns_)) == 3
    assert fitted.transform(new).tolist() == [[set(p) <= b for p in fitted.patterns_] for b in new]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sets(st.sampled_from("abz"), min_size=1), max_size=6), min_size=1),
    st.sampled_from([1, 2, 9]),
)
def test_sequence_columns_match_brute_force(new, gap):
    cases = [["a", ["a", "b"], "b", "a"], ["b", "b", "a"]]
    fitted = SequenceFeatures(minsup=0.5, max_gap=gap).fit(cases)
    expected = [[follows(case, p, gap) for p in fitted.patterns_] for case in new]
    assert fitted.transform(new).tolist() == expected


@BOTH
def test_noise_stays_at_chance_although_the_labels_choose_the_patterns(kind):
    rows, labels = lists(240, 25, 10), np.arange(240) % 2
    step = kind(minsup=0.02, max_length=3, choose="target", max_features=60)
    honest = cross_val_score(make_pipeline(step, RidgeClassifier()), rows, labels, cv=4).mean()
    leaky = cross_val_score(
        RidgeClassifier(), step.fit_transform(rows, labels), labels, cv=4
    ).mean()
    assert 0.4 < honest < 0.6 < 0.7 < leaky


@BOTH
def test_a_planted_pair_is_chosen_and_learned(kind):
    rows = lists(300, 8)
    first, then = ("i1", "i2") if kind is ItemsetFeatures else ("i2", "i1")
    labels = [first in r and then in r[r.index(first) * (kind is SequenceFeatures) :] for r in rows]
    step = kind(minsup=0.05, choose="target", max_features=1)
    name = step.fit(rows, labels).get_feature_names_out()[0]
    assert name == ("i1 & i2" if kind is ItemsetFeatures else "i2 → i1")
    grid = {f"{kind.__name__.lower()}__max_length": [1, 2]}
    search = GridSearchCV(make_pipeline(step, RidgeClassifier()), grid, cv=2).fit(rows, labels)
    assert (search.best_score_, *search.best_params_.values()) == (1, 2)


def test_the_target_ranks_by_chi_square_and_drops_copies():
    rows = [[*row, "twin"] if "i0" in row else row for row in lists()]
    labels = np.random.default_rng(1).choice(list("xyz"), 200)
    cells = ItemsetFeatures(minsup=0.1, choose="target").fit_transform(rows, labels)
    scores = [chi2_contingency(pd.crosstab(column, labels))[0] for column in cells.T[:25]]
    assert np.diff(scores).max() < 1e-9
    assert len(np.unique(cells, axis=1).T) == len(cells.T)
    amounts = np.array([10.0 * ("i3" in row) for row in rows]) + np.linspace(0, 1, 200)
    assert ItemsetFeatures(choose="target").fit(rows, amounts).patterns_[0] == ("i3",)


def test_a_tables_bins_are_learned_in_fit():
    table = pd.DataFrame({"age": np.arange(40) * 37 % 40 + 0.5, "town": ["Ayr", "Ely"] * 20})
    fitted = ItemsetFeatures(minsup=0.1, max_length=1, bins=2).set_output(transform="pandas")
    assert fitted.fit_transform(table).sum().tolist() == [20] * 4
    new = pd.DataFrame({"town": ["Ely", "Rye", None], "age": [1000, 3, None]}, index=[7, 7, 2])
    found = fitted.transform(new)
    assert found.index.tolist() == [7, 7, 2]
    held = [list(found.columns[row > 0]) for row in found.to_numpy()]
    assert list(map(sorted, held)) == [["age=20.5 to 39.5", "town=Ely"], ["age=0.5 to 19.5"], []]
    for at in range(3):
        assert fitted.transform(new[at : at + 1]).equals(found[at : at + 1])


@pytest.mark.parametrize("dtype", [bool, int, float])
def test_an_array_of_ticks_is_baskets(dtype):
    ticks = np.random.default_rng(0).random((50, 3)) < 0.3
    fitted = ItemsetFeatures(minsup=0.01, max_length=1).fit(ticks.astype(dtype))
    order = np.argsort(-ticks.sum(axis=0), kind="stable")
    for part in (ticks, ticks[:1], np.zeros((2, 3), bool)):
        assert (fitted.transform(part.astype(dtype)) == part[:, order]).all()


def test_gaps_in_time_and_hidden_events():
    def case(*hours):
        times = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, unit="h")
        return pd.Series(["a", "b", "noise"][: len(hours)], times)

    step = SequenceFeatures(minsup=0.5, max_gap="2h", min_length=2, hide=["noise"])
    fitted = step.fit([case(0, 1, 2)] * 3)
    assert fitted.get_feature_names_out().tolist() == ["a → b"]
    new = [case(0, 3), case(), *[case(0, 3)] * 9, case(0, 2)]
    assert fitted.transform(new).ravel().tolist() == [0] * 11 + [1]


@BOTH
def test_it_is_a_good_estimator(kind):
    rows, step = lists(), kind(minsup=0.1, max_features=30, sparse_output=True)
    with pytest.raises(NotFittedError):
        step.transform(rows)
    cells = step.fit_transform(rows)
    assert (cells.format, cells.shape) == ("csr", (200, 30))
    assert clone(step).get_params() == step.get_params()
    stored = pickle.dumps(step)
    assert len(stored) < 5000
    assert (pickle.loads(stored).transform(rows) != cells).nnz == 0
    columns = ColumnTransformer([("x", step, ["lists"])], sparse_threshold=0)
    assert (columns.fit_transform(pd.DataFrame({"lists": rows})) == cells.toarray()).all()
    assert columns.get_feature_names_out()[0] == f"x__{step.get_feature_names_out()[0]}"
    assert kind(minsup=1).fit_transform(rows).shape == (200, 0)


@pytest.mark.parametrize(
    ("kind", "method"), [(ItemsetFeatures, "itemsets"), (SequenceFeatures, "sequences")]
)
def test_the_export_has_the_same_columns(kind, method):
    rows, step = lists(), kind(minsup=0.1, max_features=30).set_output(transform="pandas")
    data = cd.load(rows, kind="baskets" if method == "itemsets" else method)
    table = data.run(method, minsup=0.1).to_features(30)
    assert table.iloc[:, 0].tolist() == list(range(1, 201))
    pd.testing.assert_frame_equal(table.iloc[:, 1:], step.fit_transform(rows), check_dtype=False)


LOG = pd.DataFrame({"case": [1, 1, 2, 2], "event": list("abab"), "time": [1, 2, 1, 2]})


@pytest.mark.parametrize(
    ("ask", "problem"),
    [
        (lambda: ItemsetFeatures(choose="best").fit(lists()), pattern_features.BAD_CHOICE),
        (lambda: ItemsetFeatures(choose="target").fit(lists(), [0]), pattern_features.NO_TARGET),
        (lambda: ItemsetFeatures().fit("baskets.csv"), pattern_features.NOT_ROWS),
        (lambda: SequenceFeatures().fit(LOG), pattern_features.NOT_ROW_BY_ROW),
        (lambda: ItemsetFeatures().fit(lists()).transform(LOG), pattern_features.OTHER_FORM),
        (
            lambda: ItemsetFeatures().fit(LOG).transform(LOG[["case"]]),
            pattern_features.OTHER_COLUMNS,
        ),
    ],
)
def test_bad_input_is_named(ask, problem):
    with pytest.raises(cd.InputError) as caught:
        ask()
    assert caught.value.problem is problem
